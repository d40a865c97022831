//! The guards that every project has: on our state, and on the files and commands that control the gates.
//!
//! Users do ask for changes of the config, so all but the first only put a question.

use std::path::{Path, PathBuf};

use super::cover::{Cover, Target};
use crate::base::files;
use crate::project::{OUR_NAMES, Project, RUNTIME_COMMAND, STATE_ROOT, USER_STATE};
use crate::protocol::call::{Call, Written};
use crate::protocol::event::Action;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::shell::Command;

/// Refuses an edit tool's change of the session state.
pub fn denial(context: &HookContext<'_>, call: &Call<'_>) -> Option<String> {
    if !matches!(call.tool.action, Action::Edit(_)) {
        return None;
    }
    let state_root = closed_folder(context.session.root(), context.project)?;
    let is_in_state = call.written.iter().any(|written| {
        Cover::Folder(&state_root)
            .includes(&Target { is_removed_folder: false, ..target_of(written) })
    });
    is_in_state.then(|| {
        format!(
            "Do not edit the session's files directly. To change the ledger, use `{RUNTIME_COMMAND} ledger`."
        )
    })
}

/// Asks the user about a change of the config, the hook wiring, the runtime or our state, or reports it if the agent
/// cannot ask. `settings_files` are canonical.
pub fn ask(
    context: &HookContext<'_>,
    settings_files: &[PathBuf],
    call: &Call<'_>,
    verdict: &mut Verdict,
) {
    let notice = if let Some(path) = changed_file(context, settings_files, call) {
        format!(
            "{} controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.",
            context.project.display(&path)
        )
    } else if let Some(words) = call.script.commands.iter().find_map(controlling_words) {
        format!("`{words}` changes ghost-setup's settings, approvals or records for this project.")
    } else {
        return;
    };
    if context.capabilities.can_ask {
        verdict.decide(Decision::Ask(notice));
    } else {
        verdict.tell_user(format_args!("the agent is editing a protected file. {notice}"));
        verdict.tell_model(format!("{notice} Tell the user that you changed it."));
    }
}

/// The first of our files and folders that the call changes. A folder goes by its own name, since the call's text
/// must not reach the journal.
fn changed_file(
    context: &HookContext<'_>,
    settings_files: &[PathBuf],
    call: &Call<'_>,
) -> Option<PathBuf> {
    if call.written.is_empty() && !call.script.commands.iter().any(changes_mode) {
        return None;
    }
    let runtime = runtime_paths(context);
    let folders = state_folders(context);
    let mut guarded: Vec<_> =
        settings_files.iter().chain(&runtime).map(|file| (file, Cover::File(file))).collect();
    guarded.extend(folders.iter().map(|folder| (folder, Cover::Folder(folder))));
    for written in &call.written {
        if let Some((path, _)) =
            guarded.iter().find(|(_, cover)| cover.includes(&target_of(written)))
        {
            return Some(path.to_path_buf());
        }
    }
    if let Some(file) = switched_off_in(context, call) {
        return Some(file);
    }
    let [real_runtime, _as_named] = &runtime;
    disables_runtime(context, call, &runtime).then(|| real_runtime.clone())
}

/// A file of an agent's own settings, if the call puts the word into it that turns hooks off.
fn switched_off_in(context: &HookContext<'_>, call: &Call<'_>) -> Option<PathBuf> {
    // The text of a command can say what goes into a file, even where its words do not.
    let script = call.tool.field("command").unwrap_or("");
    for (file, word) in context.hook_switches {
        for written in &call.written {
            if Cover::Ending(file).includes(&target_of(written))
                && (script.contains(word) || written.added().contains(word))
            {
                return Some(written.file.real.clone());
            }
        }
    }
    None
}

/// A runtime that cannot be run is as good as gone.
fn disables_runtime(context: &HookContext<'_>, call: &Call<'_>, runtime: &[PathBuf]) -> bool {
    for command in call.script.commands.iter().filter(|command| changes_mode(command)) {
        for word in command.words.iter().filter(|word| word.contains("ghost-runtime")) {
            let path = context.environment.resolve(&call.folder_of(command), word);
            if runtime.contains(&files::canonical(&path)) {
                return true;
            }
        }
    }
    false
}

fn changes_mode(command: &Command) -> bool {
    command.program == "chmod" && !command.only_rehearses()
}

/// These guards name places, so they need none of a file's names.
fn target_of<'a>(written: &'a Written<'_>) -> Target<'a> {
    Target {
        names: &[],
        name_in_home: None,
        path: &written.file.real,
        is_removed_folder: written.removes_folder,
    }
}

/// The runtime with links resolved, and as the hooks name it.
fn runtime_paths(context: &HookContext<'_>) -> [PathBuf; 2] {
    let name = format!("{RUNTIME_COMMAND}{}", std::env::consts::EXE_SUFFIX);
    let named = context.environment.resolve(&context.project.root, name);
    [files::canonical(&named), named]
}

/// The folders with ledgers, receipts and approvals.
fn state_folders(context: &HookContext<'_>) -> Vec<PathBuf> {
    let project = context.project;
    let mut folders = vec![
        context.session.root().to_owned(),
        project.path(STATE_ROOT),
        context.environment.resolve(&project.root, USER_STATE),
    ];
    folders.dedup();
    folders.iter().filter_map(|folder| closed_folder(folder, project)).collect()
}

/// The canonical path of a folder of ours. One that holds the whole project, as with `--root .`, is not closed,
/// since that would forbid every edit.
fn closed_folder(folder: &Path, project: &Project) -> Option<PathBuf> {
    Some(files::canonical(folder)).filter(|folder| !project.root.starts_with(folder))
}

/// The verbs of `command`, if it is one of ours that changes settings, approvals or state. What an agent
/// is meant to keep, such as the ledger, the backlog and facts, is not among those.
fn controlling_words(command: &Command) -> Option<String> {
    // A package runner may be given the launcher's script, or the file of a package.
    if !OUR_NAMES.iter().any(|name| command.program.starts_with(name)) {
        return None;
    }
    let arguments = command.arguments();
    if arguments.has("-h --help --dry-run") {
        return None;
    }
    let operands = arguments.operands_from(usize::from(arguments.operand(0) == "runtime"));
    match operands[..] {
        [verb @ ("init" | "upgrade" | "uninstall" | "trust" | "prune" | "hook"), ..] => {
            Some(verb.to_owned())
        }
        ["doctor", ..] if arguments.has("--fix") => Some("doctor --fix".to_owned()),
        [noun @ ("config" | "rule" | "check"), verb @ ("add" | "set" | "remove"), _, ..] => {
            Some(format!("{noun} {verb}"))
        }
        _ => None,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_state_root_of_its_own_is_closed() {
        let project = Project { root: "/shop".into() };
        for (path, state_root, is_closed) in [
            ("/shop/.tmp/state/claude/x", "/shop/.tmp/state", true),
            ("/elsewhere/claude/x", "/elsewhere", true),
            ("/shop/.tmp/state-notes/x", "/shop/.tmp/state", false),
            ("/shop/src/x", "/shop", false),
            ("/shop/src/x", "/", false),
        ] {
            let target = Target {
                names: &[],
                name_in_home: None,
                path: path.as_ref(),
                is_removed_folder: false,
            };
            let folder = closed_folder(state_root.as_ref(), &project);
            let found = folder.is_some_and(|folder| Cover::Folder(&folder).includes(&target));
            assert_eq!(found, is_closed, "{path} with the root {state_root}");
        }
    }
}
