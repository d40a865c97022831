//! Runs proofs, and turns their results into receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::time::Duration;

use super::has_passed;
use super::outputs::Written;
use super::receipts::{Receipt, Receipts, definition};
use crate::base::files::Lock;
use crate::base::problem::{Problem, Result};
use crate::base::process::RunFailure;
use crate::base::{clock, output, text};
use crate::checks::{Echo, Ending, OUT_OF_TIME, Obstacle, Outcome, Runner, Said};
use crate::patterns::secrets;
use crate::project::STATE_ROOT;
use crate::project::sessions::prepare_shared_folder;
use crate::settings::Check;
use crate::worktree::Worktree;
use crate::worktree::scope::{Scope, fingerprint};
use crate::worktree::snapshot::{Snapshot, Tracking};

const MOST_OUTPUTS: usize = 2_000;
const MOST_REWRITES_NAMED: usize = 50;

/// Which receipts for the current content spare a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Nothing,
    /// A failure is tried again, since its cause may lie outside the files.
    Passes,
    AnyResult,
}

/// Earns the receipts of one checkout.
pub struct Prover<'a> {
    runner: &'a Runner<'a>,
    worktree: &'a Worktree<'a>,
    echo: Echo,
    /// What kept a receipt from being saved. The caller reports it.
    pub problems: Vec<Problem>,
    /// The project's own files that a proof has changed, by the proof's name.
    rewritten: BTreeMap<String, BTreeSet<String>>,
}

/// A run that has ended, between two snapshots.
struct EndedRun<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    seconds: f64,
    /// Why it failed, if it did.
    failure: Option<&'a str>,
    said: &'a Said,
    obstacle: Option<&'a Obstacle>,
}

impl<'a> Prover<'a> {
    pub fn new(runner: &'a Runner<'a>) -> Self {
        Self {
            runner,
            worktree: &runner.worktree,
            echo: Echo::Off,
            problems: Vec::new(),
            rewritten: BTreeMap::new(),
        }
    }

    pub fn with_echo(self, echo: Echo) -> Self {
        Self { echo, ..self }
    }

    /// The outcomes keep the order of `proofs`, and are about the files as the last one leaves them.
    pub fn prove_all(&mut self, proofs: &[&Check], reuse: Reuse) -> Vec<Outcome> {
        let mut outcomes: Vec<_> = proofs.iter().map(|proof| self.prove(proof, reuse)).collect();
        // A formatter or a generator can change what an earlier proof has passed on.
        for (proof, outcome) in proofs.iter().zip(&mut outcomes) {
            if self.is_outdated(proof, outcome) {
                *outcome = self.prove_again(proof);
            }
        }
        for (proof, outcome) in proofs.iter().zip(&mut outcomes) {
            if self.is_outdated(proof, outcome) {
                *outcome =
                    Outcome::new(proof, Ending::Unsettled, "its files were changed afterwards");
            }
        }
        outcomes
    }

    /// What the user is told of each proof during which the project's own files have changed.
    pub fn rewrites(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (proof, files) in &self.rewritten {
            let files: Vec<_> = files.iter().collect();
            let files = text::some_of(&files, MOST_REWRITES_NAMED);
            lines.push(format!("{files} changed while {proof} ran"));
        }
        lines
    }

    /// Records a run that the agent made in its own shell, which began when the files were `before`.
    pub(super) fn credit(
        &mut self,
        proof: &Check,
        before: &Snapshot,
        seconds: f64,
        exit_code: i32,
        said: &Said,
    ) {
        // In any doubt about a run, there is no receipt.
        let Ok(after) = self.worktree.snapshot() else { return };
        let fault =
            said.fault().or_else(|| (exit_code != 0).then(|| format!("exit code {exit_code}")));
        let failure = fault.map(|fault| format!("{fault}, in the agent's shell"));
        self.record(
            proof,
            &EndedRun {
                before,
                after: &after,
                seconds,
                failure: failure.as_deref(),
                said,
                obstacle: None,
            },
            &Written::default(),
        );
    }

    /// Withdraws the pass on the content `files`, if it was earned before the time `until`.
    pub(super) fn withdraw_pass(&mut self, proof: &Check, files: &Snapshot, until: i64) {
        self.save(|receipts| receipts.of(proof).withdraw_pass(files, until));
    }

    fn is_outdated(&self, proof: &Check, outcome: &Outcome) -> bool {
        outcome.has_passed()
            && self.runner.commands_run() > 0
            && self.problems.is_empty()
            && !has_passed(self.worktree, proof)
    }

    fn prove(&mut self, proof: &Check, reuse: Reuse) -> Outcome {
        match self.wait_for_turn(proof, reuse) {
            ControlFlow::Break(outcome) => outcome,
            ControlFlow::Continue(_lock) => self.run(proof),
        }
    }

    /// The proof has just passed, and the others have run after it. What it writes now is what they have seen, so it
    /// does not void their passes. Otherwise two proofs that each write a log could never both be fresh.
    fn prove_again(&mut self, proof: &Check) -> Outcome {
        let _lock = match self.wait_for_turn(proof, Reuse::Passes) {
            ControlFlow::Break(outcome) => return outcome,
            ControlFlow::Continue(lock) => lock,
        };
        let before = self.worktree.snapshot();
        let outcome = self.run(proof);
        if let Ok(before) = before {
            let outputs = self.known_outputs(proof);
            let kept = keep_passes(self.worktree, &before, |name| outputs.contains(name));
            self.note_problem(kept);
        }
        outcome
    }

    /// Breaks with an outcome if the proof need not or cannot run. Otherwise it may run while the lock is held.
    fn wait_for_turn(&self, proof: &Check, reuse: Reuse) -> ControlFlow<Outcome, Option<Lock>> {
        if let Some(outcome) = self.earlier_outcome(proof, reuse) {
            return ControlFlow::Break(outcome);
        }
        let allowed =
            self.runner.may_run(&proof.command, proof.cwd.as_deref(), self.expected_time(proof));
        match allowed.and_then(|()| self.wait_for_other_runs(proof)) {
            Ok(lock) => match self.earlier_outcome(proof, reuse) {
                Some(outcome) => ControlFlow::Break(outcome),
                None => ControlFlow::Continue(lock),
            },
            Err(why) => {
                // The agent may have run it in its own shell, and seen it fail.
                let earlier = if reuse == Reuse::Passes {
                    self.earlier_outcome(proof, Reuse::AnyResult)
                } else {
                    None
                };
                ControlFlow::Break(earlier.unwrap_or_else(|| Outcome::without_result(proof, why)))
            }
        }
    }

    fn earlier_outcome(&self, proof: &Check, reuse: Reuse) -> Option<Outcome> {
        if reuse == Reuse::Nothing {
            return None;
        }
        let receipts = Receipts::in_force(self.worktree);
        let record = receipts.get(&definition(proof))?;
        let now = self.worktree.snapshot().ok()?;
        let receipt = record.receipt_for(&now)?;
        let outcome = match (receipt.passed, reuse) {
            (true, _) => Outcome::new(proof, Ending::Reused, ""),
            (false, Reuse::AnyResult) => {
                Outcome::new(proof, Ending::Failed, receipt.failure.as_ref()?)
            }
            (false, _) => return None,
        };
        Some(Outcome {
            seconds: receipt.seconds,
            said: receipt.said.clone(),
            obstacle: receipt.obstacle.clone(),
            ..outcome
        })
    }

    fn expected_time(&self, proof: &Check) -> Duration {
        let receipts = Receipts::load(self.worktree.project);
        match receipts.get(&definition(proof)) {
            Some(record) => record.expected_time(self.worktree.snapshot().ok().as_deref()),
            None => Duration::ZERO,
        }
    }

    fn known_outputs(&self, proof: &Check) -> BTreeSet<String> {
        match Receipts::load(self.worktree.project).get(&definition(proof)) {
            Some(record) => record.outputs.clone(),
            None => BTreeSet::new(),
        }
    }

    /// Another session may be running the same proof, and its receipt may serve us too. Where no lock can be made, as
    /// in a read-only sandbox, the proof runs without one.
    fn wait_for_other_runs(&self, proof: &Check) -> Result<Option<Lock>, RunFailure> {
        let Ok(folder) = prepare_shared_folder(&self.worktree.project.path(STATE_ROOT)) else {
            return Ok(None);
        };
        let path = folder.join(format!("{}.lock", definition(proof)));
        match Lock::if_free(&path) {
            Ok(Some(lock)) => Ok(Some(lock)),
            Ok(None) => {
                self.announce(proof, "waiting for a run that is under way");
                self.worktree.forget();
                Lock::acquire(&path, self.runner.time_left()).map(Some).map_err(|_| OUT_OF_TIME)
            }
            Err(_) => Ok(None),
        }
    }

    /// A pass during which somebody else may have changed a file is tried once more.
    fn run(&mut self, proof: &Check) -> Outcome {
        self.announce(proof, &secrets::redact(&proof.command, &mut BTreeSet::new()));
        let (outcome, written) = self.run_once(proof, &Written::default());
        if outcome.ending != Ending::Passed || written.doubtful.is_empty() {
            return outcome;
        }
        self.announce(
            proof,
            &format!("running again, as {} changed meanwhile", text::some_of(&written.doubtful, 3)),
        );
        let (outcome, written) = self.run_once(proof, &written);
        if outcome.ending != Ending::Passed || written.doubtful.is_empty() {
            return outcome;
        }
        let files = text::some_of(&written.doubtful, 3);
        let why = format!(
            "{files} changed while it ran (if it writes that, leave it out of its `paths`)"
        );
        Outcome::new(proof, Ending::Unsettled, why)
    }

    /// `previous` is what was written during the run just before this one.
    fn run_once(&mut self, proof: &Check, previous: &Written) -> (Outcome, Written) {
        let before = self.worktree.snapshot();
        let outcome = self.runner.check_with(proof, self.echo, proof.time_limit());
        if outcome.ending == Ending::NotRun(OUT_OF_TIME) {
            // Without the files, the note is about no content in particular.
            let on =
                before.map_or_else(|_| String::new(), |before| fingerprint(&proof.paths, &before));
            self.save(|receipts| receipts.of(proof).cut_short = Some((on, outcome.seconds.ceil())));
            return (outcome, Written::default());
        }
        let (before, after) = match before
            .and_then(|before| Ok((before, self.worktree.snapshot()?)))
        {
            Ok(snapshots) => snapshots,
            Err(problem) if outcome.has_passed() => {
                return (Outcome::new(proof, Ending::Unsettled, problem.cause), Written::default());
            }
            Err(_) => return (outcome, Written::default()),
        };
        let failure = (!outcome.has_passed()).then(|| outcome.full_detail());
        let run = EndedRun {
            before: &before,
            after: &after,
            seconds: outcome.seconds,
            failure,
            said: &outcome.said,
            obstacle: outcome.obstacle.as_ref(),
        };
        let written = self.record(proof, &run, previous);
        self.note_rewrites(proof, &run, &written);
        (outcome, written)
    }

    /// A formatter among the proofs may have changed the user's uncommitted work.
    fn note_rewrites(&mut self, proof: &Check, run: &EndedRun<'_>, written: &Written) {
        for change in run.after.changes_since(run.before) {
            let Some(before) = change.before else { continue };
            if before.tracking != Tracking::Untracked || written.doubtful.contains(&change.name) {
                self.rewritten.entry(proof.name.clone()).or_default().insert(change.name);
            }
        }
    }

    /// A pass gets no receipt if the result names doubtful files.
    fn record(&mut self, proof: &Check, run: &EndedRun<'_>, previous: &Written) -> Written {
        let scope = Scope::of(&proof.paths, run.before);
        let written =
            Written::between(run.before, run.after, &scope, &self.known_outputs(proof), previous);
        self.save(|receipts| {
            let record = receipts.of(proof);
            record.cut_short = None;
            let room = MOST_OUTPUTS.saturating_sub(record.outputs.len());
            record.outputs.extend(written.outputs.iter().take(room).cloned());
            let receipt = Receipt {
                fingerprint: fingerprint(&proof.paths, run.after),
                passed: run.failure.is_none(),
                ended_at: clock::micros_now(),
                seconds: run.seconds,
                failure: run.failure.map(str::to_owned),
                said: run.said.clone(),
                obstacle: run.obstacle.cloned(),
            };
            if !receipt.passed {
                record.add(Receipt {
                    fingerprint: fingerprint(&proof.paths, run.before),
                    ..receipt.clone()
                });
            }
            if written.doubtful.is_empty() {
                record.add(receipt);
            }
        });
        written
    }

    fn save(&mut self, change: impl FnOnce(&mut Receipts)) {
        self.note_problem(Receipts::change(self.worktree.project, change));
    }

    fn note_problem(&mut self, saved: Result<()>) {
        if let Err(problem) = saved
            && !self.problems.contains(&problem)
        {
            self.problems.push(problem);
        }
    }

    fn announce(&self, proof: &Check, what: &str) {
        if self.echo.is_shown() {
            output::remark(text::printable(&format!("{}: {what}", proof.name)));
        }
    }
}

/// Does `write`, and lets no pass go stale through what that does to the file `name`.
pub fn keeping_passes<T>(worktree: &Worktree<'_>, name: &str, write: impl FnOnce() -> T) -> T {
    let before = Receipts::exist(worktree.project).then(|| worktree.snapshot());
    let result = write();
    if let Some(Ok(before)) = before {
        worktree.forget();
        // If this fails, the proofs only run once more.
        let _ = keep_passes(worktree, &before, |changed| changed == name);
    }
    result
}

/// Lets the passes on `before` hold for the present files, if only harmless ones have changed.
fn keep_passes(
    worktree: &Worktree<'_>,
    before: &Snapshot,
    is_harmless: impl Fn(&str) -> bool,
) -> Result<()> {
    let Ok(after) = worktree.snapshot() else { return Ok(()) };
    if !after.changes_since(before).iter().all(|change| is_harmless(&change.name)) {
        return Ok(());
    }
    Receipts::change(worktree.project, |receipts| receipts.carry_over(before, &after))
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::base::environment::Environment;
    use crate::project::Project;
    use crate::settings::CheckKind;

    #[test]
    fn a_proof_that_outlasts_the_hook_is_started_only_once() {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::default().with("PATH", "/usr/bin:/bin");
        let project = Project::at(folder.path());
        let proof = Check { command: "sleep 600".into(), ..Check::of_kind(CheckKind::Proof) };
        for commands_run in [1, 0] {
            let runner =
                Runner::new(&environment, &project).until(Instant::now() + Duration::from_secs(1));
            let outcomes = Prover::new(&runner).prove_all(&[&proof], Reuse::Passes);
            assert_eq!(outcomes[0].ending, Ending::NotRun(OUT_OF_TIME));
            assert_eq!(runner.commands_run(), commands_run);
        }
    }

    #[test]
    fn a_hang_that_was_fixed_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::default().with("PATH", "/usr/bin:/bin");
        let project = Project::at(folder.path());
        let proof = Check { command: ". ./suite".into(), ..Check::of_kind(CheckKind::Proof) };
        for (suite, passes) in [("true", true), ("sleep 600", false), (": fixed", true)] {
            std::fs::write(folder.path().join("suite"), suite).unwrap();
            let runner =
                Runner::new(&environment, &project).until(Instant::now() + Duration::from_secs(3));
            let outcomes = Prover::new(&runner).prove_all(&[&proof], Reuse::Passes);
            assert_eq!(outcomes[0].has_passed(), passes, "{suite}");
        }
    }
}
