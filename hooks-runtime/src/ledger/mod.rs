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
mod merge;
mod ownership;
mod pointer;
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

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use criteria::{Criterion, CriterionState, Tie};
pub use delta::Delta;
pub use intent::{Intent, LedgerFile};
pub use pointer::{current_session, newest_platform};
pub use prohibitions::{KEY as FORBIDDEN_KEY, Prohibition};
pub use recap::Overview;
pub use security::Block;
pub use state::{Object, list_in};

use crate::base::problem::Result;
use crate::project::sessions::{GATE_FOLDER, POINTER_FILE};

/// The platform or session of a caller that names none.
pub const UNKNOWN: &str = "unknown";
pub const ROOT_VARIABLE: &str = "GHOST_ALICE_SESSION_INTENT_ROOT";
pub const SESSION_VARIABLE: &str = "GHOST_ALICE_SESSION_ID";

pub const STATE_FILE: &str = "intent-state.json";
pub const EVENTS_FILE: &str = "intent-events.jsonl";
pub const SECURITY_FILE: &str = "security-events.jsonl";

/// One session's folder, which need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ledger {
    root: PathBuf,
    platform: String,
    session: String,
    dir: PathBuf,
}

impl Ledger {
    pub fn new(root: &Path, platform: &str, session: &str) -> Self {
        let mut session = ids::safe(session, UNKNOWN);
        if session.eq_ignore_ascii_case(POINTER_FILE) {
            session.push('_');
        }
        Self::in_folders(root, ids::safe(platform, UNKNOWN), session)
    }

    fn in_folders(root: &Path, platform: String, session: String) -> Self {
        Self { root: root.to_owned(), dir: root.join(&platform).join(&session), platform, session }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn platform(&self) -> &str {
        &self.platform
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    /// Whether anything was ever recorded. The folder may exist for the gates alone.
    pub fn exists(&self) -> bool {
        self.dir.join(STATE_FILE).exists()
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
pub fn sessions(root: &Path) -> Vec<Ledger> {
    let mut found = Vec::new();
    for platform in folders_in(root) {
        let sessions = folders_in(&root.join(&platform)).into_iter();
        found.extend(sessions.map(|session| Ledger::in_folders(root, platform.clone(), session)));
    }
    let signs = [STATE_FILE, GATE_FOLDER, EVENTS_FILE];
    found.retain(|ledger| signs.iter().any(|name| ledger.dir.join(name).exists()));
    found
}

/// The names of the platforms in a root, or of the sessions in a platform's folder, in order.
pub fn folders_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    names
}
