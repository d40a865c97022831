//! Whose failure is it? What failed before in the same way is nobody's. In any doubt, it is the work's own.

use std::fmt;

use super::changed_judges::Sides;
use super::copy_runs::{Code, part_of};

use super::{Comparer, StartKind};
use crate::base::text::is_among;
use crate::base::{lists, names};
use crate::checks::python::Call;
use crate::checks::{self, FailedTest, Missing, Said, Tally, names_of};
use crate::proofs::judges::Rest;
use crate::proofs::receipts::{CopyResult, Receipt};
use crate::settings::Check;
use crate::worktree::scope::fingerprint;

/// A copy keeps the dependencies that are installed now. Cargo and Go fetch those that the copy's own files name.
const LOCK_FILES: &str = "package-lock.json pnpm-lock.yaml yarn.lock bun.lock uv.lock poetry.lock pdm.lock \
                          Pipfile.lock requirements.txt Gemfile.lock composer.lock";

/// With these flags Mocha, Go and unittest stop at a failure, and do not say so.
const SILENT_STOPS: &str = "--bail -b -failfast --failfast -f";

#[derive(Debug, Default)]
pub struct OldFailures {
    /// Both are empty for a failure that is not one of tests, such as a linter's.
    pub old: Vec<FailedTest>,
    pub new: Vec<FailedTest>,
    pub behind: Behind,
}

/// The tests and steps that come after an old failure.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Behind {
    /// There are none, or they have been run and compared.
    #[default]
    Known,
    /// They fail by themselves too, as they did before, in a way that cannot be compared.
    Failing,
    Untried,
}

impl OldFailures {
    pub fn explain_all(&self) -> bool {
        self.new.is_empty()
    }
}

impl fmt::Display for OldFailures {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.old.is_empty() {
            formatter.write_str("already failing in the same way")?;
        } else {
            write!(formatter, "already failing: {}", names_of(&self.old))?;
        }
        formatter.write_str(match self.behind {
            Behind::Known => "",
            Behind::Failing => " (and so is the step behind it, which may hide more)",
            Behind::Untried => " (so the rest may not have run)",
        })
    }
}

impl Comparer<'_> {
    /// `now` is from a run on the present files that failed. `None` if nothing of it is surely old.
    pub(super) fn old_failures(&self, proof: &Check, now: &Said) -> Option<OldFailures> {
        if !self.start.is_exact || self.has_other_dependencies() {
            return None;
        }
        let sides = Sides::of(self, &self.start.diff);
        let judges = sides.judges_of(proof, now);
        let mut sorted = match now {
            _ if self.has_passed_since_start(proof) => return None,
            Said::Tests(tally) if now.names_all_failures() => self.old_among_tests(proof, tally)?,
            Said::Tests(_) if now.has_no_test() => {
                self.said_at_start(proof)?.has_no_test().then(OldFailures::default)?
            }
            // A test runner that we cannot read may have stopped at the old failure, or changed only a number.
            Said::Complaints(lines) if !judges.runs_tests() => {
                are_old_complaints(lines, &self.said_at_start(proof)?).then(OldFailures::default)?
            }
            _ => return None,
        };
        if sorted.explain_all() && judges.has_later_steps() {
            let tried = judges.rest().and_then(|rest| self.try_rest(proof, rest, &mut sorted));
            if tried.is_none() {
                sorted.behind = Behind::Untried;
            }
        }
        if judges.bails() {
            sorted.behind = Behind::Untried;
        }
        Some(sorted)
    }

    /// Whether the work's changes to files have no part in what the proof lacks.
    pub(super) fn is_old_obstacle(&self, proof: &Check, missing: &Missing) -> bool {
        if self.runs_since_start(proof).iter().any(Receipt::has_started) {
            return false;
        }
        let call = Call::of(&proof.command);
        let named = call.module().map_or(call.program, |(module, _)| module);
        match missing {
            // The config itself names it, and it is no file of the project's.
            Missing::Program(name) | Missing::PythonPackage(name)
                if (name == named || Some(name.as_str()) == call.manager)
                    && !self
                        .start
                        .diff
                        .names()
                        .any(|changed| changed.contains(names::file(name))) =>
            {
                true
            }
            Missing::Folder => {
                let folder = self.runner.folder(proof.cwd.as_deref());
                let project = self.worktree().project;
                !self.start.diff.names().any(|name| project.path(name).starts_with(&folder))
            }
            _ => matches!(
                self.result_without(proof, proof, &self.start.diff),
                Ok(CopyResult::CannotStart(before)) if before.missing == *missing
            ),
        }
    }

    /// Runs the steps that the old failure has kept from running. `None` if that cannot be done.
    fn try_rest(&self, proof: &Check, rest: &Rest, sorted: &mut OldFailures) -> Option<()> {
        let run = part_of(proof, &rest.folder, &rest.command);
        let now = self.run_with(proof, &run, Code::Present, &[]).ok()?;
        if now.has_passed {
            return Some(());
        }
        let before = self.run_without(proof, &run, &self.start.diff).ok()?;
        let whole_step = FailedTest {
            name: format!("`{}`", checks::presentable(&rest.command)),
            ..FailedTest::default()
        };
        let mut is_compared = rest.is_one_step;
        match &now.said {
            Said::Tests(tally) if now.said.names_all_failures() => {
                is_compared &= !tally.has_stopped_early;
                sorted.new = sort(tally, before.said.failures())
                    .map_or_else(|| tally.failures.clone(), |sorted| sorted.new);
            }
            Said::Complaints(lines) if are_old_complaints(lines, &before.said) => {}
            Said::Nothing if !before.has_passed => is_compared = false,
            _ => sorted.new = vec![whole_step],
        }
        if !is_compared && sorted.behind == Behind::Known {
            sorted.behind = Behind::Failing;
        }
        Some(())
    }

    fn runs_since_start(&self, proof: &Check) -> Vec<Receipt> {
        let runs = self.ask_record(proof, |record| {
            let since = record.runs().into_iter().filter(|run| run.ended_at >= self.start.time);
            Some(since.cloned().collect())
        });
        runs.filter(|_| self.start.kind == StartKind::Session).unwrap_or_default()
    }

    fn has_passed_since_start(&self, proof: &Check) -> bool {
        self.runs_since_start(proof).iter().any(|run| run.passed)
    }

    fn has_other_dependencies(&self) -> bool {
        self.start.kind == StartKind::Branch
            && self.start.diff.names().any(|name| is_among(names::file(name), LOCK_FILES))
    }

    fn old_among_tests(&self, proof: &Check, now: &Tally) -> Option<OldFailures> {
        let mut before = self.said_at_start(proof)?.failures().to_vec();
        // What was mended meanwhile is no longer old.
        for Receipt { said, .. } in self.runs_since_start(proof) {
            if said.names_all_failures()
                && said.tally().is_some_and(|tally| !tally.has_stopped_early)
            {
                before.retain(|old| said.failures().iter().any(|still| still.name == old.name));
            }
        }
        let sorted = sort(now, &before)?;
        if !(sorted.explain_all() && can_go_on(proof, now)) {
            return Some(sorted);
        }
        // The copy's run goes on past the old failure, and so shows any new one behind it.
        let whole = self.run_with(proof, proof, Code::Present, &[]).ok()?.said;
        sort(whole.tally().filter(|_| whole.names_all_failures())?, &before)
    }

    /// `None` if it passed, or if that is not known.
    fn said_at_start(&self, proof: &Check) -> Option<Said> {
        let start = self.files_without(&self.start.diff).ok()?;
        // For the very same files, the receipt is that of the failure in question.
        let has_changed = fingerprint(&proof.paths, &start)
            != fingerprint(&proof.paths, &*self.files_now().ok()?);
        let receipt = self.ask_record(proof, |record| record.receipt_for(&start).cloned());
        match receipt.filter(|_| has_changed) {
            Some(receipt) if receipt.passed => return None,
            Some(receipt) if tells_all(proof, &receipt.said) => return Some(receipt.said),
            _ => {}
        }
        self.run_without(proof, proof, &self.start.diff)
            .ok()
            .filter(|ran| !ran.has_passed)
            .map(|ran| ran.said)
    }
}

fn are_old_complaints(lines: &[String], before: &Said) -> bool {
    let Said::Complaints(old_lines) = before else { return false };
    lists::missing(lines, old_lines).is_empty()
}

/// Whether the run may have stopped early, and another one need not.
fn can_go_on(proof: &Check, tally: &Tally) -> bool {
    let has_flag = proof.command.split(' ').any(|word| is_among(word, SILENT_STOPS));
    (tally.has_stopped_early || has_flag) && checks::past_failures(&proof.command).is_some()
}

fn tells_all(proof: &Check, said: &Said) -> bool {
    match said {
        Said::Tests(tally) => !can_go_on(proof, tally),
        Said::Complaints(_) => true,
        Said::Unheard | Said::Nothing | Said::CutOff => false,
    }
}

/// `None` if no failure is old.
fn sort(now: &Tally, before: &[FailedTest]) -> Option<OldFailures> {
    let pairing = lists::pair(&now.failures, before, |failure, old| {
        failure == old && !failure.cause.is_empty()
    });
    if pairing.paired.is_empty() {
        return None;
    }
    Some(OldFailures {
        old: pairing.paired.into_iter().cloned().collect(),
        new: pairing.unpaired.into_iter().cloned().collect(),
        behind: if now.has_stopped_early { Behind::Untried } else { Behind::Known },
    })
}
