//! The store that is one SQLite file.

mod backlog;
mod checks;
mod database;
mod facts;
mod health;
mod image;
mod rules;
mod schema;
mod settings;

use std::path::PathBuf;

use super::Loaded;
use super::backlog::{Handoff, Task};
use super::contents::{StoredCheck, StoredRule};
use super::store::Store;
use super::timeout::Timeout;
use crate::base::problem::{Problem, Result};

pub use database::{Database, require_merged};
pub use facts::load_facts;
pub use health::{Health, health};
pub use image::{
    bytes_without_setting, contents_of_bytes, database_bytes, load_bytes, refilled_bytes,
    require_settled,
};

pub(super) struct SqliteStore {
    pub config_file: PathBuf,
    pub path: PathBuf,
    /// The warnings from loading the config file.
    pub warnings: Vec<Problem>,
}

impl SqliteStore {
    fn read(&self) -> Result<Database> {
        let database = Database::read(&self.path)?;
        database.require_our_tables()?;
        Ok(database)
    }
}

impl Database {
    pub fn load(&self) -> Result<Loaded> {
        let mut loaded = self.load_settings()?;
        self.load_rules(&mut loaded)?;
        let active = self.checks()?.into_iter().filter(|stored| stored.active);
        loaded.config.checks = active.map(|stored| stored.check).collect();
        for check in &loaded.config.checks {
            if let Some(Err(fault)) = check.timeout.as_ref().map(Timeout::duration) {
                let cause = format!("check `{}`: {fault}, so the default applies", check.name);
                loaded.warnings.push(Problem::in_file(&self.path, cause, Timeout::FORMS));
            }
        }
        loaded.warnings.extend(self.refuse_newer_schema().err());
        Ok(loaded)
    }
}

impl Store for SqliteStore {
    fn load(&self) -> Result<Loaded> {
        let mut loaded = self.read()?.load()?;
        loaded.warnings.extend_from_slice(&self.warnings);
        loaded.warnings.extend(require_merged(&self.path).err());
        Ok(loaded)
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        vec![self.config_file.clone(), self.path.clone()]
    }

    fn database(&self) -> Option<PathBuf> {
        Some(self.path.clone())
    }

    fn editable(&self) -> Result<PathBuf> {
        Ok(self.path.clone())
    }

    fn rules(&self) -> Result<Vec<StoredRule>> {
        self.read()?.rules()
    }

    fn checks(&self) -> Result<Vec<StoredCheck>> {
        self.read()?.checks()
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        self.read()?.tasks()
    }

    fn handoffs(&self) -> Result<Vec<Handoff>> {
        self.read()?.handoffs()
    }

    fn add_task(&self, task: Task) -> Result<Task> {
        Database::edit(&self.path, |database| database.add_task(Task { id: None, ..task }))
    }

    fn complete_task(&self, id: &str) -> Result<Task> {
        Database::edit(&self.path, |database| database.complete_task(id))
    }

    fn add_handoff(&self, handoff: &Handoff) -> Result<()> {
        Database::edit(&self.path, |database| database.add_handoff(handoff))
    }
}
