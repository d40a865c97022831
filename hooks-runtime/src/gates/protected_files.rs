//! Protects the session's state and the files that control the gates.

use std::path::{Path, PathBuf};

use super::call::Call;
use crate::base::files;
use crate::matching::shell::Command;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::session::manifest::Manifest;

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

/// Asks the user about a change of the config or the hook wiring, or reports it if the agent cannot
/// ask. Such changes are not denied, because users do request them.
pub fn flag_change(
    context: &HookContext<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) {
    let protected = call.written.iter().find_map(|written| {
        let is_lost = |path: &Path| {
            written.removes_folder && path.starts_with(&written.file.real) && path.exists()
        };
        let named =
            manifest.protected_files.iter().find(|it| **it == written.file.real || is_lost(it));
        // The text of a command can say what goes into a file, even where its words do not.
        let says = |word| {
            written.added().contains(word)
                || call.tool.field("command").is_some_and(|it| it.contains(word))
        };
        let is_switch =
            |(file, word): &(&str, &'static str)| written.file.real.ends_with(file) && says(*word);
        named.or(context.hook_switches.iter().any(is_switch).then_some(&written.file.real))
    });
    let changes_setting = |command: &Command| {
        command.program == "ghost-runtime"
            && matches!(
                command.arguments().operands_from(0)[..],
                ["config", "set" | "remove", _, ..]
            )
    };
    let name = match protected {
        Some(path) => context.project.display(path),
        None if call.script.commands.iter().any(changes_setting) => "This setting".to_owned(),
        None => return,
    };
    let notice = format!(
        "{name} controls this project's agent gates. A change to the config applies from the next prompt."
    );
    if context.capabilities.can_ask {
        verdict.decide(Decision::Ask(notice));
    } else {
        verdict.tell_user(format_args!("the agent is editing a protected file. {notice}"));
        verdict.tell_model(format!("{notice} Tell the user that you changed it."));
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
