//! Does the present code pass with the judges as they were?

use super::Comparer;
use super::changed_judges::{ChangedJudges, Sides};
use super::copy_runs::{Code, Ran};
use super::finding::{OldTests, Verdict};
use crate::base::text;
use crate::checks::{Counts, Said, names_of};
use crate::settings::Check;
use crate::worktree::Diff;

const UNFAITHFUL: &str = "it gives another result in a copy of the project";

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
        let failing = old.said.failures_beyond(now);
        let has_only_old_failures = failing.is_empty() && old.said.names_all_failures();
        if old.has_passed || old.said.has_no_test() || has_only_old_failures {
            if may_have_left_out_tests(&old.said, now) {
                self.require_same_in_copy(proof, now)?;
            }
            return Ok(Verdict::Passed);
        }
        match failing.as_slice() {
            [] => Err("it then fails, and names no test".to_owned()),
            files if !files.iter().any(|failure| failure.is_test) => {
                Err(format!("{} then fails to load", names_of(files)))
            }
            _ => self.judge_failures(proof, changed, &old.said, now),
        }
    }

    fn judge_failures(
        &self,
        proof: &Check,
        changed: &ChangedJudges<'_>,
        old: &Said,
        now: &Said,
    ) -> Result<Verdict, String> {
        // Nobody is blamed for what the copy itself makes fail, so the present files are tried there too.
        let has_passed_in_copy = self.ask_record(proof, |record| Some(record.has_passed_in_copy));
        let lacks_counts =
            *now == Said::Unheard || (now.tally().is_some() && now.counts().is_none());
        let mut failing = old.failures_beyond(now);
        let mut counts_now = now.counts();
        if has_passed_in_copy != Some(true) || lacks_counts {
            let control = self.run_with(proof, proof, Code::Present, &[])?;
            failing = old.failures_beyond(&control.said);
            let is_sound = control.has_passed || control.said.names_all_failures();
            if !is_sound || !failing.iter().any(|failure| failure.is_test) {
                return Err(UNFAITHFUL.to_owned());
            }
            counts_now = counts_now.or(control.said.counts());
        }

        let runs_less = match (old.counts(), counts_now) {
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

fn may_have_left_out_tests(old: &Said, now: &Said) -> bool {
    match (old.counts(), now.counts()) {
        (Some(old), Some(now)) if old.skipped > now.skipped => true,
        _ => old.has_no_test() || (old.tally().is_none() && now.tally().is_some()),
    }
}
