//! The intent ledger: what a session is for, kept without the user's words.
//!
//! The agent records a goal, constraints, decisions and acceptance criteria with `ghost-runtime ledger`.
//! A [`Ledger`] is the handle on one session's files, and most modules here add methods to it. The
//! files are those of Ghost-ALICE, which can share a root.
//!
//! - **Recording.** A [`Delta`] is checked and redacted, `merge` applies it to the `state`, and `record`
//!   writes the result under the ledger's lock, through `storage` and `events`.
//! - **Criteria.** One is met by a command that passes (`proof_links`) or on the agent's word
//!   ([`completion`]). [`stop`] judges both when a turn ends, and `review_record` stores the result.
//!   `check` does the same on request, for an agent without hooks.
//! - **Enforcing.** `prohibitions` turn constraints into guards, and [`safe_copy`] keeps them through a
//!   `git clean`. `security` denies every tool after the model has declined a request.
//! - **Reading back.** [`reminder`] and `recap` speak to the model, `take_over` carries work into a new
//!   session, and `intent`, `listing` and [`feedback`] supply the reports.

mod check;
pub mod completion;
mod criteria;
mod delta;
mod encoding;
mod events;
pub mod feedback;
mod ids;
mod intent;
mod listing;
mod memory;
mod merge;
mod ownership;
pub mod previous;
mod prohibitions;
mod proof_links;
mod recap;
mod record;
pub mod reminder;
mod review_record;
pub mod safe_copy;
mod security;
mod state;
pub mod stop;
mod storage;
mod take_over;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::problem::Result;
use crate::project::sessions::GATE_FOLDER;
use crate::session::Session;

pub use check::Answer;
pub use criteria::{Criterion, CriterionState, ProofLink};
pub use delta::Delta;
pub use intent::{Intent, LedgerFile};
pub use listing::Listing;
pub use memory::LedgerMemory;
pub use prohibitions::KEY as FORBIDDEN_KEY;
pub use proof_links::StateOf;
pub use recap::Overview;
pub use security::Block;
pub use state::{Object, list_in};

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
