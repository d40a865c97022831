//! Vitest. Its banner and summary go to standard output, and its failures to standard error.

use std::mem;

use super::cause::Cause;
use super::phrases::{count_of, framed, number};
use super::reader::Reader;
use super::runs::Runs;
use super::{FailedTest, MAX_FAILURES, Tally};

#[derive(Debug, Default)]
pub struct Vitest {
    stage: Stage,
    heading: Option<Heading>,
    /// The tests that have the error which is being shown.
    names: Vec<String>,
    cause: Cause,
    is_past_message: bool,
    failures: Vec<FailedTest>,
    failed_files: u64,
    failed_tests: u64,
    failed_suites: u64,
    has_found_no_files: bool,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Idle,
    Banner,
    Running,
    FileCounts(String),
    Summary {
        files: String,
        tests: String,
        errors: u64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Heading {
    FailedSuites,
    FailedTests,
}

impl Reader for Vitest {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if line.is_empty() {
            return;
        }
        self.hear_failures(line);
        let is_banner = line.starts_with(" RUN  v") || line.starts_with(" DEV  v");
        let has_no_files = line.starts_with("No test files found, exiting with code");
        self.stage = match mem::take(&mut self.stage) {
            Stage::Idle if is_banner => Stage::Banner,
            Stage::Idle => {
                self.has_found_no_files |= has_no_files;
                Stage::Idle
            }
            _ if is_banner => {
                runs.doubt();
                Stage::Banner
            }
            _ if has_no_files => {
                runs.add(Tally::default());
                Stage::Idle
            }
            Stage::FileCounts(files) if line.starts_with("      Tests  ") => {
                Stage::Summary { files, tests: line.to_owned(), errors: 0 }
            }
            Stage::Summary { files, tests, errors } if line.starts_with("   Start at  ") => {
                self.end(&files, &tests, errors, runs);
                Stage::Idle
            }
            Stage::Summary { files, tests, .. } if line.starts_with("     Errors  ") => {
                Stage::Summary { files, tests, errors: count_of(line, &["error", "errors"]) }
            }
            _ if line.starts_with(" Test Files  ") => Stage::FileCounts(line.to_owned()),
            summary @ Stage::Summary { .. } => summary,
            _ => Stage::Running,
        };
    }

    fn is_running(&self) -> bool {
        !matches!(self.stage, Stage::Idle) || !self.names.is_empty()
    }
}

impl Vitest {
    fn hear_failures(&mut self, line: &str) {
        if line.starts_with('⎯') {
            self.end_error();
            let Some(title) = framed(line, '⎯') else { return };
            self.heading = None;
            if let Some(count) = title.strip_prefix("Failed Suites ").and_then(number) {
                self.failed_suites += count;
                self.heading = Some(Heading::FailedSuites);
            } else if title.starts_with("Failed Tests ") {
                self.heading = Some(Heading::FailedTests);
            }
        } else if self.heading.is_some()
            && self.cause.is_empty()
            && let Some(name) = line.strip_prefix(" FAIL  ")
        {
            // A file that did not load is named as `a.js [ a.js ]`.
            let name = name
                .rsplit_once(" [ ")
                .filter(|_| name.ends_with(" ]"))
                .map_or(name, |(file, _)| file);
            if self.names.len() < MAX_FAILURES {
                self.names.push(name.to_owned());
            }
        } else if !self.names.is_empty() {
            self.is_past_message |= line.starts_with(" ❯ ");
            if !self.is_past_message {
                self.cause.add(line);
            }
        }
    }

    fn end_error(&mut self) {
        let cause = mem::take(&mut self.cause);
        self.is_past_message = false;
        for name in mem::take(&mut self.names) {
            // A test with several errors is named for each.
            if let Some(earlier) = self.failures.iter_mut().find(|earlier| earlier.name == name) {
                let later = cause.failure(name, earlier.is_test);
                *earlier =
                    Cause::of(&(later.cause + &earlier.cause)).failure(later.name, later.is_test);
            } else if self.failures.len() < MAX_FAILURES {
                self.failures.push(cause.failure(name, self.heading == Some(Heading::FailedTests)));
            }
        }
    }

    fn end(&mut self, files: &str, tests: &str, errors: u64, runs: &mut Runs) {
        let failed_files = count_of(files, &["failed"]);
        let failed_tests = count_of(tests, &["failed"]);
        let has_stopped_early = is_incomplete(files) || is_incomplete(tests);
        // A setting decides whether an error outside all tests fails the run.
        if failed_files == 0 && (has_stopped_early || errors > 0) {
            runs.doubt();
        }
        self.failed_files += failed_files;
        self.failed_tests += failed_tests;
        self.heading = None;
        runs.add(Tally {
            passed: count_of(tests, &["passed"]),
            failed: failed_tests + errors,
            skipped: count_of(tests, &["skipped", "todo", "expected"]),
            has_stopped_early,
            ..Tally::default()
        });
    }
}

/// Whether the parts of `1 failed | 1 passed (3)` are fewer than its total.
fn is_incomplete(counts: &str) -> bool {
    let total = counts.strip_suffix(')').and_then(|rest| number(rest.rsplit_once('(')?.1));
    let sum = count_of(counts, &["passed", "failed", "skipped", "todo", "expected"]);
    total.is_some_and(|total| sum < total)
}

/// Puts together what the two streams said.
pub fn join(output: &mut Vitest, error: &mut Vitest, runs: &mut Runs) {
    if error.has_found_no_files && matches!(output.stage, Stage::Banner) {
        output.stage = Stage::Idle;
        runs.add(Tally::default());
    }
    let failed_files = output.failed_files + error.failed_files;
    let failed_tests = output.failed_tests + error.failed_tests;
    let failed_suites = output.failed_suites + error.failed_suites;
    if failed_files == 0 && failed_suites > 0 {
        runs.doubt();
    }
    runs.add_failed(failed_suites.max(failed_files.saturating_sub(failed_tests)));
    for failure in output.failures.drain(..).chain(error.failures.drain(..)) {
        runs.name(failure);
    }
}
