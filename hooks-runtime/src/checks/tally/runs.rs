//! Sums the runs of one lane, and decides whether the sum can be believed.

use super::{FailedTest, MAX_FAILURES, Reading, Tally};

#[derive(Debug, Default)]
pub struct Runs {
    sum: Tally,
    count: u64,
    is_in_doubt: bool,
    /// One summary did not fit what came before it.
    has_misfit: bool,
    /// The failed run may have been tried again, or have been a test's own, and then the command has passed.
    has_pass_after_failure: bool,
    are_failures_confirmed: bool,
}

impl Runs {
    pub fn add(&mut self, run: Tally) {
        self.has_pass_after_failure |= self.sum.failed > 0 && run.failed == 0;
        self.count += 1;
        self.sum.add(run);
    }

    /// Adds a run whose summary a test may have printed. Then the true one follows, so it is believed only if alone.
    pub fn add_misfit(&mut self, run: Tally) {
        self.has_misfit = true;
        self.add(run);
    }

    /// Names a failure that a summary counts, before or after it.
    pub fn name(&mut self, failure: FailedTest) {
        if self.sum.failures.len() < MAX_FAILURES {
            self.sum.failures.push(failure);
        }
    }

    /// Counts failures that a summary leaves out.
    pub fn add_failed(&mut self, count: u64) {
        self.sum.failed += count;
    }

    pub fn stop_early(&mut self) {
        self.sum.has_stopped_early = true;
    }

    /// Something has said that the command fails, whatever passes beside its failures.
    pub fn confirm_failures(&mut self) {
        self.are_failures_confirmed = true;
    }

    /// Like [`Self::confirm_failures`], for the runs until now.
    pub fn confirm_failures_so_far(&mut self) {
        self.has_pass_after_failure = false;
    }

    pub fn doubt(&mut self) {
        self.is_in_doubt = true;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn finish(self) -> Reading {
        let is_in_doubt = self.is_in_doubt
            || (self.has_misfit && self.count > 1)
            || (self.has_pass_after_failure && !self.are_failures_confirmed)
            || self.sum.failures.len() as u64 > self.sum.failed;
        if is_in_doubt {
            Reading::CutOff
        } else if self.count == 0 {
            Reading::Unknown
        } else {
            Reading::Counted(self.sum)
        }
    }
}
