//! The files that control the gates, and whether checks have run since they last changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{files, limits, text};
use crate::checks::audit;
use crate::project::sessions::prepare_state_root;
use crate::project::{CONFIG_FILE, INSTALL_RECORD, Project, STATE_ROOT};
use crate::settings::store::{self, Store};
use crate::settings::{Config, RuleSource};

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
    /// The paths are canonical, and the files need not exist. There is no store if the config file
    /// cannot be read.
    pub fn paths(&self, store: Option<&dyn Store>, config: &Config) -> Vec<PathBuf> {
        let mut named: Vec<&str> = [self.wiring_files, &[INSTALL_RECORD]].concat();
        match config.stop.audit_checks_path.as_deref() {
            _ if !config.stop.require_audit_pass => {}
            Some(path) => named.push(path),
            None => named.push(audit::AUDIT_FILE),
        }
        let of_store =
            store.map_or_else(|| vec![self.project.path(CONFIG_FILE)], Store::settings_files);
        let real = |path: PathBuf| if path.exists() { files::canonical(&path) } else { path };
        named.into_iter().map(|name| self.project.path(name)).chain(of_store).map(real).collect()
    }

    /// A digest of each file, by its name, and the names of the rules' files. Files that cannot be
    /// loaded have digests too.
    pub fn survey(&self) -> (BTreeMap<String, String>, Vec<String>) {
        let store = store::open(self.environment, self.project).ok();
        let config = store.as_ref().and_then(|store| store.load().ok()).unwrap_or_default().config;
        let database = store.as_ref().and_then(|store| store.database());
        let database = database.map(|path| files::canonical(&path));
        let digest = |path: PathBuf| {
            // A database also holds tasks and facts, so its settings count rather than its bytes.
            let bytes = || files::read_bytes(&path, limits::FILE_BYTES).ok().flatten();
            let digest = match database.as_ref() == Some(&path) {
                true => config.digest(),
                false => bytes().map(text::short_digest).unwrap_or_default(),
            };
            (self.project.display(&path), digest)
        };
        let rules = config.rules().filter_map(|rule| match &rule.source {
            RuleSource::File(name) => Some(self.project.display(&self.project.path(name))),
            _ => None,
        });
        (self.paths(store.as_deref(), &config).into_iter().map(digest).collect(), rules.collect())
    }

    /// A rule may lie outside the project, or be ignored by git. One that cannot be read has a digest too.
    pub fn digest_of_rule(&self, name: &str) -> String {
        let path = self.environment.resolve(&self.project.root, name);
        match files::read_bytes(&path, limits::FILE_BYTES) {
            Ok(Some(bytes)) => text::short_digest(bytes),
            Ok(None) | Err(_) => files::stamp(&path),
        }
    }

    fn fingerprint(&self) -> String {
        text::sha256_hex(serde_json::json!(self.survey().0).to_string())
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
