//! Runs a proof in the scratch copy, once for each content.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::changed_judges::replacement;
use super::{Comparer, Copying, StartKind};
use crate::base::environment::Environment;
use crate::base::process::RunFailure;
use crate::base::{clock, text};
use crate::checks::{self, Echo, Ending, Said};
use crate::proofs::receipts::{CopyResult, CopyRun, Receipts, Record, definition};
use crate::settings::Check;
use crate::worktree::Diff;
use crate::worktree::scope::fingerprint;
use crate::worktree::scratch::{Content, Replacement, ScratchCopy, Staging};
use crate::worktree::snapshot::{Change, Snapshot};

/// A run in the copy may take this many times the proof's own time, and some more to start.
const WARM_FACTOR: u32 = 3;
const COLD_FACTOR: u32 = 10;
const TIME_TO_START: Duration = Duration::from_secs(15);
/// Cargo compiles again what the checkout has compiled already.
const TIME_TO_COMPILE: Duration = Duration::from_secs(180);

/// A run that came to its end.
pub struct Ran {
    pub has_passed: bool,
    pub said: Said,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Present,
    Earlier,
}

/// The error says why there is no result.
type Replacing<'a> = &'a dyn Fn() -> Result<Vec<Replacement>, String>;

impl StartKind {
    /// Why a report has no result of a run in the copy.
    pub fn not_yet_run(self) -> &'static str {
        match self {
            Self::Session => "no stop has run them on these files",
            Self::Branch => "`prove --base` has not run on these files",
        }
    }
}

impl CopyResult {
    fn into_ran(self) -> Result<Ran, String> {
        match self {
            Self::Passed(said) => Ok(Ran { has_passed: true, said }),
            Self::Failed(said) => Ok(Ran { has_passed: false, said }),
            Self::TimedOut => Err("they ran for far longer than usual".to_owned()),
            Self::NotMade(why) => Err(why),
            Self::CannotStart(obstacle) => Err(obstacle.missing.to_string()),
        }
    }
}

impl Comparer<'_> {
    /// Makes `run`, which is the proof or a part of it, on the present files with `replacements`.
    pub(super) fn run_with(
        &self,
        proof: &Check,
        run: &Check,
        code: Code,
        replacements: &[Replacement],
    ) -> Result<Ran, String> {
        let mut key =
            format!("{}\0{}", run.command_line(), fingerprint(&proof.paths, &*self.files_now()?));
        for Replacement { name, content } in replacements {
            let digest = match content {
                Content::File { bytes, .. } => text::sha256_hex(bytes),
                Content::Absent => String::new(),
            };
            key += &format!("\0{name}\0{digest}");
        }
        self.run_once(proof, run, code, &key, &|| Ok(replacements.to_vec())).into_ran()
    }

    /// The same on the files as they were before `diff`. The result holds whatever is edited later.
    pub(super) fn run_without(
        &self,
        proof: &Check,
        run: &Check,
        diff: &Diff,
    ) -> Result<Ran, String> {
        self.result_without(proof, run, diff)?.into_ran()
    }

    pub(super) fn result_without(
        &self,
        proof: &Check,
        run: &Check,
        diff: &Diff,
    ) -> Result<CopyResult, String> {
        let key = format!(
            "start\0{}\0{}",
            run.command_line(),
            fingerprint(&proof.paths, &self.files_without(diff)?)
        );
        let all: Vec<_> = diff.changes.iter().collect();
        Ok(self.run_once(proof, run, Code::Earlier, &key, &|| self.reverting(&all)))
    }

    pub(super) fn files_now(&self) -> Result<Arc<Snapshot>, String> {
        self.worktree().snapshot().map_err(|problem| problem.cause)
    }

    pub(super) fn files_without(&self, diff: &Diff) -> Result<Snapshot, String> {
        Ok(self.files_now()?.without(&diff.changes))
    }

    pub(super) fn reverting(&self, changes: &[&Change]) -> Result<Vec<Replacement>, String> {
        let versions: Vec<_> = changes
            .iter()
            .filter_map(|change| Some((change.name.as_str(), change.before.as_ref()?)))
            .collect();
        let mut earlier = self.earlier_files().read(&versions);
        let mut replacements = Vec::new();
        for change in changes {
            let bytes = earlier.remove(change.name.as_str());
            if bytes.is_none() && change.before.is_some() {
                return Err(format!(
                    "no copy is kept of {} as it was",
                    text::printable(&change.name)
                ));
            }
            replacements.push(replacement(change, bytes));
        }
        Ok(replacements)
    }

    /// Answers `question` from the proof's record, if it has one.
    pub(super) fn ask_record<T>(
        &self,
        proof: &Check,
        question: impl FnOnce(&Record) -> Option<T>,
    ) -> Option<T> {
        question(Receipts::in_force(self.worktree()).get(&definition(proof))?)
    }

    fn run_once(
        &self,
        proof: &Check,
        run: &Check,
        code: Code,
        key: &str,
        replacing: Replacing<'_>,
    ) -> CopyResult {
        let key = text::short_digest(key);
        let earlier = self.ask_record(proof, |record| Some(record.copy_run(&key)?.result.clone()));
        match (self.copying, earlier) {
            (Copying::Never, Some(result)) => result,
            (Copying::Never, None) => CopyResult::NotMade(self.start.kind.not_yet_run().to_owned()),
            (Copying::Allowed { is_forced: false, .. }, Some(result))
                if !matches!(result, CopyResult::NotMade(_) | CopyResult::CannotStart(_)) =>
            {
                result
            }
            (Copying::Allowed { is_guarded, .. }, _) => {
                let result = self
                    .run_in_copy(proof, run, code, replacing, is_guarded)
                    .unwrap_or_else(CopyResult::NotMade);
                let made = CopyRun { key, ended_at: clock::micros_now(), result: result.clone() };
                // The proof's own receipt has failed in the same way, and that is reported.
                let _ = Receipts::change(self.worktree().project, |receipts| {
                    let record = receipts.of(proof);
                    record.has_passed_in_copy |=
                        run == proof && matches!(result, CopyResult::Passed(_));
                    record.add_copy_run(made);
                });
                result
            }
        }
    }

    fn run_in_copy(
        &self,
        proof: &Check,
        run: &Check,
        code: Code,
        replacing: Replacing<'_>,
        is_guarded: &dyn Fn(&Path) -> bool,
    ) -> Result<CopyResult, String> {
        let usual = self.ask_record(proof, |record| Some(record.expected_time(None)));
        self.runner
            .may_run(&proof.command, proof.cwd.as_deref(), usual.unwrap_or(Duration::ZERO))
            .map_err(|failure| why_not(&failure))?;

        let staging = Staging {
            replacements: &replacing()?,
            built_before: (code == Code::Earlier).then_some(self.start.time),
            command: &run.command,
            cwd: run.cwd.as_deref(),
            is_guarded,
            deadline: self.runner.deadline(),
        };
        // The copy must know the Python that the proof uses, which may be another checkout's.
        let activated = Environment {
            working_dir: self.worktree().environment.working_dir.clone(),
            ..self.runner.launch_of(run).environment
        };
        let mut original = self.worktree().clone();
        original.environment = &activated;
        let copy = ScratchCopy::make(&original, &staging)?;
        if code == Code::Earlier
            && self.start.kind == StartKind::Session
            && copy.dependencies_changed_at > self.start.time
        {
            return Err("the installed dependencies have changed".to_owned());
        }

        let mut environment = copy.environment.clone();
        if self.counts_only_packages(proof) {
            // Go names the tests that pass or are skipped only with this.
            let flags = format!("{} -v", environment.get("GOFLAGS").unwrap_or(""));
            environment = environment.with("GOFLAGS", flags.trim_start());
        }
        let command = checks::past_failures(&run.command).unwrap_or_else(|| run.command.clone());
        let time_limit = self.time_limit(proof, &copy);
        let outcome = self.runner.elsewhere(&environment, &copy.project).check_with(
            &Check { command, ..run.clone() },
            Echo::Off,
            time_limit,
        );
        if let Some(doubt) = copy.doubt(&outcome.output) {
            return Err(doubt);
        }
        if let Some(obstacle) = outcome.obstacle {
            return Ok(CopyResult::CannotStart(obstacle));
        }
        match outcome.ending {
            Ending::Passed => Ok(CopyResult::Passed(outcome.said)),
            Ending::Failed => Ok(CopyResult::Failed(outcome.said)),
            Ending::Broke if outcome.seconds >= time_limit.as_secs_f64() => {
                Ok(CopyResult::TimedOut)
            }
            Ending::NotRun(failure) => Err(why_not(&failure)),
            _ => Err(text::one_line(&outcome.detail)),
        }
    }

    fn counts_only_packages(&self, proof: &Check) -> bool {
        let newest =
            self.ask_record(proof, |record| Some(record.newest()?.said.tally()?.is_in_packages));
        newest == Some(true)
    }

    fn time_limit(&self, proof: &Check, copy: &ScratchCopy) -> Duration {
        let usual = self.ask_record(proof, |record| Some(record.longest_time()));
        let factor = if copy.is_cold { COLD_FACTOR } else { WARM_FACTOR };
        let is_compiled = self.runner.folder(proof.cwd.as_deref()).join("Cargo.toml").exists()
            || proof.command.contains("cargo ");
        let more = if is_compiled { TIME_TO_COMPILE } else { TIME_TO_START };
        let limit = usual.unwrap_or(Duration::ZERO).saturating_mul(factor).saturating_add(more);
        limit.min(proof.time_limit())
    }
}

/// A command from behind the proof, to be run by itself in `folder`. It finds what a package's script would find.
pub(super) fn part_of(proof: &Check, folder: &str, command: &str) -> Check {
    let mut path = String::new();
    for levels_up in 0..=folder.split_terminator('/').count() {
        path += &format!("$PWD/{}node_modules/.bin:", "../".repeat(levels_up));
    }
    Check {
        command: format!("export PATH=\"{path}$PATH\" && {command}"),
        cwd: Some(folder.to_owned()),
        validator: None,
        ..proof.clone()
    }
}

fn why_not(failure: &RunFailure) -> String {
    match failure {
        RunFailure::NotApproved => "the hook is not approved to run the proof".to_owned(),
        RunFailure::OutOfTime(_) => "the hook has no time left for them".to_owned(),
        other => other.to_string(),
    }
}
