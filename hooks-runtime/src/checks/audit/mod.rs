//! The audit: a project's own checks of its health, run on request and before a stop.

mod builtin;
mod file;

use std::path::PathBuf;

pub use builtin::stand_in_for;
pub use file::{AUDIT_FILE, AuditCheck, AuditFile, locate};

use super::{CHECK_TIME_LIMIT, CheckResult, Runner, Status};
use crate::base::problem::Result;
use crate::config::Check;
use builtin::{Finding, Subject};

/// What the turn under audit changed. Other uncommitted files are not the agent's to answer for.
#[derive(Debug, Default)]
pub struct TurnChanges {
    /// The uncommitted files, except those that were uncommitted before the turn and that the agent
    /// did not touch.
    pub uncommitted: Vec<PathBuf>,
    /// The commit at which the turn began.
    pub commit: Option<String>,
}

/// Runs the critical checks for the stop gate. Built-ins that do not apply here are left out of the
/// results, so `Skip` always means a command that is not approved. A database that cannot be read
/// is only a `Warn`, as the agent cannot mend it.
pub fn run_critical(
    runner: &Runner,
    configured_path: Option<&str>,
    turn: &TurnChanges,
) -> Result<Vec<CheckResult>> {
    let file = AuditFile::require(&locate(runner.environment, runner.project, configured_path))?;
    let audit = Audit { subject: Subject::new(runner, Some(turn)), unreadable: Status::Warn };
    let critical = file.checks.iter().filter(|check| check.critical);
    let results = critical.filter_map(|check| {
        Some(audit.run(check)).filter(|it| check.command.is_some() || it.status != Status::Skip)
    });
    Ok(results.collect())
}

/// Runs checks one by one. The built-ins share one reading of the store.
pub struct Audit<'a> {
    subject: Subject<'a>,
    unreadable: Status,
}

impl<'a> Audit<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self { subject: Subject::new(runner, None), unreadable: Status::Fail }
    }

    pub fn run(&self, check: &AuditCheck) -> CheckResult {
        let name = check.name.clone();
        if let Some(command) = check.command.clone() {
            let (validator, fail_message) = (check.validator.clone(), check.fail_message.clone());
            let check = Check { name, command, validator, optional: check.optional, fail_message };
            return self.subject.runner.check(&check, CHECK_TIME_LIMIT);
        }
        let failed = if check.optional { Status::Warn } else { Status::Fail };
        let (status, detail) = match (builtin::run(&self.subject, check), &check.fail_message) {
            (Finding::Passed(detail), _) => (Status::Ok, detail),
            (Finding::Skipped(why), _) => (Status::Skip, why),
            (Finding::Unreadable(problem), _) => {
                (if check.optional { failed } else { self.unreadable }, problem.to_string())
            }
            (Finding::Failed(detail), None) => (failed, detail),
            (Finding::Failed(detail), Some(message)) => (failed, format!("{message} ({detail})")),
        };
        CheckResult { name, status, detail }
    }
}
