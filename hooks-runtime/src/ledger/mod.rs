//! The intent ledger: what a session is for, kept without the user's words.
//!
//! A `Delta` is checked and redacted, `merge` applies it to the `State`, and `record` writes the
//! result under the session's lock. The files are those of Ghost-ALICE, which can share a root.

pub mod completion;
mod criteria;
mod delta;
mod encoding;
mod events;
pub mod feedback;
mod ids;
mod intent;
mod memory;
mod merge;
mod ownership;
pub mod previous;
mod prohibitions;
mod recap;
mod record;
pub mod reminder;
pub mod safe_copy;
mod security;
mod state;
pub mod stop;
mod storage;
mod take_over;
mod ties;
mod verdicts;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::problem::Result;
use crate::project::sessions::GATE_FOLDER;
use crate::session::Session;

pub use criteria::{Criterion, CriterionState, Tie};
pub use delta::Delta;
pub use intent::{Intent, LedgerFile};
pub use memory::LedgerMemory;
pub use prohibitions::KEY as FORBIDDEN_KEY;
pub use recap::Overview;
pub use security::Block;
pub use state::{Object, list_in};
pub use ties::StateOf;

pub use crate::project::sessions::STATE_FILE;

pub const EVENTS_FILE: &str = "intent-events.jsonl";
pub const SECURITY_FILE: &str = "security-events.jsonl";

/// The ledger of one session, in which nothing need be recorded yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ledger {
    pub session: Session,
}

impl Ledger {
    pub fn of(session: &Session) -> Self {
        Self { session: session.clone() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.session.dir().join(name)
    }

    /// Whether anything was ever recorded. The folder may exist for the gates alone.
    pub fn exists(&self) -> bool {
        self.path(STATE_FILE).exists()
    }

    /// Whether a prompt has been recorded.
    pub fn has_input(&self) -> bool {
        self.latest_input().is_some()
    }

    /// The summary of the ledger that other tools read. A session with no ledger gives the defaults.
    pub fn snapshot(&self) -> Result<Value> {
        Ok(self.read()?.snapshot())
    }

    pub fn criteria(&self) -> Result<Vec<Criterion>> {
        Ok(self.read()?.criteria())
    }

    /// The admitted criteria that no completion check has passed.
    pub fn unmet_criteria(&self) -> Result<Vec<Criterion>> {
        Ok(self.criteria()?.into_iter().filter(Criterion::is_due).collect())
    }
}

/// Every folder that looks like a session's, in path order. Links are left out. Only the names of
/// files are looked at, which is too little for deleting anything.
pub fn sessions(root: &Path) -> Vec<Session> {
    let mut sessions = Session::all_in(root);
    sessions.retain(|session| {
        [STATE_FILE, GATE_FOLDER, EVENTS_FILE].iter().any(|name| session.dir().join(name).exists())
    });
    sessions
}
