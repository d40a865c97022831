//! Do the new tests fail on the earlier code? One that passed there too shows nothing of the change.

use super::Comparer;
use super::changed_judges::{ChangedJudge, ChangedJudges, Sides, replacement};
use super::copy_runs::{Code, Ran, part_of};

use crate::base::text;
use crate::checks::{FailedTest, Said, names_of};

use crate::proofs::judges::{self, RunnerCall};
use crate::settings::Check;
use crate::worktree::scratch::Replacement;

#[derive(Debug, PartialEq)]
pub enum NewTests {
    None,
    FailedBefore(Vec<FailedTest>),
    PassedBefore,
    /// This says why.
    NotChecked(String),
}

impl NewTests {
    /// As in the JSON of `prove`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::FailedBefore(_) => "failed-before",
            Self::PassedBefore => "passed-before",
            Self::NotChecked(_) => "not-checked",
        }
    }

    pub fn remark(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::FailedBefore(tests) => {
                Some(format!("fails before the change: {}", names_of(tests)))
            }
            Self::PassedBefore => Some("no new test fails without the change".to_owned()),
            Self::NotChecked(why) => {
                Some(format!("the new tests are not checked on the old code: {why}"))
            }
        }
    }
}

impl Comparer<'_> {
    pub(super) fn new_tests(
        &self,
        proof: &Check,
        now: &Said,
        changed_judges: &[String],
    ) -> NewTests {
        let sides = Sides::of(self, &self.start.diff).only(changed_judges);
        let changed = self.changed_judges(proof, now, &sides);
        let with_new_tests: Vec<_> =
            changed.files.iter().filter(|file| has_new_tests(file, &changed)).collect();
        if with_new_tests.is_empty() {
            return NewTests::None;
        }
        self.run_new_tests(proof, &changed, &with_new_tests).unwrap_or_else(NewTests::NotChecked)
    }

    fn run_new_tests(
        &self,
        proof: &Check,
        changed: &ChangedJudges<'_>,
        with_new_tests: &[&ChangedJudge<'_>],
    ) -> Result<NewTests, String> {
        if with_new_tests.iter().all(|file| file.has_inline_tests() && file.before.is_none()) {
            return Err("they are all in new source files".to_owned());
        }
        let old_code = self.old_code_under(changed)?;
        let mut ran = self.run_with(proof, proof, Code::Earlier, &old_code)?;
        // A type check in front of the tests fails first, as it misses what the change adds.
        let files: Vec<_> = with_new_tests.iter().map(|file| file.name()).collect();
        if !ran.has_passed
            && ran.said.tally().is_none()
            && let Some(runner) = changed.judges.runner_call()
        {
            ran =
                self.run_with(proof, &on_files(proof, runner, &files), Code::Earlier, &old_code)?;
        }
        if ran.has_passed {
            return Ok(NewTests::PassedBefore);
        }
        self.judge_on_old_code(proof, &ran, with_new_tests)
    }

    fn judge_on_old_code(
        &self,
        proof: &Check,
        ran: &Ran,
        with_new_tests: &[&ChangedJudge<'_>],
    ) -> Result<NewTests, String> {
        let names: Vec<_> = with_new_tests.iter().flat_map(|file| new_names_in(file)).collect();
        let mut failing = ran.said.failures().to_vec();
        if !failing.iter().any(|failure| failure.is_test) {
            return Err(match failing.as_slice() {
                [] => "it fails there, and names no test".to_owned(),
                files => format!("{} fails to load there", names_of(files)),
            });
        }
        let is_new = |failure: &FailedTest| names.iter().any(|name| is_called(failure, name));
        if !failing.iter().all(is_new) {
            failing =
                ran.said.failures_beyond(&self.run_without(proof, proof, &self.start.diff)?.said);
        }
        let is_whole =
            failing.is_empty() && ran.said.tally().is_some_and(|tally| !tally.has_stopped_early);
        failing.retain(|failure| failure.is_test);
        if !failing.is_empty() {
            Ok(NewTests::FailedBefore(failing))
        } else if is_whole {
            Ok(NewTests::PassedBefore)
        } else {
            Err("they did not get to run there".to_owned())
        }
    }

    /// Every change but those of the judges, taken back.
    fn old_code_under(&self, changed: &ChangedJudges<'_>) -> Result<Vec<Replacement>, String> {
        let mut code: Vec<_> = self.start.diff.changes.iter().collect();
        code.retain(|change| changed.files.iter().all(|file| file.name() != change.name));
        let mut replacements = self.reverting(&code)?;
        for file in changed.files.iter().filter(|file| file.has_inline_tests()) {
            let bytes = match (&file.before, &file.now) {
                (Some(before), Some(now)) => judges::with_tests_of(file.name(), before, now),
                (before, _) => before.clone(),
            };
            if bytes.is_none() && file.before.is_some() {
                let name = text::printable(file.name());
                return Err(format!("the tests in {name} have no earlier code to run on"));
            }
            replacements.push(replacement(file.change, bytes));
        }
        Ok(replacements)
    }
}

/// The runner by itself, on the chosen files.
fn on_files(proof: &Check, runner: &RunnerCall, files: &[&str]) -> Check {
    let folder = format!("{}/", runner.folder);
    let files = files.iter().map(|name| name.strip_prefix(&folder).unwrap_or(name));
    let words = runner.words.iter().map(String::as_str).filter(|word| !word.contains('*'));
    let words: Vec<_> = words.chain(files).map(text::shell_word).collect();
    part_of(proof, &runner.folder, &words.join(" "))
}

/// unittest puts the test's own name first, and the others put it last. Any other failure costs a run to tell.
fn is_called(failure: &FailedTest, name: &str) -> bool {
    let start = failure.name.strip_suffix(name);
    start.is_some_and(|start| start.is_empty() || start.ends_with([':', ' ', '.']))
        || failure.name.starts_with(&format!("{name} ("))
}

fn new_names_in(file: &ChangedJudge<'_>) -> Vec<String> {
    let Some(now) = &file.now else { return Vec::new() };
    judges::new_test_names(file.name(), file.before.as_deref(), now)
}

/// A case that is added to an old test is a new test too.
fn has_new_tests(file: &ChangedJudge<'_>, changed: &ChangedJudges<'_>) -> bool {
    let Some(now) = &file.now else { return false };
    let only_gains_lines = file.before.as_ref().is_none_or(|before| {
        let mut lines = now.split(|byte| *byte == b'\n');
        before.split(|byte| *byte == b'\n').all(|old| lines.any(|line| line == old))
    });
    !new_names_in(file).is_empty()
        || (only_gains_lines && !file.switches_off() && !changed.judges.is_config(file.name()))
}
