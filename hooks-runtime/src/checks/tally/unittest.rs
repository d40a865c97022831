//! Python's unittest. Its summary counts tests, but the failures and skips in it may be of subtests or whole classes.

use std::mem;

use super::cause::Cause;
use super::phrases::{leading_number, number};
use super::reader::Reader;
use super::runs::Runs;
use super::{MAX_FAILURES, Tally};

const RULE_LENGTH: usize = 70;

#[derive(Debug, Default)]
pub struct Unittest {
    place: Place,
    has_begun: bool,
    /// The passes that the lines of progress show.
    seen_passes: u64,
    /// The dots of the last line, if it was all marks of progress.
    last_dots: u64,
    failures: Vec<(String, Cause)>,
    failure_count: u64,
    /// How many of the failures are of no test, or of the same test as the one before.
    extra_failures: u64,
    last_failed_test: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Elsewhere,
    AfterDoubleRule,
    Heading,
    Frames,
    Message,
    AfterCount(u64),
}

impl Reader for Unittest {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if line.is_empty() {
            return;
        }
        let last_dots = mem::take(&mut self.last_dots);
        if let Place::AfterCount(count) = self.place {
            mem::take(self).end(count, line, runs);
        } else if is_rule(line, b'=') {
            self.seen_passes += last_dots;
            self.place = Place::AfterDoubleRule;
        } else if is_rule(line, b'-') {
            self.seen_passes += last_dots;
            self.place =
                if self.place == Place::Heading { Place::Frames } else { Place::Elsewhere };
        } else if let Some(count) = count_of_tests(line) {
            self.has_begun = true;
            self.place = Place::AfterCount(count);
        } else {
            match self.place {
                Place::AfterDoubleRule => self.hear_heading(line),
                Place::Frames | Place::Message => self.hear_traceback(line),
                Place::Elsewhere => self.hear_progress(line),
                Place::Heading | Place::AfterCount(_) => {}
            }
        }
    }

    fn is_running(&self) -> bool {
        self.has_begun
    }
}

impl Unittest {
    fn hear_progress(&mut self, line: &str) {
        if line.bytes().all(|mark| b".FEsxu".contains(&mark)) {
            self.last_dots = line.matches('.').count() as u64;
        }
        self.has_begun |= line.starts_with("test")
            && line.split_once(' ').is_some_and(|(name, rest)| {
                name != "test" && rest.starts_with('(') && rest.contains(") ...")
            });
        self.seen_passes += u64::from(self.has_begun && line.ends_with(" ... ok"));
    }

    fn hear_heading(&mut self, line: &str) {
        self.place = Place::Elsewhere;
        let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", name)) = line.split_once(": ") else {
            return;
        };
        let Some((test, _)) = name.split_once(')') else { return };
        self.has_begun = true;
        self.failure_count += 1;
        self.extra_failures += u64::from(is_fixture(name) || test == self.last_failed_test);
        test.clone_into(&mut self.last_failed_test);
        if self.failures.len() < MAX_FAILURES {
            self.failures.push((name.to_owned(), Cause::default()));
            self.place = Place::Heading;
        }
    }

    fn hear_traceback(&mut self, line: &str) {
        if line.starts_with("Traceback (") {
            self.place = Place::Frames;
        } else if line == "Stdout:" || line == "Stderr:" {
            self.place = Place::Elsewhere;
        } else if (self.place == Place::Message || !line.starts_with(' '))
            && let Some((_, cause)) = self.failures.last_mut()
        {
            self.place = Place::Message;
            cause.add(line);
        }
    }

    /// `verdict` is a line such as `FAILED (failures=1, skipped=2)`.
    fn end(self, count: u64, verdict: &str, runs: &mut Runs) {
        let (word, details) = verdict.split_once(" (").unwrap_or((verdict, ""));
        if !["OK", "FAILED", "NO TESTS RAN"].contains(&word) {
            // Another runner has the same line of count.
            if self.failure_count > 0 {
                runs.doubt();
            }
            return;
        }
        let mut tally = Tally { repeated: self.extra_failures, ..Tally::default() };
        for detail in details.trim_end_matches(')').split(", ") {
            let Some((label, Some(amount))) =
                detail.split_once('=').map(|(label, text)| (label, number(text)))
            else {
                continue;
            };
            match label {
                "failures" | "errors" | "unexpected successes" if word == "FAILED" => {
                    tally.failed += amount
                }
                "skipped" | "expected failures" => tally.skipped += amount,
                _ => {}
            }
        }
        let not_passed = tally.total().saturating_sub(self.extra_failures);
        tally.passed = count.saturating_sub(not_passed).max(self.seen_passes.min(count));
        for (name, cause) in &self.failures {
            let is_test = !is_fixture(name) && !name.contains("unittest.loader._FailedTest");
            tally.failures.push(cause.failure(name, is_test));
        }
        if self.failure_count == tally.failed {
            runs.add(tally);
        } else {
            runs.add_misfit(tally);
        }
    }
}

fn is_rule(line: &str, stroke: u8) -> bool {
    line.len() == RULE_LENGTH && line.bytes().all(|byte| byte == stroke)
}

fn is_fixture(name: &str) -> bool {
    name.starts_with("setUp") || name.starts_with("tearDown")
}

/// Reads `Ran 3 tests in 0.001s`.
fn count_of_tests(line: &str) -> Option<u64> {
    let (count, rest) = leading_number(line.strip_prefix("Ran ")?)?;
    (rest.starts_with("tests in ") || rest.starts_with("test in ")).then_some(count)
}
