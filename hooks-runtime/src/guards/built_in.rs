//! Protects our state, and the files and commands that control the gates.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::hook::manifest::Manifest;
use crate::project::{RUNTIME_COMMAND, STATE_ROOT, USER_STATE};
use crate::protocol::call::{Call, Written};
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::shell::Command;

/// Refuses an edit tool's change of the session state.
pub fn denial(context: &HookContext<'_>, edited: &[PathBuf]) -> Option<String> {
    let state_root = edited.first().map(|_| files::canonical(context.session.ledger.root()))?;
    edits_session_state(edited, &state_root, &context.project.root).then(|| {
        format!(
            "Session state is not for editing. To record intent, use `{RUNTIME_COMMAND} ledger`."
        )
    })
}

/// Whether an edited file is under the state root. A state root that holds the whole project, as
/// with `--root .`, does not count, since it would forbid every edit.
fn edits_session_state(edited: &[PathBuf], state_root: &Path, project_root: &Path) -> bool {
    !project_root.starts_with(state_root) && edited.iter().any(|path| path.starts_with(state_root))
}

/// Asks the user about a change of the config, the hook wiring, the runtime or our state, or reports it
/// if the agent cannot ask. Such changes are not denied, because users do request them.
pub fn flag_change(
    context: &HookContext<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) {
    let notice = if let Some(path) = protected_file(context, manifest, call) {
        format!(
            "{} controls this project's agent gates. A change to the config applies from the next prompt.",
            context.project.display(&path)
        )
    } else if let Some(words) = call.script.commands.iter().find_map(controlling_words) {
        format!("`{words}` changes the settings, approvals or state of this project's agent gates.")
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

/// The first protected file or folder that the call changes.
fn protected_file(
    context: &HookContext<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
) -> Option<PathBuf> {
    let changes_mode = |command: &Command| command.program == "chmod" && !command.only_rehearses();
    if call.written.is_empty() && !call.script.commands.iter().any(changes_mode) {
        return None;
    }
    let runtime = runtime_paths(context);
    let folders = state_folders(context);
    let script = call.tool.field("command").unwrap_or_default();
    for written in &call.written {
        let path = &written.file.real;
        let mut protected = manifest.protected_files.iter().chain(&runtime).chain(&folders);
        if let Some(named) = protected.find(|named| *named == path || is_lost(named, written)) {
            return Some(named.clone());
        }
        // The folder's own name is given, since the call's text must not reach the log.
        if let Some(folder) =
            folders.iter().find(|folder| path.starts_with(folder) || is_searched(folder, path))
        {
            return Some(folder.clone());
        }
    }
    for (file, word) in context.hook_switches {
        let mut changes =
            call.written.iter().filter(|written| written.file.real.ends_with(file)).peekable();
        let Some(first) = changes.peek().map(|written| written.file.real.clone()) else { continue };
        // The text of a command can say what goes into a file, even where its words do not.
        if script.contains(word) || changes.any(|written| written.added().contains(word)) {
            return Some(first);
        }
    }
    // A runtime that cannot be run is as good as gone.
    let disables_runtime = |command: &Command| {
        let named = command.words.iter().filter(|word| word.contains("ghost-runtime"));
        let mut paths =
            named.map(|word| context.environment.resolve(&call.folder_of(command), word));
        changes_mode(command) && paths.any(|path| runtime.contains(&files::canonical(&path)))
    };
    runtime.first().filter(|_| call.script.commands.iter().any(disables_runtime)).cloned()
}

/// Whether `path` stands for the files that `find` deletes in the folder just above `folder`.
fn is_searched(folder: &Path, path: &Path) -> bool {
    path.ends_with("{}") && path.parent() == folder.parent()
}

fn is_lost(path: &Path, written: &Written<'_>) -> bool {
    written.removes_folder && path.starts_with(&written.file.real) && path.exists()
}

/// The runtime as the hooks name it, and with links resolved.
fn runtime_paths(context: &HookContext<'_>) -> Vec<PathBuf> {
    let name = format!("{RUNTIME_COMMAND}{}", std::env::consts::EXE_SUFFIX);
    let named = context.environment.resolve(&context.project.root, name);
    vec![files::canonical(&named), named]
}

/// The folders with ledgers, receipts and approvals. One that holds the whole project does not count.
fn state_folders(context: &HookContext<'_>) -> Vec<PathBuf> {
    let project = context.project;
    let mut folders = vec![
        context.session.ledger.root().to_owned(),
        project.path(STATE_ROOT),
        context.environment.resolve(&project.root, USER_STATE),
    ];
    folders.dedup();
    let real = folders.iter().map(|folder| files::canonical(folder));
    real.filter(|folder| !project.root.starts_with(folder)).collect()
}

/// The verbs of `command`, if it is one of ours that changes settings, approvals or state. What an agent
/// is meant to keep, such as the ledger, the backlog and facts, is not among those.
fn controlling_words(command: &Command) -> Option<String> {
    // A package runner may be given the launcher's script, or the file of a package.
    let names = ["ghost-setup", "ghost_setup", "ghost-runtime"];
    if !names.iter().any(|name| command.program.starts_with(name)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_state_root_of_its_own_is_closed_to_edits() {
        for (edited, state_root, is_refused) in [
            ("/shop/.tmp/state/claude/x", "/shop/.tmp/state", true),
            ("/elsewhere/claude/x", "/elsewhere", true),
            ("/shop/.tmp/state-notes/x", "/shop/.tmp/state", false),
            ("/shop/src/x", "/shop", false),
            ("/shop/src/x", "/", false),
        ] {
            let edited = ["/other/file".into(), edited.into()];
            let refused = edits_session_state(&edited, state_root.as_ref(), "/shop".as_ref());
            assert_eq!(refused, is_refused, "{edited:?} with the root {state_root}");
        }
    }
}
