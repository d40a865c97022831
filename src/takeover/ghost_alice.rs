//! Finds Ghost-ALICE's hooks in the user's own settings.

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;

use super::Leftover;
use crate::edit::{Document, json};
use crate::wiring;

/// The comments by which Ghost-ALICE marks its hook commands.
const GHOST_ALICE_MARKS: [&str; 4] = [
    "[session-intent-analyzer]",
    "[session-intent-guard]",
    "[tool-checkpoint]",
    "[completion-reminder]",
];

/// A file that cannot be read is skipped.
pub fn ghost_alice_hooks(environment: &Environment) -> Vec<Leftover> {
    agents::ALL.into_iter().filter_map(|agent| hooks_of(agent, environment)).collect()
}

fn hooks_of(agent: &Agent, environment: &Environment) -> Option<Leftover> {
    let folder = agent.setup.user_settings_path(environment)?;
    let path = folder.join(agent.setup.user_settings.as_ref()?.ghost_alice_file?);
    let text = files::read_text(&path).ok()??;
    let document = Document::new(&path, Some(text.as_bytes())).ok()?;
    let entries = wiring::entries(&json::value(&document).ok()?);
    if !entries.iter().any(|entry| entry.command().is_some_and(is_marked)) {
        return None;
    }
    Some(Leftover {
        place: environment.display(&path),
        what: "has Ghost-ALICE's hooks, which run beside ours and keep a ledger of their own"
            .to_owned(),
        fix: "They are left alone; remove them with Ghost-ALICE's uninstaller if you want only one.",
    })
}

fn is_marked(command: &str) -> bool {
    GHOST_ALICE_MARKS.iter().any(|mark| command.contains(mark))
}
