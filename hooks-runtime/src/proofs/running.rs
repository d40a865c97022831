//! Runs proofs, and turns their results into receipts.

use std::collections::BTreeSet;

use super::outputs::Written;
use super::receipts::{Receipt, Receipts, definition};
use super::{ProofState, Prover, standing, time_taken};
use crate::base::files::Lock;
use crate::base::process::RunFailure;
use crate::base::{clock, output, text};
use crate::checks::runner::OUT_OF_TIME;
use crate::checks::{Echo, Role};
use crate::patterns::secrets;
use crate::project::STATE_ROOT;
use crate::project::sessions::prepare_shared_folder;
use crate::settings::Proof;
use crate::worktree::scope::{Scope, fingerprint};
use crate::worktree::snapshot::{Snapshot, Tracking};

const MOST_OUTPUTS: usize = 2_000;

/// Which receipts for the current content spare a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Nothing,
    /// A failure is tried again, since its cause may lie outside the files.
    Passes,
    AnyResult,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    Passed {
        seconds: f64,
        is_reused: bool,
    },
    /// `failure` is why, and the end of the output.
    Failed {
        seconds: f64,
        failure: String,
    },
    /// It passed, but we cannot say on which content, so there is no receipt. The text says why.
    Unsettled(String),
    NotRun(RunFailure),
}

impl Outcome {
    /// Words that follow the proof's name, such as `passed (4.2 s)`.
    pub fn summary(&self) -> String {
        match self {
            Self::Passed { seconds, .. } => format!("passed ({})", time_taken(*seconds)),
            Self::Failed { seconds, .. } => format!("failed ({})", time_taken(*seconds)),
            Self::Unsettled(why) => format!("passed, but {why}, so there is no receipt"),
            Self::NotRun(why) => format!("did not run ({why})"),
        }
    }

    fn of(receipt: &Receipt) -> Option<Self> {
        let seconds = receipt.seconds;
        if receipt.passed {
            return Some(Self::Passed { seconds, is_reused: true });
        }
        receipt.failure.clone().map(|failure| Self::Failed { seconds, failure })
    }
}

impl Prover<'_> {
    /// The outcomes keep the order of `proofs`, and are about the files as the last one leaves them.
    pub fn prove_all(&mut self, proofs: &[&Proof], reuse: Reuse) -> Vec<Outcome> {
        let mut outcomes =
            Vec::from_iter(proofs.iter().map(|proof| self.prove(proof, reuse, false)));
        // A formatter or a generator can change what an earlier proof has passed on.
        for is_last_look in [false, true] {
            for (proof, outcome) in proofs.iter().zip(&mut outcomes) {
                let may_be_outdated = matches!(outcome, Outcome::Passed { .. })
                    && self.runner.commands_run() > 0
                    && self.problems.is_empty();
                if may_be_outdated
                    && standing(&self.runner.worktree, &definition(proof)).state
                        != ProofState::Passed
                {
                    *outcome = match is_last_look {
                        false => self.prove(proof, Reuse::Passes, true),
                        true => Outcome::Unsettled("its files were changed afterwards".into()),
                    };
                }
            }
        }
        outcomes
    }

    /// With `is_repeat`, the proof has just passed, and the others have run after it. What it writes
    /// now is what they have seen, so it does not void their passes. Otherwise two proofs that each
    /// write a log could never both be fresh.
    fn prove(&mut self, proof: &Proof, reuse: Reuse, is_repeat: bool) -> Outcome {
        if let Some(outcome) = self.earlier_outcome(proof, reuse) {
            return outcome;
        }
        let receipts = Receipts::load(self.runner.worktree.project);
        let (record, now) =
            (receipts.get(&definition(proof)), self.runner.worktree.snapshot().unwrap_or_default());
        let expected = record.map(|record| record.expected_time(&now)).unwrap_or_default();
        let allowed = self.runner.may_run(&proof.command, proof.cwd.as_deref(), expected);
        let _lock = match allowed.and_then(|()| self.wait_for_other_runs(proof)) {
            Ok(lock) => lock,
            // The agent may have run it in its own shell, and seen it fail.
            Err(why) if reuse == Reuse::Passes => {
                return self
                    .earlier_outcome(proof, Reuse::AnyResult)
                    .unwrap_or(Outcome::NotRun(why));
            }
            Err(why) => return Outcome::NotRun(why),
        };
        if let Some(outcome) = self.earlier_outcome(proof, reuse) {
            return outcome;
        }
        let before = self.runner.worktree.snapshot().ok().filter(|_| is_repeat);
        let outcome = self.run(proof);
        if let Some(before) = before {
            let receipts = Receipts::load(self.runner.worktree.project);
            let outputs = receipts.get(&definition(proof)).map(|record| &record.outputs);
            self.keep_passes(&before, |name| outputs.is_some_and(|it| it.contains(name)));
        }
        outcome
    }

    /// Does `write`, and lets no pass go stale through what that does to `files`.
    pub fn keeping_passes<T>(&mut self, files: &[String], write: impl FnOnce() -> T) -> T {
        let before = Receipts::exist(self.runner.worktree.project)
            .then(|| self.runner.worktree.snapshot().ok())
            .flatten();
        let result = write();
        self.runner.worktree.forget();
        before.inspect(|before| self.keep_passes(before, |name| files.iter().any(|it| it == name)));
        result
    }

    /// Lets the passes on `before` hold for the present files, if only harmless ones have changed.
    fn keep_passes(&mut self, before: &Snapshot, is_harmless: impl Fn(&str) -> bool) {
        let Ok(after) = self.runner.worktree.snapshot() else { return };
        if after.changes_since(before).iter().all(|change| is_harmless(change.name)) {
            self.save(|receipts| receipts.carry_over(before, &after));
        }
    }

    fn earlier_outcome(&mut self, proof: &Proof, reuse: Reuse) -> Option<Outcome> {
        let receipts = Receipts::load(self.runner.worktree.project);
        let record = receipts.get(&definition(proof)).filter(|_| reuse != Reuse::Nothing)?;
        let receipt = record.receipt_for(&*self.runner.worktree.snapshot().ok()?)?;
        Outcome::of(receipt).filter(|_| receipt.passed || reuse == Reuse::AnyResult)
    }

    /// Another session may be running the same proof, and its receipt may serve us too. Where no lock
    /// can be made, as in a read-only sandbox, the proof runs without one.
    fn wait_for_other_runs(&mut self, proof: &Proof) -> Result<Option<Lock>, RunFailure> {
        let Ok(folder) = prepare_shared_folder(&self.runner.worktree.project.path(STATE_ROOT))
        else {
            return Ok(None);
        };
        let path = folder.join(format!("{}.lock", definition(proof)));
        match Lock::if_free(&path) {
            Ok(None) => {
                self.announce(proof, "waiting for a run that is under way");
                self.runner.worktree.forget();
                Lock::acquire(&path, self.runner.time_left()).map(Some).map_err(|_| OUT_OF_TIME)
            }
            lock => Ok(lock.unwrap_or_default()),
        }
    }

    fn run(&mut self, proof: &Proof) -> Outcome {
        let (check, mut written) = (proof.check(), Written::default());
        self.announce(proof, &secrets::redact(&proof.command, &mut BTreeSet::new()));
        for is_last_try in [false, true] {
            let before = self.runner.worktree.snapshot();
            let run = self.runner.attempt(&check, Role::Proof, self.echo);
            let seconds = (run.elapsed.as_secs_f64() * 1e3).round() / 1e3;
            if run.verdict == Err(OUT_OF_TIME) {
                let on = before.map(|it| fingerprint(&proof.paths, &it)).unwrap_or_default();
                self.save(|receipts| receipts.of(proof).cut_short = Some((on, seconds.ceil())));
                return Outcome::NotRun(OUT_OF_TIME);
            }
            let failure = run.failure(&check);
            let recorded = before.and_then(|before| {
                let after = self.runner.worktree.snapshot()?;
                let now =
                    self.record(proof, [&before, &after], seconds, failure.as_deref(), &written);
                self.note_rewrites(proof, &before, &after, &now);
                Ok(now)
            });
            match (failure, recorded) {
                (Some(failure), _) => return Outcome::Failed { seconds, failure },
                (None, Err(problem)) => return Outcome::Unsettled(problem.cause),
                (None, Ok(now)) if now.doubtful.is_empty() => {
                    return Outcome::Passed { seconds, is_reused: false };
                }
                (None, Ok(now)) => written = now,
            }
            if !is_last_try {
                let files = text::some_of(&written.doubtful, 3);
                self.announce(proof, &format!("running again, as {files} changed meanwhile"));
            }
        }
        let files = text::some_of(&written.doubtful, 3);
        Outcome::Unsettled(format!(
            "{files} changed while it ran (if it writes that, leave it out of its `paths`)"
        ))
    }

    /// A formatter among the proofs may have changed the user's uncommitted work.
    fn note_rewrites(
        &mut self,
        proof: &Proof,
        before: &Snapshot,
        after: &Snapshot,
        written: &Written,
    ) {
        for change in after.changes_since(before) {
            let Some(file) = change.before else { continue };
            let is_doubtful = || written.doubtful.iter().any(|name| name == change.name);
            if file.tracking != Tracking::Untracked || is_doubtful() {
                self.rewritten
                    .entry(proof.name.clone())
                    .or_default()
                    .insert(change.name.to_owned());
            }
        }
    }

    /// Records a run that the agent made in its own shell, which began when the files were `before`.
    pub fn credit(&mut self, proof: &Proof, before: &Snapshot, seconds: f64, exit_code: i32) {
        let failure =
            (exit_code != 0).then(|| format!("exit code {exit_code}, in the agent's shell"));
        if let Ok(after) = self.runner.worktree.snapshot() {
            self.record(proof, [before, &after], seconds, failure.as_deref(), &Written::default());
        }
    }

    /// Withdraws the pass on the content `before`, if a run that `began_at` a later time may have failed.
    pub fn doubt(&mut self, proof: &Proof, before: &Snapshot, began_at: i64) {
        self.save(|receipts| receipts.of(proof).withdraw_pass(before, began_at));
    }

    /// A pass gets no receipt if the result names doubtful files.
    fn record(
        &mut self,
        proof: &Proof,
        [before, after]: [&Snapshot; 2],
        seconds: f64,
        failure: Option<&str>,
        previous: &Written,
    ) -> Written {
        let receipts = Receipts::load(self.runner.worktree.project);
        let known = receipts.get(&definition(proof)).map(|record| record.outputs.clone());
        let scope = Scope::of(&proof.paths, before);
        let written =
            Written::between([before, after], &scope, &known.unwrap_or_default(), previous);
        let is_settled = written.doubtful.is_empty();
        self.save(|receipts| {
            let record = receipts.of(proof);
            record.cut_short = None;
            let room = MOST_OUTPUTS.saturating_sub(record.outputs.len());
            record.outputs.extend(written.outputs.iter().take(room).cloned());
            let ended_at = clock::micros_now();
            let receipt_for = |content| Receipt {
                fingerprint: fingerprint(&proof.paths, content),
                passed: failure.is_none(),
                ended_at,
                seconds,
                failure: failure.map(str::to_owned),
            };
            if failure.is_some() {
                record.add(receipt_for(before));
            }
            if is_settled {
                record.add(receipt_for(after));
            }
        });
        written
    }

    fn save(&mut self, change: impl FnOnce(&mut Receipts)) {
        let problem = Receipts::change(self.runner.worktree.project, change).err();
        self.problems.extend(problem.filter(|problem| !self.problems.contains(problem)));
    }

    fn announce(&self, proof: &Proof, what: &str) {
        if self.echo != Echo::Off {
            output::remark(text::printable(&format!("{}: {what}", proof.name)));
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::environment::Environment;
    use crate::checks::Runner;
    use crate::project::Project;

    #[test]
    fn a_proof_that_outlasts_the_hook_is_started_only_once() {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::default().with("PATH", "/usr/bin:/bin");
        let project = Project::at(folder.path());
        let proof = Proof { command: "sleep 600".into(), ..Proof::default() };
        for commands_run in [1, 0] {
            let runner = Runner::new(&environment, &project).within(Duration::from_secs(1));
            let outcomes = Prover::new(&runner).prove_all(&[&proof], Reuse::Passes);
            assert_eq!(outcomes, [Outcome::NotRun(OUT_OF_TIME)]);
            assert_eq!(runner.commands_run(), commands_run);
        }
    }

    #[test]
    fn a_hang_that_was_mended_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let environment = Environment::default().with("PATH", "/usr/bin:/bin");
        let project = Project::at(folder.path());
        let proof = Proof { command: ". ./suite".into(), ..Proof::default() };
        for (suite, passes) in [("true", true), ("sleep 600", false), (": mended", true)] {
            std::fs::write(folder.path().join("suite"), suite).unwrap();
            let runner = Runner::new(&environment, &project).within(Duration::from_secs(3));
            let outcomes = Prover::new(&runner).prove_all(&[&proof], Reuse::Passes);
            assert_eq!(matches!(outcomes[..], [Outcome::Passed { .. }]), passes, "{suite}");
        }
    }
}
