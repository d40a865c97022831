//! Judges all of a session's changes by the checks that a stop makes of one turn's. What one turn was let
//! go with, or what no stop has seen, is still there after the next.

use std::collections::{BTreeMap, HashSet};

use super::model::Report;
use crate::base::problem::{Problem, Result};
use crate::base::{git, text};
use crate::checks::audit::{self, Audit, AuditFile, TurnChanges};
use crate::checks::{CHECK_TIME_LIMIT, Runner, Status};
use crate::guards::conditions;
use crate::settings::Config;
use crate::settings::guard::Action;
use crate::worktree::Worktree;
use crate::worktree::scan::{Scanner, Search};

const MOST_NAMED: usize = 3;

pub struct WholeDiff<'a> {
    pub runner: &'a Runner<'a>,
    pub config: &'a Config,
    pub changes: TurnChanges,
}

impl WholeDiff<'_> {
    pub fn add_to(&self, report: &mut Report) {
        for judged in [self.new_secrets(), self.forbidden_lines(), self.uncommitted_files()] {
            match judged {
                Ok(faults) => report.details.faults.extend(faults),
                Err(problem) => report
                    .missing
                    .push(format!("The changes are not fully checked: {}.", problem.cause)),
            }
        }
    }

    fn new_secrets(&self) -> Result<Vec<String>> {
        let stop = &self.config.stop;
        if !stop.require_audit_pass {
            return Ok(Vec::new());
        }
        let Worktree { environment, project, .. } = self.runner.worktree;
        let file = AuditFile::require(&audit::locate(
            environment,
            project,
            stop.audit_checks_path.as_deref(),
        ))?;
        let audit = Audit::new(self.runner, Some(&self.changes));
        let scans =
            file.checks.iter().filter(|check| check.critical && audit::is_about_new_lines(check));
        let failed =
            scans.map(|check| audit.run(check)).filter(|result| result.status == Status::Fail);
        Ok(failed.map(|result| format!("the changes fail the audit: {}", result.detail)).collect())
    }

    fn forbidden_lines(&self) -> Result<Vec<String>> {
        let guards = &self.config.guards;
        let Some(scanner) = Scanner::for_guards(guards, CHECK_TIME_LIMIT) else {
            return Ok(Vec::new());
        };
        let known = &self.changes.start.known_guarded_lines;
        let search = Search {
            worktree: &self.runner.worktree,
            turn: &self.changes,
            scanner: &scanner,
            known,
        };
        let hits = search
            .new_hits(|name| scanner.concerns(name), false)
            .map_err(|failure| git::problem(&self.runner.worktree.project.root, &failure))?;
        if scanner.is_out_of_time() {
            return Err(Problem::new(
                "the scan for guarded text ran out of time",
                "Narrow the guards' `paths`.",
            ));
        }
        let mut places = BTreeMap::<String, Vec<String>>::new();
        let applies = Vec::from_iter(guards.iter().map(|guard| {
            conditions::may_apply_in(
                guard,
                self.runner.worktree.environment,
                &self.runner.worktree.project.root,
            )
        }));
        for new in hits {
            let Ok(number) = new.hit.kind.parse::<usize>() else { continue };
            let Some(guard) = guards.get(number) else { continue };
            // A guard that a proof lifts adds nothing to that proof's own part in the verdict.
            if guard.action == Action::Deny && guard.unless_proven.is_empty() && applies[number] {
                places
                    .entry(guard.label())
                    .or_default()
                    .push(format!("{}:{}", new.name, new.hit.line));
            }
        }
        let fault = |(guard, places): (String, Vec<String>)| {
            format!("the guard `{guard}` forbids {}", text::some_of(&places, MOST_NAMED))
        };
        Ok(places.into_iter().map(fault).collect())
    }

    fn uncommitted_files(&self) -> Result<Vec<String>> {
        if !self.config.stop.require_clean_repos {
            return Ok(Vec::new());
        }
        let Worktree { environment, project, .. } = self.runner.worktree;
        let uncommitted = git::uncommitted(environment, &project.root)
            .map_err(|failure| git::problem(&project.root, &failure))?;
        let uncommitted: HashSet<_> =
            uncommitted.iter().map(|path| project.display(path)).collect();
        let names =
            Vec::from_iter(self.changes.files.iter().filter(|name| uncommitted.contains(*name)));
        let fault = format!("{} not committed", text::some_of(&names, MOST_NAMED));
        Ok(Vec::from_iter((!names.is_empty()).then_some(fault)))
    }
}
