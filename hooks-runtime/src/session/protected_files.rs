//! The files that control the gates, and whether checks have run since they last changed.

use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{files, limits, text};
use crate::checks::audit;
use crate::config::Config;
use crate::project::sessions::prepare_state_root;
use crate::project::{INSTALL_RECORD, Project, STATE_ROOT};
use crate::store::{self, Store};

/// This file in the state root holds the fingerprint from when the checks last ran. It belongs to
/// the checkout, wherever a session is kept.
pub const VERIFIED_FILE: &str = "verified";

pub struct ProtectedFiles<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    /// The files in which any of the known agents keeps its hooks, relative to the project.
    pub wiring_files: &'a [&'static str],
}

impl ProtectedFiles<'_> {
    /// The paths are canonical, and the files need not exist.
    pub fn paths(&self, store: &dyn Store, config: &Config) -> Vec<PathBuf> {
        let audit_file = config.stop.audit_checks_path.as_deref().unwrap_or(audit::AUDIT_FILE);
        let named = self.wiring_files.iter().copied().chain([INSTALL_RECORD]);
        let named = named.chain(config.stop.require_audit_pass.then_some(audit_file));
        let real = |path: PathBuf| if path.exists() { files::canonical(&path) } else { path };
        named.map(|name| self.project.path(name)).chain(store.settings_files()).map(real).collect()
    }

    /// Changes when any of the files does. Files that cannot be loaded have a fingerprint too.
    pub fn fingerprint(&self) -> String {
        let describe = || -> Result<String> {
            let store = store::open(self.environment, self.project)?;
            let config = store.load()?.config;
            // A database also holds tasks and facts, so its settings count rather than its bytes.
            let database = store.database().map(|path| files::canonical(&path));
            let mut description = format!("{config:?}");
            let paths = self.paths(store.as_ref(), &config);
            for path in paths.iter().filter(|path| Some(*path) != database.as_ref()) {
                let bytes = files::read_bytes(path, limits::FILE_BYTES)?.unwrap_or_default();
                description += &text::sha256_hex(bytes);
            }
            Ok(description)
        };
        text::sha256_hex(describe().unwrap_or_else(|problem| problem.to_string()))
    }

    pub fn mark_verified(&self) -> Result<()> {
        let folder = self.project.path(STATE_ROOT);
        prepare_state_root(&folder)?;
        files::write_private(&folder.join(VERIFIED_FILE), self.fingerprint().as_bytes())
    }

    pub fn is_verified(&self) -> bool {
        let path = self.project.path(STATE_ROOT).join(VERIFIED_FILE);
        files::read_text(&path).ok().flatten() == Some(self.fingerprint())
    }
}
