//! Compares a proof's result with how things were: at a session's start, or where a branch began.
//!
//! - `old_tests` runs the present code under the judges as they were, which `changed_judges` finds. The result is a
//!   `finding`.
//! - `old_failures` runs the earlier code, to tell whose failure it is.
//! - `new_tests` runs the present tests on the earlier code.
//!
//! Each is one of the `copy_runs`, which are kept with the receipts by what the copy held. So a report, which runs
//! nothing, asks the same questions as a stop, and gets the stop's answers.

mod changed_judges;
mod copy_runs;
mod finding;
mod new_tests;
mod old_failures;
mod old_tests;

use std::path::Path;

use crate::checks::{Ending, Outcome, ProofState, Runner, Said};
use crate::session::journal::Work;
use crate::settings::Check;
use crate::worktree::earlier::{EarlierFiles, KeptCopies};
use crate::worktree::{Diff, MergeBase, Worktree};

pub use finding::{OldTests, Verdict as OldVerdict};
pub use new_tests::NewTests;
pub use old_failures::OldFailures;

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
    /// From later versions of the same files, to which the work has to answer too.
    pub later_diff: Option<Diff>,
    /// Nothing has changed since but what `diff` holds, as far as we know.
    pub is_exact: bool,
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
}

impl Comparer<'_> {
    pub fn compare(&self, proof: &Check, outcome: &Outcome) -> Comparison {
        let state = match outcome.ending {
            Ending::Passed | Ending::Reused => ProofState::Passed,
            Ending::Failed => ProofState::Failed,
            _ => ProofState::NotRun,
        };
        self.compare_state(proof, state, &outcome.said)
    }

    /// `said` is from the proof's last run.
    pub fn compare_state(&self, proof: &Check, state: ProofState, said: &Said) -> Comparison {
        let old_failures = match state {
            ProofState::Passed => {
                return Comparison { old_tests: self.old_tests(proof, said), old_failures: None };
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
        Comparison { old_tests, old_failures }
    }

    fn worktree(&self) -> &Worktree<'_> {
        &self.runner.worktree
    }

    fn earlier_files(&self) -> EarlierFiles<'_> {
        EarlierFiles { worktree: self.worktree(), kept_copies: self.kept_copies }
    }
}

impl Comparison {
    /// The words that follow the proof's name, such as `passed (144, 0.6 s)`.
    pub fn summary(&self, outcome: &Outcome) -> String {
        let words = if outcome.has_passed() {
            self.old_tests.doubt().or_else(|| self.old_tests.fewer(&outcome.said))
        } else {
            self.excuse()
        };
        let plain = super::summary(outcome);
        match words {
            Some(words) => words,
            None if outcome.said.has_no_test() && !self.old_tests.judges.is_empty() => {
                format!("{plain} after changes to {}", self.old_tests.judges_named())
            }
            None => plain,
        }
    }

    /// Such words for a failure that is all old.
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
            later_diff: now.and_then(|now| work.diff_from_later_turns(&now)),
            is_exact: time.is_some() && !work.has_gap && !work.has_ignored_edit,
        }
    }

    pub fn of_branch(base: MergeBase) -> Self {
        let MergeBase { time, diff } = base;
        Self { kind: StartKind::Branch, time, diff, later_diff: None, is_exact: true }
    }
}
