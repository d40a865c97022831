//! The text that `go test` prints for one package. With `-v` a test's messages come before its result, and otherwise
//! after it.

use std::collections::BTreeMap;
use std::mem;

use super::cause::Cause;
use super::runs::Runs;
use super::{MAX_FAILURES, Tally};

#[derive(Debug, Default)]
pub struct Package {
    /// The test whose messages are being shown.
    pub speaker: Option<String>,
    messages: BTreeMap<String, Cause>,
    /// Only `-v` shows that a test has begun.
    begun: u64,
    tally: Tally,
    failed_tests: Vec<String>,
    panic: Cause,
    /// The test binary has said `FAIL`, which it does after its last test.
    has_finished: bool,
}

impl Package {
    /// Gives whether the line ends the package.
    pub fn hear(&mut self, line: &str, runs: &mut Runs) -> bool {
        if let Some((verdict, name, rest)) = verdict_on_package(line) {
            mem::take(self).end(verdict, name, rest, runs);
            return true;
        }
        if let Some((step, name)) = line.strip_prefix("=== ").and_then(|rest| rest.split_once(' '))
            && ["RUN", "CONT", "NAME"].contains(&step)
        {
            self.begun += u64::from(step == "RUN");
            self.speaker = Some(name.trim_start().to_owned());
        } else if let Some((outcome, name)) = result(line) {
            self.hear_result(outcome, name);
        } else if line == "FAIL" {
            self.has_finished = true;
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.panic = Cause::of(line);
        } else if line.starts_with("    ")
            && let Some(speaker) = &self.speaker
            && (self.messages.len() < MAX_FAILURES || self.messages.contains_key(speaker))
        {
            self.messages.entry(speaker.clone()).or_default().add(line);
        }
        false
    }

    pub fn has_begun(&self) -> bool {
        self.begun > 0 || self.tally.failed > 0
    }

    fn hear_result(&mut self, outcome: &str, name: &str) {
        if outcome == "FAIL" {
            self.tally.failed += 1;
            self.speaker = Some(name.to_owned());
            if self.failed_tests.len() < MAX_FAILURES {
                self.failed_tests.push(name.to_owned());
            }
        } else if self.begun > 0 {
            self.tally.passed += u64::from(outcome == "PASS");
            self.tally.skipped += u64::from(outcome == "SKIP");
            self.speaker = None;
            self.messages.remove(name);
        }
    }

    fn end(mut self, verdict: &str, package: &str, rest: &str, runs: &mut Runs) {
        let is_verbose = self.begun > 0;
        let has_failed = verdict == "FAIL";
        let has_panicked = has_failed && !self.panic.is_empty();
        // A test has left the process, or has printed a run of its own.
        let lacks_results = is_verbose && self.begun != self.tally.total() && !has_panicked;
        if lacks_results || (!has_failed && self.tally.failed > 0) {
            runs.doubt();
        }

        let mut tally = mem::take(&mut self.tally);
        if has_failed {
            tally.has_stopped_early = !self.has_finished;
            tally.is_in_packages = !is_verbose;
            self.name_failures(package, &mut tally);
        } else if verdict == "ok" && !is_verbose && !rest.ends_with("[no tests to run]") {
            tally.passed = 1;
            tally.is_in_packages = true;
        }
        runs.add(tally);
    }

    fn name_failures(&self, package: &str, tally: &mut Tally) {
        for name in &self.failed_tests {
            let mut cause = self.messages.get(name).cloned().unwrap_or_default();
            let start_of_subtests = format!("{name}/");
            if self.failed_tests.iter().any(|other| other.starts_with(&start_of_subtests)) {
                cause.add("a subtest failed");
            }
            tally.failures.push(cause.failure(format!("{package} {name}"), true));
        }
        // A panic or an exit may have come from any test, so it is the package's own failure.
        if !self.has_finished || tally.failed == 0 {
            tally.failed += 1;
            tally.failures.push(self.panic.failure(package, false));
        }
    }
}

/// Reads `--- FAIL: TestAdd (0.00s)`. It may follow what a test printed without ending its line.
fn result(line: &str) -> Option<(&str, &str)> {
    let (start, _) = line.strip_suffix("s)")?.rsplit_once(" (")?;
    let (outcome, name) = start.split_once("--- ")?.1.split_once(": ")?;
    ["PASS", "FAIL", "SKIP"].contains(&outcome).then_some((outcome, name))
}

/// Parts a line such as `ok  \tapp\t0.01s`. With `-cover`, a package without tests has no verdict.
fn verdict_on_package(line: &str) -> Option<(&str, &str, &str)> {
    let (verdict, rest) = line.split_once('\t')?;
    let (package, rest) = rest.split_once('\t')?;
    let is_verdict = match verdict {
        "ok  " | "FAIL" => rest.starts_with(|first: char| first == '(' || first.is_ascii_digit()),
        "?   " => rest == "[no test files]",
        "" => rest.starts_with("\tcoverage: "),
        _ => false,
    };
    is_verdict.then(|| (verdict.trim_end(), package, rest))
}
