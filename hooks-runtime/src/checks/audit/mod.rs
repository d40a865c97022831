//! The audit: a project's own checks of its health, run on request and before a stop.

mod builtin;
mod file;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{CheckResult, Role, Runner, Status};
use crate::base::git;
use crate::settings::Check;
use crate::worktree::Worktree;
use crate::worktree::history::History;
use crate::worktree::scan::KnownHits;
use crate::worktree::snapshot::Snapshot;
use builtin::{Finding, Subject};

pub use crate::worktree::history::Mark;
pub use builtin::{is_about_new_lines, list_builtins, stand_in_for};
pub use file::{AUDIT_FILE, AuditCheck, AuditFile, locate};

/// What was noted when a turn began, beside the snapshot of its files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnStart {
    /// It is `None` outside git.
    pub mark: Option<Mark>,
    pub known_secrets: KnownHits,
    /// The same for the text guards.
    pub known_guarded_lines: KnownHits,
}

impl TurnStart {
    /// Adds a later turn's start, so that this one stands for both.
    pub fn extend(&mut self, later: Self) {
        let has_hits = |(_, hits): &(String, Vec<String>)| !hits.is_empty();
        self.mark = self.mark.take().or(later.mark);
        self.known_secrets.extend(later.known_secrets.into_iter().filter(has_hits));
        self.known_guarded_lines.extend(later.known_guarded_lines.into_iter().filter(has_hits));
    }
}

/// What the turn under audit changed. Other changes are not the agent's to answer for.
#[derive(Debug, Default)]
pub struct TurnChanges {
    /// The files that it added, edited or deleted, named as in a snapshot.
    pub files: Vec<String>,
    pub before: Snapshot,
    pub start: TurnStart,
    /// Given for the changes of several turns, between which the user may have committed too.
    pub own_commits: Option<Vec<String>>,
}

impl TurnChanges {
    /// Like [`Self::written_among`], with the commits that the turn made. Git is asked only as far as
    /// `HEAD` has moved.
    pub fn written_and_committed(
        &self,
        worktree: &Worktree<'_>,
        names: Vec<String>,
    ) -> (Vec<String>, Vec<String>) {
        let Some(mark) = self.start.mark.as_ref().filter(|mark| !mark.is_current(worktree)) else {
            return (names, Vec::new());
        };
        let history = History::since(worktree, Some(mark));
        let names =
            if history.has_visited_others() { self.written_among(worktree, names) } else { names };
        (names, history.commits_made().to_vec())
    }

    /// Those of `names` that the turn wrote itself. The others came with a checkout, a merge or a pull.
    /// If git fails, none is let off.
    pub fn written_among(&self, worktree: &Worktree<'_>, mut names: Vec<String>) -> Vec<String> {
        let (project, Some(mark)) = (worktree.project, &self.start.mark) else { return names };
        let Ok(uncommitted) = git::uncommitted(worktree.environment, &project.root) else {
            return names;
        };
        let Ok(committed) = History::since(worktree, Some(mark)).committed_files() else {
            return names;
        };
        let uncommitted = uncommitted.iter().map(|path| project.display(path));
        let own: HashSet<_> =
            uncommitted.chain(committed.into_iter().map(|file| file.name)).collect();
        // Git names only the folder of a submodule, whichever of its files has changed.
        let is_own = |name: &str| {
            own.contains(name) || name.match_indices('/').any(|(at, _)| own.contains(&name[..at]))
        };
        names.retain(|name| is_own(name));
        names
    }
}

/// Runs the critical checks for the stop gate. Built-ins that do not apply here are left out of the
/// results, so `Skip` always means a command that is not approved. A database that cannot be read
/// is only a `Warn`, as the agent cannot mend it.
pub fn run_critical(runner: &Runner, file: &AuditFile, turn: &TurnChanges) -> Vec<CheckResult> {
    let audit = Audit { subject: Subject::new(runner, Some(turn)), unreadable: Status::Warn };
    let critical = file.checks.iter().filter(|check| check.critical);
    let results = critical.filter_map(|check| {
        Some(audit.run(check)).filter(|it| check.command.is_some() || it.status != Status::Skip)
    });
    results.collect()
}

/// Runs checks one by one. The built-ins share one reading of the store.
pub struct Audit<'a> {
    subject: Subject<'a>,
    unreadable: Status,
}

impl<'a> Audit<'a> {
    /// `turn` is the turn that is under way, if there is one.
    pub fn new(runner: &'a Runner<'a>, turn: Option<&'a TurnChanges>) -> Self {
        Self { subject: Subject::new(runner, turn), unreadable: Status::Fail }
    }

    pub fn run(&self, check: &AuditCheck) -> CheckResult {
        let name = check.name.clone();
        if let Some(command) = check.command.clone() {
            let AuditCheck { validator, optional, fail_message, cwd, timeout, .. } = check.clone();
            let check = Check { name, command, validator, optional, fail_message, cwd, timeout };
            return self.subject.runner.check(&check, Role::Check);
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
        CheckResult { name, status, detail, failure_with_tail: None }
    }
}
