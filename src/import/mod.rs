//! Reads what the Python harness and Ghost-ALICE left behind, and returns it as data. `install`
//! replaces the harness, and Ghost-ALICE is only reported.

mod harness;
pub mod instructions;
pub mod published;
mod settings;

use std::fmt;

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
pub use harness::{Harness, has_start_script, layouts, text_of};
pub use settings::KEYS_WITH_OWN_TEXT;

use crate::edit::{Document, json};
use crate::wiring;

/// The comments by which Ghost-ALICE marks its hook commands.
const GHOST_ALICE_MARKS: [&str; 4] = [
    "[session-intent-analyzer]",
    "[session-intent-guard]",
    "[tool-checkpoint]",
    "[completion-reminder]",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leftover {
    /// A file or folder, as people would write it.
    pub place: String,
    pub what: String,
    pub fix: &'static str,
}

impl fmt::Display for Leftover {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}. {}", self.place, self.what, self.fix)
    }
}

/// A file that cannot be read is skipped.
pub fn ghost_alice_hooks(environment: &Environment) -> Vec<Leftover> {
    let in_settings_of = |agent: &Agent| {
        let path = agent
            .setup
            .user_settings_path(environment)?
            .join(agent.setup.user_settings.as_ref()?.ghost_alice_file?);
        let document =
            Document::new(&path, Some(files::read_text(&path).ok()??.as_bytes())).ok()?;
        let is_marked = |command: &str| GHOST_ALICE_MARKS.iter().any(|mark| command.contains(mark));
        let entries = wiring::entries(&json::value(&document).ok()?);
        entries.iter().any(|entry| entry.command().is_some_and(is_marked)).then(|| Leftover {
            place: environment.display(&path),
            what: "has Ghost-ALICE's hooks, which run beside ours and keep a ledger of their own".to_owned(),
            fix: "They are left alone; remove them with Ghost-ALICE's uninstaller if you want only one.",
        })
    };
    agents::ALL.into_iter().filter_map(in_settings_of).collect()
}
