//! Every shell command that a hook could run for a project, for the user to approve.

use std::collections::HashSet;

use serde::Serialize;

use super::audit::{self, AuditFile};
use super::runner::with_folder;
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::project::Project;
use crate::settings::{Check, Config, RuleSource};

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
    let config = crate::settings::store::open(environment, project)?.load()?.config;
    let audit = if config.stop.require_audit_pass {
        let path = audit::locate(environment, project, config.stop.audit_checks_path.as_deref());
        AuditFile::read(&path)?
    } else {
        None
    };
    Ok(commands_of(&config, audit.as_ref()))
}

/// The commands in a config and an audit file, which need not be on disk yet. A command that occurs
/// twice is listed once.
pub fn commands_of(config: &Config, audit: Option<&AuditFile>) -> Vec<ProjectCommand> {
    let (mut commands, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |kind: &str, name: &str, command: &str| {
        if seen.insert(command.to_owned()) {
            let purpose = format!("{kind} `{name}`");
            commands.push(ProjectCommand { purpose, command: command.to_owned() });
        }
    };
    let text_of = |check: &Check| with_folder(&check.command, check.cwd.as_deref());
    config.checks.iter().for_each(|check| add("check", &check.name, &text_of(check)));
    config.proofs.iter().for_each(|proof| add("proof", &proof.name, &text_of(&proof.check())));
    for rule in config.rules() {
        if let RuleSource::Generated(command) = &rule.source {
            add("generator of rule", &rule.name, command);
        }
    }
    for count in &config.cross_check {
        add("count", &count.name, &count.command);
        if let Some(heal) = count.heal_command.as_ref().filter(|_| count.auto_heal) {
            add("auto-heal of", &count.name, heal);
        }
    }
    for step in &config.stop.shutdown_steps {
        add("shutdown step", &step.name, &text_of(step));
    }
    for check in audit.iter().flat_map(|file| &file.checks).filter(|check| check.critical) {
        if let Some(command) = &check.command {
            add("audit check", &check.name, &with_folder(command, check.cwd.as_deref()));
        }
    }
    commands
}
