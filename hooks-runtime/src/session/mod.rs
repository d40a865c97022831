//! A session's gate state on disk, in the folder `gate/` beside its ledger.

pub mod changes;
mod housekeeping;
pub mod lifecycle;
pub mod log;
pub mod manifest;
pub mod protected_files;
mod startup;
pub mod state;
pub mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use housekeeping::{last_activity, last_call};

use crate::base::files::{self, Lock};
use crate::base::limits;
use crate::base::problem::{Problem, Result};
use crate::ledger::Ledger;
use crate::project::sessions::{GATE_FOLDER, prepare_state_root};

pub const MANIFEST: &str = "manifest.json";
pub const SENTINEL: &str = "sentinel.json";

/// The holder may be running checks, which have a shorter deadline of their own.
const LOCK_WAIT: Duration = Duration::from_secs(260);

#[derive(Debug)]
pub struct Session {
    pub ledger: Ledger,
    folder: PathBuf,
}

#[derive(Debug)]
pub enum Stored<T> {
    Absent,
    Damaged,
    Found(T),
}

impl<T> Stored<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Damaged => None,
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
    pub fn lock(&self) -> Result<Lock> {
        if !self.folder.is_dir() {
            prepare_state_root(self.ledger.root())?;
            files::create_private_dir(&self.folder)?;
        }
        Lock::acquire(&self.path("lock"), LOCK_WAIT)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Stored<T> {
        match files::read_bytes(&self.path(name), limits::STATE_BYTES) {
            Ok(None) => Stored::Absent,
            Ok(Some(bytes)) => {
                // Checking the encoding once is faster than letting the parser check each string.
                let parsed =
                    str::from_utf8(&bytes).ok().and_then(|text| serde_json::from_str(text).ok());
                parsed.map_or(Stored::Damaged, Stored::Found)
            }
            Err(_) => Stored::Damaged,
        }
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path(name);
        let bytes = serde_json::to_vec(value).map_err(|error| {
            Problem::in_file(&path, error.to_string(), "Use a project path that is valid Unicode.")
        })?;
        files::write_expendable(&path, &bytes)
    }
}
