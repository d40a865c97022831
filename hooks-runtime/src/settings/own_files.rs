//! The files that control the gates: the config, the database, the hook wiring and the rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::audit_file::AUDIT_FILE;
use super::config::Config;
use super::store::{self, Store};
use crate::base::environment::Environment;
use crate::base::files::{self, Stamp};
use crate::base::{limits, text};
use crate::project::{CONFIG_FILE, INSTALL_RECORD, Project};

#[derive(Clone, Copy)]
pub struct OwnFiles<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    /// The files in which any of the known agents keeps its hooks, relative to the project.
    pub wiring_files: &'a [&'static str],
}

/// A digest of each file, by its name. A snapshot would not do, since git may ignore such a file, and a rule
/// may lie outside the project.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Digests {
    pub settings: BTreeMap<String, String>,
    pub rules: BTreeMap<String, String>,
}

/// A config that does not load has files all the same, and a change of them must still be seen.
struct Opened {
    store: Option<Box<dyn Store>>,
    config: Config,
}

impl OwnFiles<'_> {
    /// The files that hold settings. The paths are canonical, and the files need not exist. There is no store
    /// if the config file cannot be read.
    pub fn settings_paths(&self, store: Option<&dyn Store>, config: &Config) -> Vec<PathBuf> {
        let mut names: Vec<&str> = self.wiring_files.to_vec();
        names.push(INSTALL_RECORD);
        if config.stop.require_audit_pass {
            names.push(config.stop.audit_checks_path.as_deref().unwrap_or(AUDIT_FILE));
        }

        let mut paths: Vec<_> = names.into_iter().map(|name| self.project.path(name)).collect();
        match store {
            Some(store) => paths.extend(store.settings_files()),
            None => paths.push(self.project.path(CONFIG_FILE)),
        }
        for path in paths.iter_mut().filter(|path| path.exists()) {
            *path = files::canonical(path);
        }
        paths
    }

    /// `imported` are the names of the imported rule files.
    pub fn digests<'n>(&self, imported: impl Iterator<Item = &'n str>) -> Digests {
        let opened = self.open();
        let mut names: Vec<_> = imported.map(str::to_owned).collect();
        for rule in opened.config.rules() {
            if let Some(name) = rule.source.file() {
                names.push(self.project.display(&self.project.path(name)));
            }
        }

        let mut rules = BTreeMap::new();
        for name in names {
            let digest = self.digest_of_rule(&name);
            rules.insert(name, digest);
        }
        Digests { settings: self.digests_in(&opened), rules }
    }

    pub fn settings_digests(&self) -> BTreeMap<String, String> {
        self.digests_in(&self.open())
    }

    pub fn settings_changed_since(&self, earlier: &Digests) -> Vec<String> {
        let mut changed = Vec::new();
        for (name, now) in self.settings_digests() {
            if earlier.settings.get(&name).is_some_and(|then| *then != now) {
                changed.push(name);
            }
        }
        changed
    }

    pub fn rules_changed_since(&self, earlier: &Digests) -> Vec<String> {
        earlier
            .rules
            .iter()
            .filter(|(name, then)| self.digest_of_rule(name) != **then)
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn open(&self) -> Opened {
        let Ok(store) = store::open(self.environment, self.project) else {
            return Opened { store: None, config: Config::default() };
        };
        let config = match store.load() {
            Ok(loaded) => loaded.config,
            Err(_) => Config::default(),
        };
        Opened { store: Some(store), config }
    }

    fn digests_in(&self, Opened { store, config }: &Opened) -> BTreeMap<String, String> {
        let database =
            store.as_ref().and_then(|store| store.database()).map(|path| files::canonical(&path));
        let mut digests = BTreeMap::new();
        for path in self.settings_paths(store.as_deref(), config) {
            // A database also holds tasks and facts, so its settings count rather than its bytes.
            let digest = if database.as_ref() == Some(&path) {
                config.digest()
            } else {
                digest_of_file(&path)
            };
            digests.insert(self.project.display(&path), digest);
        }
        digests
    }

    fn digest_of_rule(&self, name: &str) -> String {
        digest_of_file(&self.environment.resolve(&self.project.root, name))
    }
}

/// A file that is absent or cannot be read goes by its stamp.
fn digest_of_file(path: &Path) -> String {
    match files::read_bytes(path, limits::FILE_BYTES) {
        Ok(Some(bytes)) => text::short_digest(bytes),
        Ok(None) | Err(_) => json!(Stamp::at(path)).to_string(),
    }
}
