//! Compares a proof's result with how things were: at a session's start, or where a branch began.
//!
//! - `old_tests` runs the present code under the judges as they were, which `changed_judges` finds. The result is a
//!   `finding`, with the `places` that it is about. Where no judge has changed, `lost_tests` looks at the counts.
//! - `old_failures` runs the earlier code, to tell whose failure it is.
//! - `new_tests` runs the present tests on the earlier code.
//!
//! Each is one of the `copy_runs`, which are kept with the receipts by what the copy held. So a report, which runs
//! nothing, asks the same questions as a stop, and gets the stop's answers.

mod changed_judges;
mod copy_runs;
mod finding;
mod lost_tests;
mod new_tests;
mod old_failures;
mod old_tests;
mod places;

use std::path::Path;

use crate::checks::{Ending, Outcome, ProofState, Runner, Said, Standing};
use crate::session::journal::Work;
use crate::settings::Check;
use crate::worktree::earlier::{EarlierFiles, KeptCopies};
use crate::worktree::{Diff, Worktree};

pub use finding::{OldTests, Verdict as OldVerdict};
pub use new_tests::NewTests;
pub use old_failures::{Behind, OldFailures};
pub use places::JudgePlace;

pub struct Comparer<'a> {
    pub runner: &'a Runner<'a>,
    /// All the declared proofs.
    pub proofs: &'a [Check],
    pub start: &'a Start,
    pub kept_copies: KeptCopies<'a>,
    pub copying: Copying<'a>,
}

/// What the present is compared with.
pub struct Start {
    pub kind: StartKind,
    /// In microseconds since the Unix epoch.
    pub time: i64,
    /// From then until now.
    pub diff: Diff,
    /// The same without what others have changed, if they have a part in it.
    own_diff: Option<Diff>,
    last_turn: Option<LastTurn>,
    /// Nothing has changed since but what `diff` holds, as far as we know.
    pub is_exact: bool,
}

/// A session's last turn has changed files that an earlier one wrote.
struct LastTurn {
    diff: Diff,
    /// Those tests must pass as they were. Otherwise they must only not be switched off.
    is_binding: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartKind {
    Session,
    Branch,
}

#[derive(Clone, Copy)]
pub enum Copying<'a> {
    /// Only the runs that were made before count.
    Never,
    Allowed {
        /// Whether a `read` guard covers a file.
        is_guarded: &'a dyn Fn(&Path) -> bool,
        /// An earlier run on the same content is made again.
        is_forced: bool,
    },
}

/// What the comparisons say of one result.
#[derive(Default)]
pub struct Comparison {
    pub old_tests: OldTests,
    /// `None` for a pass, and for a failure that is all the work's own.
    pub old_failures: Option<OldFailures>,
    /// The proof cannot start, and could not before the work either.
    pub has_old_obstacle: bool,
}

impl Comparer<'_> {
    pub fn compare(&self, proof: &Check, outcome: &Outcome) -> Comparison {
        if let Some(obstacle) = &outcome.obstacle {
            return Comparison {
                has_old_obstacle: self.is_old_obstacle(proof, &obstacle.missing),
                ..self.compare_state(proof, ProofState::NotRun, &outcome.said)
            };
        }
        let state = match outcome.ending {
            Ending::Passed | Ending::Reused => ProofState::Passed,
            Ending::Failed => ProofState::Failed,
            _ => ProofState::NotRun,
        };
        self.compare_state(proof, state, &outcome.said)
    }

    /// Also tries the new tests on the earlier code, which no stop waits for.
    pub fn compare_branch(&self, proof: &Check, standing: &Standing) -> (Comparison, NewTests) {
        let has_run = standing.is_current && standing.missing.is_none();
        let state = if has_run { standing.state } else { ProofState::NotRun };
        let comparison = self.compare_state(proof, state, &standing.said);
        let new_tests = self.new_tests(proof, &standing.said, &comparison.old_tests.changed);
        (comparison, new_tests)
    }

    /// `said` is from the proof's last run.
    pub fn compare_state(&self, proof: &Check, state: ProofState, said: &Said) -> Comparison {
        let old_failures = match state {
            ProofState::Passed => {
                return Comparison {
                    old_tests: self.old_tests(proof, said),
                    ..Comparison::default()
                };
            }
            ProofState::Failed if !proof.optional => self.old_failures(proof, said),
            _ => None,
        };
        // An old failure that still shows must not cover for a new one that was switched off.
        let old_tests = if old_failures.as_ref().is_some_and(OldFailures::explain_all) {
            self.old_tests(proof, said)
        } else {
            self.old_tests_unchecked(proof, said, "it has not passed as it is")
        };
        Comparison { old_tests, old_failures, has_old_obstacle: false }
    }

    fn worktree(&self) -> &Worktree<'_> {
        &self.runner.worktree
    }

    fn earlier_files(&self) -> EarlierFiles<'_> {
        EarlierFiles { worktree: self.worktree(), kept_copies: self.kept_copies }
    }
}

impl Comparison {
    /// What the user is told of the proof `name`, such as `tests passed (144, 0.6 s)`.
    pub fn line(&self, name: &str, outcome: &Outcome) -> String {
        let plain = super::summary(outcome);
        if outcome.has_passed() {
            return match self.old_tests.doubt() {
                Some(doubt) => format!("{name}: {doubt}"),
                None => format!("{name} {}", self.old_tests.fewer(&outcome.said).unwrap_or(plain)),
            };
        }
        match self.excuse() {
            Some(excuse) => format!("{name}: {excuse}"),
            None if outcome.said.has_no_test() && !self.old_tests.judges.is_empty() => {
                format!("{name} {plain} after changes to {}", self.old_tests.judges_named())
            }
            None => format!("{name} {plain}"),
        }
    }

    /// The words for a failure that is all old.
    pub fn excuse(&self) -> Option<String> {
        let old = self.old_failures.as_ref().filter(|old| old.explain_all())?;
        Some(match self.old_tests.doubt() {
            Some(doubt) => format!("{old}, and otherwise {doubt}"),
            None => old.to_string(),
        })
    }
}

impl Start {
    /// `work` is all of the session's in the checkout, and `time` is when it began.
    pub fn of_session(work: &Work, time: Option<i64>, worktree: &Worktree<'_>) -> Self {
        let now = worktree.snapshot().ok();
        Self {
            kind: StartKind::Session,
            time: time.unwrap_or(0),
            diff: work.diff(now.as_deref()),
            own_diff: Some(work.own_diff(now.as_deref())),
            last_turn: work
                .diff_of_last_turn(now.as_deref())
                .map(|diff| LastTurn { diff, is_binding: work.is_last_turn_binding() }),
            is_exact: time.is_some() && !work.has_gap && !work.has_ignored_edit,
        }
    }

    /// `time` is that of the merge base.
    pub fn of_branch(diff: Diff, time: i64) -> Self {
        Self {
            kind: StartKind::Branch,
            time,
            diff,
            own_diff: None,
            last_turn: None,
            is_exact: true,
        }
    }

    /// Adds the changes of `turn` that are not the session's work, such as those of a merge. They were not there at
    /// the start either.
    pub fn add_other_changes(&mut self, turn: &Diff, work: &Work) {
        let others = turn.changes.iter().filter(|change| !work.has_followed(&change.name));
        self.diff.changes.extend(others.cloned());
    }

    fn own_diff(&self) -> &Diff {
        self.own_diff.as_ref().unwrap_or(&self.diff)
    }
}
