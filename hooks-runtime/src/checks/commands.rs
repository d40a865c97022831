//! Every shell command that a hook could run for a project, for the user to approve.

use std::collections::HashSet;

use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::project::Project;
use crate::settings::audit_file::{self, AuditFile};
use crate::settings::check::{ExpectedCount, Method};
use crate::settings::{Config, RuleSource, store};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProjectCommand {
    /// What the command is for, such as ``check `lint` ``.
    pub purpose: String,
    pub command: String,
}

pub fn project_commands(
    environment: &Environment,
    project: &Project,
) -> Result<Vec<ProjectCommand>> {
    let config = store::open(environment, project)?.load()?.config;
    let audit = if config.stop.require_audit_pass {
        let path =
            audit_file::locate(environment, project, config.stop.audit_checks_path.as_deref());
        AuditFile::read(&path)?
    } else {
        None
    };
    Ok(commands_of(&config, audit.as_ref()))
}

/// The commands in a config and an audit file, which need not be on disk yet. A command that occurs
/// twice is listed once.
pub fn commands_of(config: &Config, audit: Option<&AuditFile>) -> Vec<ProjectCommand> {
    let mut commands = Vec::new();
    for check in &config.checks {
        commands.push(ProjectCommand::new("check", &check.name, check.command_line()));
    }
    for proof in &config.proofs {
        commands.push(ProjectCommand::new("proof", &proof.name, proof.command_line()));
    }
    for rule in config.rules() {
        if let RuleSource::Generated(command) = &rule.source {
            commands.push(ProjectCommand::new("generator of rule", &rule.name, command));
        }
    }
    for check in &config.cross_check {
        commands.push(ProjectCommand::new("count", &check.name, check.command_line()));
        if let Some(heal) = check.expected_count().and_then(ExpectedCount::automatic_heal) {
            commands.push(ProjectCommand::new("auto-heal of", &check.name, heal));
        }
    }
    for step in &config.stop.shutdown_steps {
        commands.push(ProjectCommand::new("shutdown step", &step.name, step.command_line()));
    }
    for check in audit.iter().flat_map(|file| file.critical_checks()) {
        if check.method == Method::Command {
            commands.push(ProjectCommand::new("audit check", &check.name, check.command_line()));
        }
    }
    let mut seen = HashSet::new();
    commands.retain(|entry| seen.insert(entry.command.clone()));
    commands
}

impl ProjectCommand {
    fn new(kind: &str, name: &str, command: impl Into<String>) -> Self {
        Self { purpose: format!("{kind} `{name}`"), command: command.into() }
    }
}
