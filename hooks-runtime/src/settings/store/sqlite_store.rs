//! The store that is one SQLite file.

use std::path::PathBuf;

use super::Store;
use crate::base::problem::{Problem, Result};
use crate::settings::backlog::{Handoff, Task};
use crate::settings::sqlite::{Database, require_merged};
use crate::settings::{Check, Loaded, Rule};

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

impl Store for SqliteStore {
    fn load(&self) -> Result<Loaded> {
        let mut loaded = self.read()?.load()?;
        loaded.warnings.extend_from_slice(&self.warnings);
        if let Err(conflict) = require_merged(&self.path) {
            loaded.warnings.push(conflict);
        }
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

    fn rules(&self) -> Result<Vec<Rule>> {
        self.read()?.rules()
    }

    fn checks(&self) -> Result<Vec<Check>> {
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
