//! Which files in a session's folder belong to its ledger, and what proves that the folder has one.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use serde_json::Value;

use super::storage::{self, COPY_FILE, DAMAGED_PREFIX, LOCK_FILE};
use super::{EVENTS_FILE, Ledger, SECURITY_FILE, prohibitions, security};
use crate::base::{files, limits};
use crate::project::sessions::STATE_FILE;

impl Ledger {
    /// Whether the content of a file shows that this folder holds a ledger, damaged or not.
    pub fn shows_its_format(&self) -> bool {
        self.names_the_schema(STATE_FILE)
            || self.names_the_schema(COPY_FILE)
            || self.first_event().is_some_and(|event| event["session_id"] == self.session.id())
    }

    fn names_the_schema(&self, file: &str) -> bool {
        let Some(stored) = storage::read_object(&self.path(file)) else { return false };
        stored
            .get("schema_version")
            .and_then(Value::as_str)
            .is_some_and(|schema| schema.starts_with("session-intent-"))
    }

    /// A log that cannot be read shows nothing, which keeps the folder from being deleted.
    fn first_event(&self) -> Option<Value> {
        let file = files::open_to_read(&self.path(EVENTS_FILE)).ok()?;
        let line = BufReader::new(file.take(limits::DELTA_BYTES)).lines().next()?.ok()?;
        serde_json::from_str(&line).ok()
    }

    /// Ghost-ALICE writes the same ledgers, but takes no lock.
    pub fn was_written_by_us(&self) -> bool {
        self.path(LOCK_FILE).exists()
    }

    /// The state file comes last.
    pub fn own_files(&self) -> Vec<PathBuf> {
        const NAMES: [&str; 7] = [
            STATE_FILE,
            COPY_FILE,
            LOCK_FILE,
            EVENTS_FILE,
            SECURITY_FILE,
            security::GATE_FILE,
            prohibitions::MARKER_FILE,
        ];
        let mut found = files::named_in(self.session.dir(), |name| {
            NAMES.contains(&name) || name.starts_with(DAMAGED_PREFIX) || files::is_temporary(name)
        });
        found.sort_by_key(|path| path.ends_with(STATE_FILE));
        found
    }
}
