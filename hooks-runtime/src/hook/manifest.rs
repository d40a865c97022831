//! The manifest: what a session's start compiled from the store. Later hooks read it instead of the store, so edits
//! of the config apply from the next prompt or start.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::base::problem::Result;
use crate::checks::Outcome;
use crate::ledger::Ledger;
use crate::rules::Catalogue;
use crate::session::format::Format;
use crate::session::{MANIFEST, Session, Stored};
use crate::settings::check::written;
use crate::settings::{Check, ConsolidatedFiles, Edits, Stop};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub format: Format,
    pub session_id: String,
    /// The store could not be loaded, so nothing is enforced until it can.
    pub failed: bool,
    /// What went wrong at the start, ready to be shown.
    pub warnings: Vec<String>,
    pub rules: Catalogue,
    /// The outcomes of the startup checks.
    pub checks: Vec<Outcome>,
    pub edits: Edits,
    pub rule_zero: Vec<ConsolidatedFiles>,
    #[serde(deserialize_with = "written::counts")]
    pub cross_check: Vec<Check>,
    pub stop: Stop,
    #[serde(deserialize_with = "written::proofs")]
    pub proofs: Vec<Check>,
    /// A guard or a tier 2 rule is about files, so each stop looks at what its turn changed.
    pub watches_files: bool,
    pub is_undo_off: bool,
    /// The config and the hook wiring, which the built-in guards cover.
    pub settings_files: Vec<PathBuf>,
    pub database: Option<PathBuf>,
    /// A digest of the config that this was compiled from, and the stamps of the store's files.
    pub config_digest: String,
    pub store_stamps: [Option<Stamp>; 2],
}

impl Manifest {
    pub fn load(session: &Session) -> Stored<Self> {
        session.load(MANIFEST)
    }

    pub(super) fn save(&self, session: &Session) -> Result<()> {
        session.save(MANIFEST, self)
    }

    /// Whether a stop has anything to check.
    pub(super) fn has_stop_checks(&self, session: &Session) -> bool {
        if self.watches_files || !self.proofs.is_empty() || !self.stop.checks(false).is_empty() {
            return true;
        }
        match Ledger::of(session).prohibitions() {
            Ok(by_user) => by_user.iter().any(|prohibition| !prohibition.guard.edit.is_empty()),
            // The user may have forbidden edits.
            Err(_) => true,
        }
    }
}
