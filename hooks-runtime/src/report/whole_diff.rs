//! Judges all of a session's changes by the checks that a stop makes of one turn's. What one turn was let go with, or
//! what no stop has seen, is still there after the next.

use std::collections::{BTreeMap, HashSet};

use super::model::Report;
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::audit::Audit;
use crate::checks::{Runner, Status, builtin};
use crate::guards::conditions;
use crate::guards::diff::{self, ScanFault};
use crate::settings::Config;
use crate::settings::audit_file::{self, AuditFile};
use crate::settings::guard::Action;
use crate::worktree::{Diff, Worktree};

const MOST_NAMED: usize = 3;

pub struct WholeDiff<'a> {
    pub worktree: &'a Worktree<'a>,
    pub config: &'a Config,
    pub diff: &'a Diff,
}

impl WholeDiff<'_> {
    pub fn add_to(&self, report: &mut Report) {
        for judged in [self.new_secrets(), self.forbidden_lines(), self.uncommitted_files()] {
            match judged {
                Ok(faults) => report.details.faults.extend(faults),
                Err(problem) => report.missing.push(not_checked(&problem)),
            }
        }
    }

    fn new_secrets(&self) -> Result<Vec<String>> {
        let stop = &self.config.stop;
        let mut faults = Vec::new();
        if !stop.require_audit_pass {
            return Ok(faults);
        }
        let Worktree { environment, project, .. } = self.worktree;
        let file = AuditFile::require(&audit_file::locate(
            environment,
            project,
            stop.audit_checks_path.as_deref(),
        ))?;
        let runner = Runner::new(environment, project);
        let audit = Audit::new(&runner, Some(self.diff));
        for check in file.critical_checks().filter(|check| builtin::is_about_new_lines(check)) {
            let outcome = audit.run(check);
            if outcome.status() == Status::Fail {
                faults.push(format!("the changes fail the audit: {}", outcome.detail));
            }
        }
        Ok(faults)
    }

    fn forbidden_lines(&self) -> Result<Vec<String>> {
        let found = diff::added_lines(&self.config.guards, self.worktree, self.diff)
            .map_err(|fault| scan_problem(self.worktree, fault))?;
        let mut places = BTreeMap::<String, Vec<String>>::new();
        for (guard, hits) in found {
            // A guard that a proof lifts adds nothing to that proof's own part in the verdict.
            let always_denies = guard.action == Action::Deny && guard.unless_proven.is_empty();
            if always_denies
                && conditions::may_apply_in(
                    guard,
                    self.worktree.environment,
                    &self.worktree.project.root,
                )
            {
                places.entry(guard.label()).or_default().extend(diff::places_of(&hits));
            }
        }
        Ok(places
            .iter()
            .map(|(guard, places)| {
                format!("the guard `{guard}` forbids {}", text::some_of(places, MOST_NAMED))
            })
            .collect())
    }

    fn uncommitted_files(&self) -> Result<Vec<String>> {
        if !self.config.stop.require_clean_repos {
            return Ok(Vec::new());
        }
        let uncommitted =
            self.worktree.uncommitted().map_err(|failure| self.worktree.git_problem(&failure))?;
        let uncommitted: HashSet<_> = uncommitted.into_iter().collect();
        let names: Vec<_> = self.diff.names().filter(|name| uncommitted.contains(*name)).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![format!("{} not committed", text::some_of(&names, MOST_NAMED))])
    }
}

fn scan_problem(worktree: &Worktree<'_>, fault: ScanFault) -> Problem {
    match fault {
        ScanFault::Git(failure) => worktree.git_problem(&failure),
        ScanFault::OutOfTime => {
            Problem::new("the scan for guarded text ran out of time", "Narrow the guards' `paths`.")
        }
    }
}

pub fn not_checked(problem: &Problem) -> String {
    format!("The changes are not fully checked: {}.", problem.cause)
}
