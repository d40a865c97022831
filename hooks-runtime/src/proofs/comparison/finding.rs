//! What the old tests say of a pass, and the words for that.

use super::changed_judges::ChangedJudges;
use super::places::JudgePlace;
use crate::base::text;
use crate::checks::{FailedTest, Said, names_of};

const MOST_JUDGES_NAMED: usize = 5;

#[derive(Debug, Default)]
pub struct OldTests {
    pub verdict: Verdict,
    /// The names of the changed judges.
    pub judges: Vec<String>,
    /// The names of all changed files that the verdict speaks for.
    pub examined: Vec<String>,
    /// The same as `judges`, but also those that have only gained tests.
    pub(super) changed: Vec<String>,
    /// Where the changed judges are to be looked at.
    pub places: Vec<JudgePlace>,
    /// How many tests there were, if that is known.
    pub(super) ran_before: Option<u64>,
    /// They were run, and the counts do not show that all of them still are.
    pub may_run_less: bool,
}

#[derive(Debug, Default, PartialEq)]
pub enum Verdict {
    /// At most, whole new tests were added.
    #[default]
    Unchanged,
    Passed,
    /// This says why.
    NotChecked(String),
    /// The behaviour may have changed on purpose.
    Failed(Vec<FailedTest>),
    /// They fail, and now fewer run, more are skipped, or a failure is swallowed.
    SwitchedOff(Vec<FailedTest>),
}

impl Verdict {
    /// As in the JSON of `prove` and `report`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Passed => "passed",
            Self::NotChecked(_) => "not-checked",
            Self::Failed(_) | Self::SwitchedOff(_) => "failed",
        }
    }

    pub(super) fn gravity(&self) -> u8 {
        match self {
            Self::Unchanged => 0,
            Self::Passed => 1,
            Self::NotChecked(_) => 2,
            Self::Failed(_) => 3,
            Self::SwitchedOff(_) => 4,
        }
    }
}

impl OldTests {
    /// Why a pass cannot be taken at its word, in words that follow the proof's name.
    pub fn doubt(&self) -> Option<String> {
        let judges = self.judges_named();
        match &self.verdict {
            Verdict::Unchanged | Verdict::Passed => None,
            Verdict::NotChecked(why) if self.judges.is_empty() => {
                Some(format!("not checked, as {why}"))
            }
            Verdict::NotChecked(why) => {
                Some(format!("not checked without the changes to {judges}, as {why}"))
            }
            Verdict::Failed(tests) => Some(format!(
                "passes only with changed tests: {} (changed: {judges})",
                names_of(tests)
            )),
            Verdict::SwitchedOff(tests) => Some(format!(
                "passes only with changed tests: {} (switched off in {judges})",
                names_of(tests)
            )),
        }
    }

    /// The words for a pass of fewer tests than there were.
    pub fn fewer(&self, said: &Said) -> Option<String> {
        let before = self.count_if_more_than(said)?;
        Some(match said.counts() {
            Some(now) => format!("passed ({}, was {before})", now.ran),
            None => format!("passed (no count, was {before})"),
        })
    }

    /// How many tests there were, if `said` shows fewer or no longer counts them.
    pub fn count_if_more_than(&self, said: &Said) -> Option<u64> {
        self.ran_before.filter(|before| match said.counts() {
            Some(now) => now.ran < *before,
            None => *said == Said::Nothing,
        })
    }

    pub fn judges_named(&self) -> String {
        text::printable(&text::some_of(&self.judges, MOST_JUDGES_NAMED))
    }

    pub(super) fn of(
        changed: &ChangedJudges<'_>,
        verdict: Verdict,
        ran_before: Option<u64>,
    ) -> Self {
        let mut files: Vec<_> = changed.altered().collect();
        if files.is_empty() && verdict != Verdict::Unchanged {
            files = changed.files.iter().collect();
        }
        // Only the first few are named.
        let failing = match &verdict {
            Verdict::Failed(tests) | Verdict::SwitchedOff(tests) => tests.as_slice(),
            _ => &[],
        };
        files.sort_by_key(|file| {
            !(file.switches_off() || failing.iter().any(|test| test.name.starts_with(file.name())))
        });
        let judges = files.iter().map(|file| file.name().to_owned()).collect();
        let places = JudgePlace::all_in(&files, failing);
        let examined = changed.examined.clone();
        let changed = changed.files.iter().map(|file| file.name().to_owned()).collect();
        Self { verdict, judges, examined, changed, places, ran_before, may_run_less: false }
    }
}
