//! The store made of `startup-config.yaml`, rule files and `backlog.json`.

pub mod backlog_file;

use std::path::PathBuf;

use super::Loaded;
use super::backlog::{Handoff, Task};
use super::contents::{Contents, StoredCheck, StoredRule};
use super::store::Store;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::project::{CONFIG_FILE, Project};
use backlog_file::BacklogFile;

pub(super) struct YamlStore {
    pub environment: Environment,
    pub project: Project,
    pub database: Option<PathBuf>,
    pub loaded: Loaded,
}

impl Store for YamlStore {
    fn load(&self) -> Result<Loaded> {
        Ok(self.loaded.clone())
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        vec![self.project.path(CONFIG_FILE)]
    }

    fn database(&self) -> Option<PathBuf> {
        self.database.clone()
    }

    fn editable(&self) -> Result<PathBuf> {
        Err(Problem::in_file(
            &self.project.path(CONFIG_FILE),
            "this project keeps its rules, checks and settings in this file",
            "Edit it by hand, or move to a database with `ghost-setup upgrade --store sqlite`.",
        ))
    }

    fn rules(&self) -> Result<Vec<StoredRule>> {
        Ok(Contents::of_config(&self.loaded.config).rules)
    }

    fn checks(&self) -> Result<Vec<StoredCheck>> {
        Ok(Contents::of_config(&self.loaded.config).checks)
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        Ok(BacklogFile::read(&self.project)?.tasks)
    }

    fn handoffs(&self) -> Result<Vec<Handoff>> {
        Ok(BacklogFile::read(&self.project)?.handoffs)
    }

    fn add_task(&self, task: Task) -> Result<Task> {
        BacklogFile::add_task(&self.environment, &self.project, task)
    }

    fn complete_task(&self, id: &str) -> Result<Task> {
        BacklogFile::complete_task(&self.project, id)
    }

    fn add_handoff(&self, handoff: &Handoff) -> Result<()> {
        BacklogFile::add_handoff(&self.environment, &self.project, handoff)
    }
}
