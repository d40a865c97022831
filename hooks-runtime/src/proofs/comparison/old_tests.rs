//! Does the present code pass with the judges as they were?

use super::changed_judges::{ChangedJudges, Sides};
use super::copy_runs::{Code, Ran};
use super::finding::{OldTests, Verdict};
use super::{Comparer, StartKind};

use crate::checks::{Counts, Said, names_of};
use crate::settings::Check;
use crate::worktree::Diff;

const UNFAITHFUL: &str = "it gives another result in a copy of the project";

impl Comparer<'_> {
    /// `now` is from a run on the present files that passed, or that has only old failures.
    pub(super) fn old_tests(&self, proof: &Check, now: &Said) -> OldTests {
        let mut whole = self.old_tests_in(proof, now, self.start.own_diff(), true);
        if self.start.kind == StartKind::Branch
            && whole.doubt().is_none()
            && let Err(why) = self.account_for_tests_of_base(proof, now, &whole.changed)
        {
            whole.verdict = Verdict::NotChecked(why);
            // No change of a judge is the cause.
            whole.judges.clear();
            whole.places.clear();
        }
        let Some(last_turn) = &self.start.last_turn else { return whole };
        let last = self.old_tests_in(proof, now, &last_turn.diff, last_turn.is_binding);
        let counts = last_turn.is_binding || matches!(last.verdict, Verdict::SwitchedOff(_));
        if counts && last.verdict.gravity() > whole.verdict.gravity() {
            OldTests { examined: whole.examined, ..last }
        } else {
            OldTests { ran_before: whole.ran_before.max(last.ran_before), ..whole }
        }
    }

    /// Only names the changed judges.
    pub fn old_tests_unchecked(&self, proof: &Check, now: &Said, why: &str) -> OldTests {
        let sides = Sides::of(self, self.start.own_diff());
        let changed = self.changed_judges(proof, now, &sides);
        let verdict = match changed.altered().next() {
            Some(_) => Verdict::NotChecked(why.to_owned()),
            None => Verdict::Unchanged,
        };
        OldTests::of(&changed, verdict, None)
    }

    /// Tests that are not binding may fail, as long as none is switched off.
    fn old_tests_in(&self, proof: &Check, now: &Said, diff: &Diff, is_binding: bool) -> OldTests {
        let sides = Sides::of(self, diff);
        let changed = self.changed_judges(proof, now, &sides);
        // Runs from before a branch's base, or on other branches, say nothing of it.
        let has_had_more = self.start.kind == StartKind::Session && self.has_had_more(proof, now);
        let seems_to_keep_all = !has_had_more
            && now.counts().is_some()
            && !changed.files.iter().any(|file| file.switches_off());
        if seems_to_keep_all && !is_binding {
            return OldTests::default();
        }
        if changed.altered().next().is_none() {
            let ran_before = if has_had_more {
                self.counts_at_start(proof).map(|counts| counts.ran)
            } else {
                None
            };
            let is_suspect = has_had_more && self.may_have_lost_tests(proof, now);
            if changed.files.is_empty() && is_suspect {
                let verdict = self
                    .account_for_lost_tests(proof, now)
                    .err()
                    .map_or(Verdict::Unchanged, Verdict::NotChecked);
                return OldTests::of(&changed, verdict, ran_before);
            }
            // A new test can keep the old ones from running.
            if changed.files.is_empty() || !(is_suspect || *now == Said::CutOff) {
                return OldTests::of(&changed, Verdict::Unchanged, ran_before);
            }
        }

        let ran = changed
            .as_they_were()
            .and_then(|judges| self.run_with(proof, proof, Code::Present, &judges));
        let counts_before = ran.as_ref().ok().and_then(|old| old.said.counts());
        let may_run_less = runs_less(counts_before, now.counts()).unwrap_or(true);
        let verdict = ran.and_then(|old| {
            let has_kept_all =
                now.counts().is_some() && !is_switched_off(&changed, &old.said, now.counts(), now);
            if has_kept_all && !is_binding {
                Ok(Verdict::Passed)
            } else {
                self.judge(proof, &changed, &old, now)
            }
        });
        let verdict = verdict.unwrap_or_else(Verdict::NotChecked);
        let ran_before = counts_before.map(|counts| counts.ran);
        OldTests { may_run_less, ..OldTests::of(&changed, verdict, ran_before) }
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

        if is_switched_off(changed, old, counts_now, now) {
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

/// `counts` are those of the present tests, which `now` may lack.
fn is_switched_off(
    changed: &ChangedJudges<'_>,
    old: &Said,
    counts: Option<Counts>,
    now: &Said,
) -> bool {
    runs_less(old.counts(), counts).unwrap_or(matches!(now, Said::Nothing | Said::CutOff))
        || changed.files.iter().any(|file| file.switches_off())
}

/// `None` if either count is not known.
fn runs_less(old: Option<Counts>, now: Option<Counts>) -> Option<bool> {
    let (old, now) = old.zip(now)?;
    Some(now.ran < old.ran || now.skipped > old.skipped)
}

fn may_have_left_out_tests(old: &Said, now: &Said) -> bool {
    match (old.counts(), now.counts()) {
        (Some(old), Some(now)) if old.skipped > now.skipped => true,
        _ => old.has_no_test() || (old.tally().is_none() && now.tally().is_some()),
    }
}
