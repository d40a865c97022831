//! The tool calls that are denied, or referred to the user, whichever rules the agent has read.

use std::path::{Path, PathBuf};

use crate::base::files;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::session::manifest::Manifest;

/// Refuses every call while a security decision blocks the request, and any edit of session state.
pub fn denial(context: &HookContext<'_>, edited: &[PathBuf]) -> Option<String> {
    if let Some(block) = context.session.ledger.active_block(context.environment) {
        return Some(block.to_string());
    }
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

/// Asks the user about an edit of the config or the hook wiring, or reports it if the agent cannot
/// ask. Such edits are not denied, because users do request them.
pub fn flag_protected_edit(
    context: &HookContext<'_>,
    manifest: &Manifest,
    edited: &[PathBuf],
    verdict: &mut Verdict,
) {
    let Some(path) = edited.iter().find(|path| manifest.protected_files.contains(path)) else {
        return;
    };
    let notice = format!(
        "{} controls this project's agent gates. A change to the config applies from the next prompt.",
        context.project.display(path)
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
