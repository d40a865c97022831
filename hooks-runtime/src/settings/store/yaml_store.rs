//! The store made of `startup-config.yaml`, rule files and `backlog.json`.

use std::path::PathBuf;

use super::Store;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::project::{CONFIG_FILE, Project};
use crate::settings::backlog::{Handoff, Task};
use crate::settings::yaml::backlog_file::BacklogFile;
use crate::settings::{Check, Loaded, Rule};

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

    fn rules(&self) -> Result<Vec<Rule>> {
        Ok(self.loaded.config.rules().cloned().collect())
    }

    fn checks(&self) -> Result<Vec<Check>> {
        Ok(self.loaded.config.checks.clone())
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
