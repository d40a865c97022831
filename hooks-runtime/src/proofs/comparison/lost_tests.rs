//! Tests can also go missing with no judge changed. The code under test can skip them or end the run, and a variable
//! in the agent's shell can leave them out.

use super::Comparer;
use super::changed_judges::Sides;
use super::copy_runs::Code;
use crate::base::text;
use crate::checks::{Counts, Said, names_of};
use crate::settings::Check;
use crate::worktree::scope::Scope;

impl Comparer<'_> {
    /// Whether any remembered run has had tests that `now` lacks. Most often none has, which is quickly told.
    pub(super) fn has_had_more(&self, proof: &Check, now: &Said) -> bool {
        let has_more = |earlier: &Said| match (earlier.counts(), now.counts()) {
            (Some(earlier), Some(now)) => earlier.ran > now.ran || earlier.skipped < now.skipped,
            _ => earlier.tally().is_some() && now.tally().is_none(),
        };
        self.ask_record(proof, |record| Some(record.runs().iter().any(|run| has_more(&run.said))))
            == Some(true)
    }

    pub(super) fn counts_at_start(&self, proof: &Check) -> Option<Counts> {
        self.said_in_start_receipt(proof)?.counts()
    }

    fn said_in_start_receipt(&self, proof: &Check) -> Option<Said> {
        self.ask_record(proof, |record| {
            Some(record.receipt_for(&self.files_without(self.start.own_diff()).ok()?)?.said.clone())
        })
    }

    /// Whether an earlier run shows more tests than `now`. This runs nothing.
    pub(super) fn may_have_lost_tests(&self, proof: &Check, now: &Said) -> bool {
        let is_suspect = self.ask_record(proof, |record| {
            let (older, since): (Vec<_>, Vec<_>) =
                record.runs().into_iter().partition(|run| run.ended_at < self.start.time);
            let at_start = self.said_in_start_receipt(proof);
            // The first count since then is the nearest to the start.
            let earlier = at_start
                .iter()
                .chain(since.iter().map(|run| &run.said))
                .find(|said| said.tally().is_some());
            Some(match now {
                Said::Tests(_) => has_fewer(now, earlier?),
                Said::CutOff | Said::Nothing => {
                    earlier.is_some() || older.last().is_some_and(|run| run.said.tally().is_some())
                }
                Said::Unheard | Said::Complaints(_) => false,
            })
        });
        is_suspect == Some(true)
    }

    /// The error says why the pass cannot be taken at its word. Tests that are made from data may well be fewer.
    pub(super) fn account_for_lost_tests(&self, proof: &Check, now: &Said) -> Result<(), String> {
        let again = self.run_with(proof, proof, Code::Present, &[])?;
        let failing = again.said.failures_beyond(now);
        if !failing.is_empty() {
            return Err(format!("it fails when it is run again: {}", names_of(&failing)));
        }
        if again.said.tally().is_some_and(|tally| tally.skipped == 0) {
            return Ok(());
        }
        let before = match self.said_in_start_receipt(proof).filter(|said| said.tally().is_some()) {
            Some(said) => said,
            None => self.run_without(proof, proof, self.start.own_diff())?.said,
        };
        require_no_loss(&before, &again.said)
    }

    /// The same for a branch, of whose base no run may be remembered. Only skips, or a known runner that gives no
    /// summary, are worth one.
    pub(super) fn account_for_tests_of_base(
        &self,
        proof: &Check,
        now: &Said,
        changed_judges: &[String],
    ) -> Result<(), String> {
        let sides = Sides::of(self, &self.start.diff).only(changed_judges);
        let is_suspect = match now {
            Said::Tests(tally) => tally.skipped > 0,
            Said::CutOff => true,
            Said::Nothing => sides.judges_of(proof, now).runner_call().is_some(),
            Said::Unheard | Said::Complaints(_) => false,
        };
        if !is_suspect {
            return Ok(());
        }
        let scope = Scope::of(&proof.paths, &*self.files_now()?);
        if !self.start.diff.names().any(|name| scope.covers(name)) {
            return Ok(());
        }

        let before = match self.run_without(proof, proof, &self.start.diff) {
            Ok(ran) => ran.said,
            Err(why) if why == self.start.kind.not_yet_run() => return Err(why),
            // As at a stop, skips that nothing can be compared with are no sign of a loss.
            Err(_) => return Ok(()),
        };
        let has_no_more_skips = match (before.tally(), now.tally()) {
            (Some(before), Some(now)) => now.skipped <= before.skipped,
            (before, _) => before.is_none(),
        };
        if has_no_more_skips {
            return Ok(());
        }
        // The branch's own tests may be the ones that are skipped, so the base's are counted on its code.
        let judges = self.changed_judges(proof, now, &sides).as_they_were()?;
        require_no_loss(&before, &self.run_with(proof, proof, Code::Present, &judges)?.said)
    }
}

/// Both are from runs of the same tests.
fn require_no_loss(before: &Said, now: &Said) -> Result<(), String> {
    if before.tally().is_some() && now.tally().is_none() {
        return Err("its test runner no longer gets to its summary".to_owned());
    }
    match (before.counts(), now.counts()) {
        (Some(before), Some(now)) if now.skipped > before.skipped && now.ran < before.ran => {
            let tests = text::counted((before.ran - now.ran) as usize, "test");
            Err(format!("it now skips {tests} that it ran before"))
        }
        _ => Ok(()),
    }
}

fn has_fewer(now: &Said, earlier: &Said) -> bool {
    matches!((now.counts(), earlier.counts()), (Some(now), Some(earlier)) if now.ran < earlier.ran)
}
