//! Compares a session's work in one checkout with that checkout as it is now.

use std::collections::{BTreeSet, HashSet};

use super::changes::{add_file, touched_proofs};
use super::model::{ProofResult, Report};
use super::whole_diff::WholeDiff;
use crate::base::files;
use crate::checks::{ProofState, Runner, Said};
use crate::guards::diff::GuardedFiles;
use crate::proofs::comparison::{Comparer, Comparison, Copying, OldTests, Start};
use crate::proofs::{self, Receipts, ReceiptsFault, definition};
use crate::session::journal::Work;
use crate::settings::guard::{Action, Guard};
use crate::settings::{Check, CheckId, CheckKind, Config};
use crate::undo::KeptFiles;
use crate::worktree::commits::Commits;
use crate::worktree::{Diff, Worktree};

pub struct Checkout<'a> {
    pub worktree: &'a Worktree<'a>,
    pub work: &'a Work,
    pub config: &'a Config,
    /// The guards from the user's constraints.
    pub forbidden: &'a [Guard],
    /// The checkout's folder and a `/`, if the report is about several.
    pub prefix: &'a str,
    /// The checkout was removed, so `worktree` is another one.
    pub is_gone: bool,
    /// Any file may have been changed without being in the journal.
    pub has_gap: bool,
    /// A proof has been due, so there should be receipts.
    pub expects_receipts: bool,
    /// When the session began to work, in microseconds since the Unix epoch.
    pub followed_since: Option<i64>,
}

impl Checkout<'_> {
    pub fn add_to(&self, report: &mut Report) {
        let now = match self.worktree.snapshot() {
            Ok(now) => Some(now),
            Err(problem) => {
                report.missing.push(format!("The files are not known: {}.", problem.cause));
                None
            }
        };
        let mut diff = self.work.diff(if self.is_gone { None } else { now.as_deref() });
        if !self.is_gone && (!diff.is_empty() || !self.work.commits.is_empty()) {
            WholeDiff { worktree: self.worktree, config: self.config, diff: &diff }.add_to(report);
        }
        self.add_commits(report, &mut diff);
        self.add_files(report, &diff);
        self.note_lost_receipts(report);
        self.add_proofs(report, &diff);
    }

    /// What the commits on other branches change is added to `diff`.
    fn add_commits(&self, report: &mut Report, diff: &mut Diff) {
        let commits = match Commits::look_up(self.worktree, &self.work.commits) {
            Ok(commits) => commits,
            Err(failure) => {
                report
                    .missing
                    .push(format!("The commits are not shown, because git failed: {failure}."));
                return;
            }
        };
        report.details.dropped_commits +=
            self.work.commits.len().saturating_sub(commits.kept.len());
        report.details.commits_elsewhere += commits.elsewhere;
        for commit in commits.kept {
            if !report.commits.contains(&commit) {
                report.commits.push(commit);
            }
        }
        // The sort is stable, so a file's first change is the one that stays.
        diff.changes.extend(commits.changes_elsewhere);
        diff.changes.sort_by(|one, other| one.name.cmp(&other.name));
        diff.changes.dedup_by(|later, first| later.name == first.name);
    }

    fn add_files(&self, report: &mut Report, diff: &Diff) {
        let guards = self.config.guards.iter().chain(self.forbidden);
        let guarded: Vec<_> = guards
            .filter(|guard| guard.action == Action::Deny && guard.conditions().is_empty())
            .filter_map(GuardedFiles::of)
            .collect();
        for change in &diff.changes {
            let shown = format!("{}{}", self.prefix, change.name);
            if guarded.iter().any(|files| files.include(self.worktree.project, &change.name)) {
                report.details.guarded_files.push(shown.clone());
            }
            add_file(report, change, shown);
        }
        for name in &self.work.hidden_edits {
            report.details.hidden_edits.push(format!("{}{name}", self.prefix));
        }
        for name in &self.work.settings {
            report.changed_settings.push(format!("{}{name}", self.prefix));
        }
    }

    fn note_lost_receipts(&self, report: &mut Report) {
        let project = self.worktree.project;
        let fault = match Receipts::fault(project) {
            Some(ReceiptsFault::Damaged) => "damaged",
            Some(ReceiptsFault::Absent) if self.expects_receipts => "missing",
            _ => return,
        };
        let path = project.display(&files::without_dots(&Receipts::path(project)));
        report.missing.push(format!("The saved proof results are {fault} ({}{path}), so no proof counts as run. Run `ghost-runtime prove`.", self.prefix));
    }

    fn add_proofs(&self, report: &mut Report, diff: &Diff) {
        let touched = touched_proofs(report, self.worktree, &self.config.proofs, diff);
        let place = match self.prefix.strip_suffix('/') {
            Some(folder) => format!(" in {folder}"),
            None => String::new(),
        };
        let runner = Runner::beside(self.worktree);
        let kept = KeptFiles::of(self.worktree);
        let comparer = Comparer {
            runner: &runner,
            proofs: &self.config.proofs,
            start: &Start::of_session(self.work, self.followed_since, self.worktree),
            kept_copies: &|name, size| kept.copies(name, size),
            copying: Copying::Never,
        };
        for (proof, is_touched) in self.config.proofs.iter().zip(touched) {
            let is_concerned = is_touched || self.has_gap || !self.work.hidden_edits.is_empty();
            let standing = proofs::standing(self.worktree, &definition(proof));
            let mut comparison = Comparison::default();
            if is_concerned && !self.is_gone {
                comparison = comparer.compare_state(proof, standing.state, &standing.said);
            }
            if standing.state == ProofState::Passed {
                self.note_compared(report, &comparison.old_tests);
            }
            report.proofs.push(ProofResult {
                id: CheckId::of(proof).qualified(&place),
                ..ProofResult::of(proof, standing, &comparison, is_concerned)
            });
        }
        if self.config.proofs.is_empty() {
            self.add_judges_of_criteria(report, &comparer);
        }
    }

    fn note_compared(&self, report: &mut Report, old_tests: &OldTests) {
        let shown: HashSet<_> =
            old_tests.examined.iter().map(|name| format!("{}{name}", self.prefix)).collect();
        report.details.uncompared_tests.retain(|name| !shown.contains(name));
    }

    /// No hook runs a command that the agent chose, so its old tests are never run.
    fn add_judges_of_criteria(&self, report: &mut Report, comparer: &Comparer<'_>) {
        let links = report.criteria.iter().flat_map(|criterion| &criterion.proof_links);
        let commands: BTreeSet<_> = links.map(|link| link.command.clone()).collect();
        let mut altered = BTreeSet::new();
        for command in commands {
            let proof = Check { command, ..Check::of_kind(CheckKind::Proof) };
            let old_tests = comparer.old_tests_unchecked(&proof, &Said::Unheard, "");
            self.note_compared(report, &old_tests);
            altered.extend(old_tests.judges.iter().map(|name| format!("{}{name}", self.prefix)));
        }
        report.details.uncompared_tests.extend(altered);
    }
}
