//! Rules on demand: a call that touches a rule's subject waits until that rule is read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::unread::Unread;
use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::gates::call::Class;
use crate::matching::{globs, words};
use crate::project::Project;
use crate::protocol::event::{Action, ToolCall};
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::session::manifest::{Manifest, TIER2, Tier2Rule};
use crate::session::state::RuleProgress;

/// The name in `gates.keyword_scan_fields` that stands for a shell command, and also for the hunks
/// of a patch.
const COMMAND_FIELD: &str = "command";

/// The names of the rules that a call's words or edited files trigger, whether or not they have
/// been read.
pub fn called_for<'m>(
    manifest: &'m Manifest,
    project: &Project,
    call: &ToolCall<'_>,
    class: &Class,
    edited: &[PathBuf],
) -> BTreeSet<&'m str> {
    let (gates, mut names) = (&manifest.gates, BTreeSet::new());
    let mut scan = |field: &str, value: &str| {
        if gates.keyword_scan_fields.iter().any(|scanned| scanned == field) {
            let text = searchable(project, value, gates.keyword_scan_max_chars);
            let bytes = text::head(&text, gates.keyword_scan_max_chars).len();
            let is_hit = |(_, trigger): &(&str, &str)| words::occurs_within(&text, trigger, bytes);
            names.extend(manifest.tier2.triggers().filter(is_hit).map(|(name, _)| name));
        }
    };
    match class {
        // Only the git verbs are scanned, so that a rule about committing or pushing is triggered
        // but the words of a commit message trigger nothing.
        Class::Saving(verbs) | Class::SavingAndSearching(verbs) => {
            scan(COMMAND_FIELD, &String::from_iter(verbs.iter().map(|it| format!("git {it} "))));
        }
        _ => call.fields.iter().for_each(|(field, value)| scan(field, value)),
    }
    if let Action::Edit(edits) = &call.action {
        edits.iter().filter_map(|edit| edit.added.hunks()).for_each(|it| scan(COMMAND_FIELD, it));
    }
    for path in edited.iter().filter(|path| path.starts_with(&project.root)) {
        let path = project.display(path);
        let matching = manifest.tier2.globs().filter(|(_, glob)| globs::covers(glob, &path));
        names.extend(matching.map(|(name, _)| name));
    }
    names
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

fn unread_among(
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
        if let Some(text) = rule.text.as_ref().filter(|_| is_own_file(context, &rule.file.path)) {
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
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("tier2-") && path == files::canonical(&context.session.path("")).join(&*name)
}

/// The start of `value` in lower case, for the search for triggers. The project's own path is
/// removed: it says nothing about the call, and would use up the characters that are scanned.
fn searchable(project: &Project, value: &str, chars: usize) -> String {
    const ROOM_FOR_PATHS: usize = 2_048;
    let root = project.root.to_string_lossy();
    let start = text::head(value, chars.saturating_add(ROOM_FOR_PATHS)).to_lowercase();
    if root.len() > 1 { start.replace(&root.to_lowercase(), "") } else { start }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::event::{Added, FileEdit};
    use crate::session::manifest::RuleFile;

    #[test]
    fn a_rule_is_called_for_by_its_words_and_its_paths() {
        let mut manifest = Manifest::default();
        for (name, trigger, glob) in [("api", "API", "src/api/**"), ("git", "git push", "")] {
            let file = RuleFile { name: name.into(), ..RuleFile::default() };
            manifest.tier2.push(&file, &[trigger.into()], &[glob.into()]);
        }
        let project = Project { root: "/api".into() };
        let edit = |added| Action::Edit(vec![FileEdit { path: "a", added }]);
        let past_the_limit = format!("{} api", "x".repeat(120));
        for (action, field, edited, wanted) in [
            (Action::Other, ("command", "curl api.test"), "", "api"),
            (Action::Other, ("command", "capital"), "", ""),
            (Action::Other, ("command", &past_the_limit), "", ""),
            (Action::Other, ("content", "api"), "", ""),
            (Action::Other, ("file_path", "/api/a"), "", ""),
            (Action::Shell("git commit -m api"), ("command", "git commit -m api"), "", ""),
            (Action::Shell("git -C a push"), ("command", "git -C a push"), "", "git"),
            (edit(Added::Hunks("+call the api")), ("", ""), "", "api"),
            (edit(Added::Text("call the api")), ("", ""), "", ""),
            (edit(Added::Unknown), ("", ""), "/api/src/api/a", "api"),
            (edit(Added::Unknown), ("", ""), "/other/src/api/a", ""),
        ] {
            let class = Class::of(&action, false);
            let call = ToolCall { name: "tool", action, fields: vec![field] };
            let names = called_for(&manifest, &project, &call, &class, &[edited.into()]);
            assert_eq!(String::from_iter(names), wanted, "{call:?} {edited}");
        }
    }
}
