//! What the gates know of one session, kept in the folder `gate/` beside its ledger.
//!
//! The manifest holds what the session's start compiled from the store. The state, in the sentinel
//! file, holds what has happened since.

pub mod context;
mod context_loss;
mod duplicates;
pub mod format;
pub mod housekeeping;
pub mod lifecycle;
pub mod locked;
pub mod log;
pub mod state;
pub mod tally;
pub mod trace;
pub mod tracing;
pub mod transcript;
pub mod turn;

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::files::{self, Lock};
use crate::base::limits;
use crate::base::problem::{Problem, Result};
use crate::hook::manifest::Manifest;
use crate::ledger::Ledger;
use crate::project::sessions::{GATE_FOLDER, prepare_state_root};

pub use housekeeping::{last_activity, last_call};

pub const MANIFEST: &str = "manifest.json";
pub const SENTINEL: &str = "sentinel.json";
pub const LOCK: &str = "lock";
pub const TOLD_OF_NO_INSTALL: &str = "told-of-no-install";

#[derive(Debug)]
pub struct Session {
    pub ledger: Ledger,
    pub folder: PathBuf,
}

#[derive(Debug)]
pub enum Stored<T> {
    Absent,
    Damaged,
    /// Another version wrote it, in a format that this one would misread.
    OtherFormat,
    Found(T),
}

impl<T> Stored<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Damaged | Self::OtherFormat => None,
        }
    }
}

impl Session {
    pub fn beside(ledger: Ledger) -> Self {
        Self { folder: ledger.dir().join(GATE_FOLDER), ledger }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Creates the folder if this is the session's first event.
    fn lock(&self) -> Result<Lock> {
        if !self.folder.is_dir() {
            prepare_state_root(self.ledger.root())?;
            files::create_private_dir(&self.folder)?;
        }
        Lock::acquire(&self.path(LOCK), Lock::USUAL_WAIT)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Stored<T> {
        match files::read_bytes(&self.path(name), limits::STATE_BYTES) {
            Ok(None) => Stored::Absent,
            Ok(Some(bytes)) => {
                // Checking the encoding once is faster than letting the parser check each string.
                let text = str::from_utf8(&bytes).unwrap_or_default();
                match serde_json::from_str(text) {
                    Ok(value) => Stored::Found(value),
                    Err(_) if format::is_another(text) => Stored::OtherFormat,
                    Err(_) => Stored::Damaged,
                }
            }
            Err(_) => Stored::Damaged,
        }
    }

    /// Notes that the user has been told why nothing is gated, and returns whether that is the first time
    /// in this session.
    pub fn note_gate_off(&self) -> Result<bool> {
        let (_lock, marker) = (self.lock()?, self.path(TOLD_OF_NO_INSTALL));
        Ok(!marker.exists() && files::write_private(&marker, b"").map(|()| true)?)
    }

    pub fn manifest(&self) -> Stored<Manifest> {
        self.load(MANIFEST)
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(name);
        let bytes = serde_json::to_vec(value).map_err(|error| {
            Problem::in_file(&path, error.to_string(), "Use a project path that is valid Unicode.")
        })?;
        files::write_expendable(&path, &bytes)
    }
}
