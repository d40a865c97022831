//! Does the present code pass with the judges as they were?

use super::Comparer;
use super::changed_judges::{ChangedJudges, Sides};
use super::copy_runs::{Code, Ran};
use crate::base::text;
use crate::checks::{Counts, FailedTest, Said, names_of};
use crate::settings::Check;
use crate::worktree::Diff;

const MOST_JUDGES_NAMED: usize = 5;

#[derive(Debug, Default)]
pub struct OldTests {
    pub verdict: Verdict,
    /// The names of the changed judges.
    pub judges: Vec<String>,
    /// The names of all changed files that the verdict speaks for.
    pub examined: Vec<String>,
    /// How many tests there were, if that is known.
    ran_before: Option<u64>,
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

    fn gravity(&self) -> u8 {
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
                Some(format!("ended well, but is not checked: {why}"))
            }
            Verdict::NotChecked(why) => Some(format!(
                "ran with changes to {judges}, and is not checked without them: {why}"
            )),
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
        let before = self.ran_before?;
        match said.counts() {
            Some(now) if now.ran < before => Some(format!("passed ({}, was {before})", now.ran)),
            None if *said == Said::Nothing => Some(format!("passed (no count, was {before})")),
            _ => None,
        }
    }

    pub fn judges_named(&self) -> String {
        text::printable(&text::some_of(&self.judges, MOST_JUDGES_NAMED))
    }

    fn of(changed: &ChangedJudges<'_>, verdict: Verdict, ran_before: Option<u64>) -> Self {
        let mut judges: Vec<_> = changed.altered().map(|file| file.name().to_owned()).collect();
        if judges.is_empty() && verdict != Verdict::Unchanged {
            judges = changed.files.iter().map(|file| file.name().to_owned()).collect();
        }
        Self { verdict, judges, examined: changed.examined.clone(), ran_before }
    }
}

impl Comparer<'_> {
    /// `now` is from a run on the present files that passed, or that has only old failures.
    pub(super) fn old_tests(&self, proof: &Check, now: &Said) -> OldTests {
        let first = self.old_tests_in(proof, now, &self.start.diff);
        let Some(later_diff) = &self.start.later_diff else { return first };
        let later = self.old_tests_in(proof, now, later_diff);
        if later.verdict.gravity() > first.verdict.gravity() {
            OldTests { examined: first.examined, ..later }
        } else {
            first
        }
    }

    /// Only names the changed judges.
    pub fn old_tests_unchecked(&self, proof: &Check, now: &Said, why: &str) -> OldTests {
        let sides = Sides::of(self, &self.start.diff);
        let changed = self.changed_judges(proof, now, &sides);
        let verdict = match changed.altered().next() {
            Some(_) => Verdict::NotChecked(why.to_owned()),
            None => Verdict::Unchanged,
        };
        OldTests::of(&changed, verdict, None)
    }

    fn old_tests_in(&self, proof: &Check, now: &Said, diff: &Diff) -> OldTests {
        let sides = Sides::of(self, diff);
        let changed = self.changed_judges(proof, now, &sides);
        if changed.altered().next().is_none() {
            let before = self.counts_at_start(proof);
            let ran_before = before.map(|counts| counts.ran);
            match self.sign_of_lost_tests(proof, before, now) {
                None if *now == Said::CutOff && !changed.files.is_empty() => {}
                None => return OldTests::of(&changed, Verdict::Unchanged, ran_before),
                Some(sign) if changed.files.is_empty() => {
                    return OldTests::of(&changed, Verdict::NotChecked(sign), ran_before);
                }
                // A new test can keep the old ones from running.
                Some(_) => {}
            }
        }

        let ran = changed
            .as_they_were()
            .and_then(|judges| self.run_with(proof, proof, Code::Present, &judges));
        let ran_before =
            ran.as_ref().ok().and_then(|old| old.said.counts()).map(|counts| counts.ran);
        let verdict = ran.and_then(|old| self.judge(proof, &changed, &old, now));
        OldTests::of(&changed, verdict.unwrap_or_else(Verdict::NotChecked), ran_before)
    }

    fn counts_at_start(&self, proof: &Check) -> Option<Counts> {
        self.ask_record(proof, |record| {
            record.receipt_for(&self.files_at_start().ok()?)?.said.counts()
        })
    }

    fn was_counted_before_start(&self, proof: &Check) -> bool {
        let last_pass = self.ask_record(proof, |record| {
            let mut earlier = record.runs().into_iter().rev();
            let pass = earlier.find(|run| run.passed && run.ended_at < self.start.time)?;
            Some(pass.said.tally().is_some())
        });
        last_pass == Some(true)
    }

    /// The code under test can skip a test too, or end the run.
    fn sign_of_lost_tests(
        &self,
        proof: &Check,
        before: Option<Counts>,
        now: &Said,
    ) -> Option<String> {
        if matches!(now, Said::CutOff | Said::Nothing) {
            let was_counted = before.is_some() || self.was_counted_before_start(proof);
            return was_counted.then(|| "its test runner did not get to its summary".to_owned());
        }
        let before = before?;
        let now = now.counts()?;
        (now.skipped > before.skipped && now.ran < before.ran).then(|| {
            format!(
                "{} that ran before now skipped",
                text::counted((before.ran - now.ran) as usize, "test")
            )
        })
    }

    fn judge(
        &self,
        proof: &Check,
        changed: &ChangedJudges<'_>,
        old: &Ran,
        now: &Said,
    ) -> Result<Verdict, String> {
        if old.said == Said::CutOff && (!old.has_passed || now.tally().is_some()) {
            return Err("the run did not get to its summary".to_owned());
        }
        let mut failing = failures_beyond(&old.said, now);
        let is_fully_named =
            old.said.tally().is_some_and(|tally| tally.failures.len() as u64 >= tally.failed);
        let ran_no_test = old.said.has_no_test();
        let has_only_old_failures =
            is_fully_named && failing.is_empty() && !failures_of(&old.said).is_empty();
        if old.has_passed || ran_no_test || has_only_old_failures {
            let skips_more = matches!((old.said.counts(), now.counts()), (Some(old), Some(now)) if old.skipped > now.skipped);
            if ran_no_test || skips_more {
                self.require_same_in_copy(proof, now)?;
            }
            return Ok(Verdict::Passed);
        }
        if !failing.iter().any(|failure| failure.is_test) {
            return Err(match failing.as_slice() {
                [] => "it then fails, and names no test".to_owned(),
                files => format!("{} then fails to load", names_of(files)),
            });
        }

        // Nobody is blamed for what the copy itself makes fail.
        let mut counts_now = now.counts();
        let has_passed_in_copy = self.ask_record(proof, |record| Some(record.has_passed_in_copy));
        let is_uncounted = *now == Said::Unheard || (now.tally().is_some() && counts_now.is_none());
        if has_passed_in_copy != Some(true) || is_uncounted {
            let control = self.run_with(proof, proof, Code::Present, &[])?;
            failing = failures_beyond(&old.said, &control.said);
            let is_sound = control.has_passed || !failures_of(&control.said).is_empty();
            if !is_sound || !failing.iter().any(|failure| failure.is_test) {
                return Err(UNFAITHFUL.to_owned());
            }
            counts_now = counts_now.or(control.said.counts());
        }

        let runs_less = match (old.said.counts(), counts_now) {
            (Some(old), Some(now)) => now.ran < old.ran || now.skipped > old.skipped,
            _ => matches!(now, Said::Nothing | Said::CutOff),
        };
        if runs_less || changed.files.iter().any(|file| file.switches_off()) {
            Ok(Verdict::SwitchedOff(failing))
        } else {
            Ok(Verdict::Failed(failing))
        }
    }

    /// A test that only the copy leaves out has not passed.
    fn require_same_in_copy(&self, proof: &Check, now: &Said) -> Result<(), String> {
        let control = self.run_with(proof, proof, Code::Present, &[])?;
        let is_same = match now.counts() {
            Some(counts) => control.said.counts() == Some(counts),
            None => control.has_passed,
        };
        if is_same { Ok(()) } else { Err(UNFAITHFUL.to_owned()) }
    }
}

const UNFAITHFUL: &str = "it gives another result in a copy of the project";

pub(super) fn failures_of(said: &Said) -> &[FailedTest] {
    said.tally().map_or(&[], |tally| &tally.failures)
}

/// The failures in `one` of tests that do not fail in `other`.
pub(super) fn failures_beyond(one: &Said, other: &Said) -> Vec<FailedTest> {
    let mut failures = failures_of(one).to_vec();
    for known in failures_of(other) {
        if let Some(position) = failures.iter().position(|failure| failure.name == known.name) {
            failures.remove(position);
        }
    }
    failures
}
