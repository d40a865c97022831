//! Jest. It reports file by file, and its count of tests leaves out a file that did not load.

use std::mem;

use super::cause::Cause;
use super::phrases::{count_of, is_javascript_file, is_javascript_frame};
use super::reader::Reader;
use super::runs::Runs;
use super::{MAX_FAILURES, Tally};

#[derive(Debug, Default)]
pub struct Jest {
    file_count: u64,
    /// The file that is being reported, if it failed.
    failed_file: Option<String>,
    failures: Vec<Failure>,
    broken_files: u64,
    is_in_message: bool,
    /// A long run prints its failures once more at its end.
    is_repeating: bool,
    /// The counts of files, if they were the last line.
    file_counts: Option<String>,
}

#[derive(Debug)]
struct Failure {
    name: String,
    cause: Cause,
    is_test: bool,
}

impl Reader for Jest {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if let Some(files) = self.file_counts.take()
            && let Some(tests) = line.strip_prefix("Tests: ")
        {
            mem::take(self).end(&files, tests, runs);
        } else if let Some(files) = line.strip_prefix("Test Suites: ") {
            self.file_counts = Some(files.to_owned());
        } else if line.starts_with("No tests found") && !self.is_running() {
            if line.ends_with("since last commit.") || line.contains(", exiting with code ") {
                runs.add(Tally::default());
            }
        } else if line.starts_with("  ●  process.exit called with") && !self.is_running() {
            runs.doubt();
        } else if line == "Summary of all failing tests" {
            self.is_repeating = true;
        } else if !self.is_repeating {
            self.hear_report(line);
        }
    }

    fn is_running(&self) -> bool {
        self.file_count > 0 || self.file_counts.is_some()
    }
}

impl Jest {
    fn hear_report(&mut self, line: &str) {
        if let Some((has_failed, file)) = verdict_on_file(line) {
            self.file_count += 1;
            self.failed_file = has_failed.then(|| file.to_owned());
            self.is_in_message = false;
        } else if let Some(title) = line.strip_prefix("  ● ") {
            self.hear_title(title);
        } else if self.is_in_message {
            self.is_in_message = line.is_empty()
                || (line.starts_with("    ") && !is_javascript_frame(line) && !is_source(line));
            if self.is_in_message
                && let Some(failure) = self.failures.last_mut()
            {
                failure.cause.add(line);
            }
        }
    }

    fn hear_title(&mut self, title: &str) {
        self.is_in_message = false;
        let Some(file) = &self.failed_file else { return };
        if title == "Console" || title.starts_with(' ') {
            return;
        }
        let is_test = title != "Test suite failed to run";
        let name = if is_test { format!("{file} › {title}") } else { file.clone() };
        // A test with several errors has a title for each.
        if self.failures.last().is_none_or(|last| last.name != name) {
            self.broken_files += u64::from(!is_test);
            if self.failures.len() == MAX_FAILURES {
                return;
            }
            self.failures.push(Failure { name, cause: Cause::default(), is_test });
        }
        self.is_in_message = true;
    }

    fn end(self, files: &str, tests: &str, runs: &mut Runs) {
        let failed =
            (count_of(tests, &["failed"]) + self.broken_files).max(count_of(files, &["failed"]));
        let all_files = count_of(files, &["total"]);
        let has_files_left = count_of(files, &["passed", "failed", "skipped"]) < all_files;
        if (has_files_left && failed == 0) || !tests.ends_with(" total") {
            runs.doubt();
        }
        let failures = self.failures.into_iter();
        let tally = Tally {
            repeated: 0,
            passed: count_of(tests, &["passed"]),
            failed,
            skipped: count_of(tests, &["skipped", "todo"]),
            failures: failures
                .map(|failure| failure.cause.failure(failure.name, failure.is_test))
                .collect(),
            has_stopped_early: has_files_left,
            is_in_packages: false,
        };
        if self.file_count > all_files {
            runs.add_misfit(tally);
        } else {
            runs.add(tally);
        }
    }
}

/// Reads `FAIL src/a.test.js (5.1 s)` as whether the file failed, and its name. In colour, the word is padded.
fn verdict_on_file(line: &str) -> Option<(bool, &str)> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let has_failed = line.starts_with("FAIL ");
    let rest = line.strip_prefix("FAIL ").or_else(|| line.strip_prefix("PASS "))?;
    let file =
        rest.rsplit_once(" (").filter(|_| rest.ends_with(')')).map_or(rest, |(file, _)| file);
    is_javascript_file(file).then(|| (has_failed, file.trim_start().trim_start_matches("./")))
}

/// Whether it quotes a line of source, as `> 4 | expect(…)` does.
fn is_source(line: &str) -> bool {
    let numbered = line.trim_start_matches([' ', '>']);
    let rest = numbered.trim_start_matches(|character: char| character.is_ascii_digit());
    rest.starts_with(" |")
}
