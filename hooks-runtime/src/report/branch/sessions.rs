//! Adds what only the author's machine knows: the goals, criteria and losses of the sessions that worked on a branch.
//!
//! A session does not record its branch, and a rebase gives its commits new ids. So it is known by its work: by a
//! commit that is in the branch, or by a version of a file that the branch has or has had.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Review, Sessions};
use crate::ledger::{Criterion, CriterionState};
use crate::report::finding::{Finding, Kind, Weight};
use crate::report::gathering::Traces;
use crate::report::model::{Report, SessionGoal};
use crate::report::whole_diff::not_checked;
use crate::session::Session;
use crate::session::journal::{Calls, Journal, Work};
use crate::worktree::history::History;

/// What a session may have left in the branch.
struct Marks<'a> {
    commits: HashSet<&'a str>,
    /// Each is a file's name and a hash.
    versions: HashSet<(String, String)>,
    /// Those of the merge base, which a session on any branch may have gone back to.
    old_versions: HashSet<(&'a str, &'a str)>,
}

impl Review<'_> {
    pub(super) fn add_sessions(
        &self,
        report: &mut Report,
        findings: &mut Vec<Finding>,
        sessions: &Sessions,
    ) -> Vec<SessionGoal> {
        let mut goals = Vec::new();
        for Traces { report: own, work } in self.sessions_on_branch(report, sessions) {
            findings.extend(own.criteria.iter().filter_map(in_criterion));
            for loss in &own.losses {
                let text = match &loss.why_no_copy {
                    Some(why) => {
                        format!("uncommitted work is gone, and no copy is kept, because {why}")
                    }
                    None => "uncommitted work is gone. This brings it back".to_owned(),
                };
                let finding = Finding::new(Weight::Review, Kind::LostWork, text);
                findings.push(finding.at(&loss.file, None).with_command(loss.command.clone()));
            }
            for name in &work.hidden_edits {
                let text = "a session edited this, which git ignores and the proofs depend on";
                findings.push(
                    Finding::new(Weight::Review, Kind::EditedDependency, text).at(name, None),
                );
            }
            for withdrawn in &own.withdrawn {
                findings.push(Finding::new(
                    Weight::Review,
                    Kind::Intent,
                    format!("withdrawn: {withdrawn}"),
                ));
            }

            report.constraints.extend(own.constraints);
            report.withdrawn.extend(own.withdrawn);
            report.criteria.extend(own.criteria);
            report.losses.extend(own.losses);
            goals.push(SessionGoal {
                platform: own.platform,
                session_id: own.session_id,
                goal: own.goal,
            });
        }
        goals
    }

    /// The oldest comes first.
    fn sessions_on_branch(&self, report: &mut Report, sessions: &Sessions) -> Vec<Traces> {
        let mut all: Vec<_> =
            sessions.roots.iter().flat_map(|root| Session::all_in(root)).collect();
        if all.is_empty() {
            return Vec::new();
        }
        let mut marks = self.marks(report);
        // A later session may have written over all that an earlier one left, and then leads to it.
        all.sort_by_cached_key(|session| Reverse(session.last_activity()));

        let mut found = Vec::new();
        for session in &all {
            let traces = if session.dir() == sessions.current.dir() {
                Traces::of_current(session, self.worktree())
            } else if let Some(journal) = self.journal_with_mark(session, &marks) {
                Traces::of_other(session, journal, self.worktree())
            } else {
                continue;
            };
            if marks.include(&traces.work) {
                marks.add_earlier_versions(&traces.work);
                found.push(traces);
            }
        }
        found.reverse();
        found
    }

    /// `None` if the session has left no mark in the branch.
    fn journal_with_mark(&self, session: &Session, marks: &Marks<'_>) -> Option<Journal> {
        let journal = Journal::read(session, Calls::Skip).ok()?;
        let work = journal.work.get(&self.worktree().project.root)?;
        marks.include(work).then_some(journal)
    }

    fn marks(&self, report: &mut Report) -> Marks<'_> {
        let range = &self.base.branch.range;
        let mut marks = Marks {
            commits: range.commits.iter().map(String::as_str).collect(),
            versions: HashSet::new(),
            old_versions: HashSet::new(),
        };
        for change in &self.diff().changes {
            marks
                .old_versions
                .extend(change.hash_before().map(|hash| (change.name.as_str(), hash)));
            marks
                .versions
                .extend(change.hash_after().map(|hash| (change.name.clone(), hash.to_owned())));
        }
        match History::of_branch(self.worktree(), range).committed_files() {
            Ok(files) => {
                marks.versions.extend(files.into_iter().map(|file| (file.name, file.blob)))
            }
            Err(failure) => {
                report.missing.push(not_checked(&self.worktree().git_problem(&failure)))
            }
        }
        marks
    }
}

impl Marks<'_> {
    fn include(&self, work: &Work) -> bool {
        work.commits.iter().any(|commit| self.commits.contains(commit.as_str()))
            || work.hashes().any(|(name, _, after)| self.has_version(name, after))
    }

    fn has_version(&self, name: &str, hash: &str) -> bool {
        self.versions.contains(&(name.to_owned(), hash.to_owned()))
            && !self.old_versions.contains(&(name, hash))
    }

    fn add_earlier_versions(&mut self, work: &Work) {
        for (name, before, after) in work.hashes() {
            if let Some(before) = before.filter(|_| self.has_version(name, after)) {
                self.versions.insert((name.to_owned(), before.to_owned()));
            }
        }
    }
}

/// A later session makes the criteria of an earlier one stale, so only a failure is a fault.
fn in_criterion(criterion: &Criterion) -> Option<Finding> {
    let (weight, state) = match criterion.state {
        _ if !criterion.admitted => return None,
        CriterionState::Proven => return None,
        CriterionState::Failed => (Weight::Fault, "has failed"),
        CriterionState::Stale => (Weight::Review, "was not run on these files"),
        CriterionState::Attested => (Weight::Review, "is only claimed"),
        CriterionState::Open => (Weight::Review, "is not met"),
    };
    let text = format!("criterion {} {state}: {}", criterion.id, criterion.summary);
    Some(Finding::new(weight, Kind::Intent, text).with_command(criterion.command()))
}
