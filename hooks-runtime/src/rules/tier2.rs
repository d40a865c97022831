//! Rules on demand: a call that touches a rule's subject waits until that rule is read.

use std::collections::BTreeSet;
use std::path::Path;

use super::catalogue::{Catalogue, TIER2, Tier2Rule};
use super::memory::RuleProgress;
use super::unread::Unread;
use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::patterns::words;
use crate::project::Project;
use crate::protocol::call::{Call, Class, any_file_in};
use crate::protocol::event::Action;
use crate::session::MANIFEST;
use crate::session::context::HookContext;

/// The name in `gates.keyword_scan_fields` that stands for a shell command, and also for the hunks
/// of a patch.
const COMMAND_FIELD: &str = "command";

/// The names of the rules that a call's words or written files trigger, whether or not they have
/// been read.
pub fn called_for<'m>(catalogue: &'m Catalogue, call: &Call<'_>) -> BTreeSet<&'m str> {
    let mut names = BTreeSet::new();
    if catalogue.tier2.is_empty() {
        return names;
    }

    let gates = &catalogue.gates;
    let subjects = call.script.subjects();
    let commands = subjects.iter().map(|subject| (COMMAND_FIELD, subject.as_str()));
    let texts: Vec<_> = commands
        .chain(other_texts(call))
        .filter(|(field, _)| gates.keyword_scan_fields.iter().any(|scanned| scanned == field))
        .map(|(_, value)| searchable(call.site.project, value, gates.keyword_scan_max_chars))
        .collect();
    // No trigger has a line break in it, so none can match across two texts.
    names.extend(catalogue.tier2.triggered_by(&texts.join("\n")));

    if !call.written.is_empty() && catalogue.tier2.has_globs() {
        names.extend(covering_written_files(catalogue, call));
    }
    names
}

/// What a call says beside its parsed commands, each text with the name of its field.
fn other_texts<'c>(call: &'c Call<'_>) -> Vec<(&'c str, &'c str)> {
    let mut texts = Vec::new();
    // The description of a commit is prose, like its message.
    if call.class != Class::Saving {
        // A script that was understood is judged by each of its commands, and not by its text.
        let is_parsed =
            matches!(call.tool.action, Action::Shell(_)) && !call.script.has_unparsed_part();
        texts.extend(
            call.tool
                .fields
                .iter()
                .copied()
                .filter(|(field, _)| !(is_parsed && *field == COMMAND_FIELD)),
        );
    }
    if let Action::Edit(edits) = &call.tool.action {
        for hunks in edits.iter().filter_map(|edit| edit.added.hunks()) {
            texts.push((COMMAND_FIELD, hunks));
        }
    }
    texts
}

fn covering_written_files<'m>(catalogue: &'m Catalogue, call: &Call<'_>) -> Vec<&'m str> {
    let mut rules = Vec::new();
    for written in &call.written {
        for name in call.site.names_in_project(&written.file) {
            rules.extend(catalogue.tier2.covering(&name));
            if written.removes_folder {
                rules.extend(catalogue.tier2.covering(&any_file_in(&name)));
            }
        }
    }
    rules
}

/// Returns those of the named rules that are unread, and notes them as triggered, so that
/// `ghost-runtime show` sends them too.
pub fn trigger(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    mut names: BTreeSet<&str>,
) -> Result<Vec<Unread>> {
    names.retain(|name| !progress.completed_reads.contains(*name));
    let unread = unread_among(context, progress, &names)?;
    progress.triggered.extend(unread.iter().map(|rule| rule.file.name.clone()));
    Ok(unread)
}

pub fn still_triggered(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
) -> Result<Vec<Unread>> {
    let names = progress.triggered.clone();
    unread_among(context, progress, &names.iter().map(String::as_str).collect())
}

pub fn load(context: &HookContext<'_>) -> Result<Vec<Tier2Rule>> {
    context.session.load(TIER2).found().ok_or_else(|| {
        // Removing the manifest makes the next event start the session again, which rebuilds this
        // file.
        let _ = std::fs::remove_file(context.session.path(MANIFEST));
        Problem::in_file(
            &context.session.path(TIER2),
            "the file is damaged",
            "It is rebuilt at the next tool call.",
        )
    })
}

pub fn unread_among(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    names: &BTreeSet<&str>,
) -> Result<Vec<Unread>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let mut unread = Vec::new();
    for rule in load(context)?.iter().filter(|rule| names.contains(rule.file.name.as_str())) {
        // The text is written only into the session's own folder. A sandboxed agent can edit the
        // stored path, and must not be able to make us write outside its sandbox.
        if let Some(text) = &rule.text
            && is_own_file(context, &rule.file.path)
        {
            files::write_private(&rule.file.path, text.as_bytes())?;
        }
        match Unread::load(&rule.file) {
            Some(loaded) => unread.push(loaded),
            None => {
                progress.complete(&rule.file.name);
                progress.unreadable.push(rule.file.path.clone());
            }
        }
    }
    Ok(unread)
}

fn is_own_file(context: &HookContext<'_>, path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
    name.starts_with("tier2-") && path == files::canonical(&context.session.path("")).join(name)
}

/// The first `chars` characters of `value`, in lower case. The project's own path is removed: it says
/// nothing about the call, and would use up the characters that are scanned.
fn searchable(project: &Project, value: &str, chars: usize) -> String {
    const ROOM_FOR_PATHS: usize = 2_048;
    let root = project.root.to_string_lossy();
    let start = text::head(value, chars.saturating_add(ROOM_FOR_PATHS)).to_lowercase();
    let start = if root.len() > 1 { start.replace(&root.to_lowercase(), "") } else { start };
    words::whole_words_within(&start, chars).to_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::base::environment::Environment;
    use crate::protocol::call::Site;
    use crate::protocol::capabilities::Capabilities;
    use crate::protocol::event::{Added, FileEdit, ToolCall};
    use crate::rules::catalogue::RuleFile;

    fn rules_for(action: Action<'_>, field: (&str, &str)) -> String {
        let mut catalogue = Catalogue::default();
        for (name, trigger, globs) in [
            ("api", "API", ""),
            ("git", "git push", ""),
            ("ship", "deploy, force", "lib/**/*.{c,h} !lib/gen"),
        ] {
            let file = RuleFile { name: name.into(), ..RuleFile::default() };
            let globs: Vec<_> = globs.split_whitespace().map(String::from).collect();
            catalogue.tier2.push(&file, &[trigger.into()], &globs);
        }
        let project = Project { root: "/api".into() };
        let environment = Environment::default();
        let site = Site { environment: &environment, project: &project, folder: "/api".into() };
        let tool = ToolCall { fields: vec![field], ..ToolCall::new("tool", action) };
        called_for(&catalogue, &Call::new(site, &tool, &Capabilities::USUAL)).into_iter().collect()
    }

    fn edit<'a>(path: &'a str, added: Added<'a>) -> Action<'a> {
        Action::Edit(vec![FileEdit { path, added }])
    }

    #[test]
    fn a_rule_is_called_for_by_its_words_and_its_paths() {
        let past_the_limit = format!("{} api", "x".repeat(120));
        for (action, field, wanted) in [
            (Action::Other, ("command", "curl api.test"), "api"),
            (Action::Other, ("command", "capital"), ""),
            (Action::Other, ("command", &past_the_limit), ""),
            (Action::Other, ("content", "api"), ""),
            (Action::Other, ("file_path", "/api/a"), ""),
            (edit("a", Added::Hunks("+call the api")), ("", ""), "api"),
            (edit("a", Added::Text("call the api")), ("", ""), ""),
            (edit("/api/lib/a.h", Added::Unknown), ("", ""), "ship"),
            (edit("/api/lib/gen/a.h", Added::Unknown), ("", ""), ""),
            (edit("/other/lib/a.h", Added::Unknown), ("", ""), ""),
        ] {
            assert_eq!(rules_for(action.clone(), field), wanted, "{action:?} {field:?}");
        }
    }

    #[test]
    fn a_script_calls_for_rules_by_what_its_commands_do() {
        let long_chain = format!("{}./deploy.sh", "make all && ".repeat(12));
        for (script, wanted) in [
            ("grep -rn api src | sort && make", ""),
            ("cd api && make", ""),
            ("bash -lc 'ls api; make'", ""),
            ("git add api && git commit -m api", ""),
            ("git commit --amend -am api", ""),
            ("gh pr create --title=api --body 'the api'", ""),
            ("cat > notes.md <<'EOF'\nThe api\nEOF", ""),
            ("echo api > notes.md", ""),
            ("echo > api.md", "api"),
            ("ls $(curl api.test)", "api"),
            ("API_MODE=1 sudo make", "api"),
            ("make 'api", "api"),
            ("git -C a push", "git"),
            ("git push --force", "gitship"),
            (&long_chain, "ship"),
            ("cd lib && sed -i s/a/b/ a.c", "ship"),
            ("sed s/a/b/ lib/a.c > b.c", ""),
        ] {
            assert_eq!(rules_for(Action::Shell(script), ("command", script)), wanted, "{script}");
        }
    }
}
