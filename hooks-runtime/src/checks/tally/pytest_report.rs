//! The names and causes of pytest's failures. Tracebacks give the causes, and the short summary gives the full names
//! in the same order.

use super::cause::Cause;
use super::phrases::framed;
use super::{FailedTest, MAX_FAILURES};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Progress,
    Errors,
    Failures,
    /// The output of tests that did not fail.
    Passes,
    ShortSummary,
    Other,
}

impl Section {
    pub fn shows_output(self) -> bool {
        matches!(self, Self::Errors | Self::Failures | Self::Passes)
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub section: Section,
    pub failed_subtests: u64,
    errors: Listing,
    failures: Listing,
    is_in_traceback: bool,
}

/// Both lists hold names with causes.
#[derive(Debug, Default)]
struct Listing {
    tracebacks: Vec<(String, Cause)>,
    short_lines: Vec<(String, Cause)>,
}

impl Report {
    pub fn hear(&mut self, line: &str) {
        if let Some(title) = framed(line, '=') {
            self.enter(title);
            return;
        }
        match self.section {
            Section::Errors | Section::Failures => self.hear_traceback(line),
            Section::ShortSummary => self.hear_short_line(line),
            _ => {}
        }
    }

    /// How many tracebacks were shown.
    pub fn count(&self) -> u64 {
        (self.errors.tracebacks.len() + self.failures.tracebacks.len()) as u64
    }

    pub fn failures(&self) -> Vec<FailedTest> {
        self.failures.named().chain(self.errors.named()).collect()
    }

    fn enter(&mut self, title: &str) {
        self.is_in_traceback = false;
        self.section = match title {
            "ERRORS" => Section::Errors,
            "FAILURES" => Section::Failures,
            "PASSES" | "XPASSES" | "XFAILURES" => Section::Passes,
            "short test summary info" => {
                // An earlier one was a test's output.
                self.errors.short_lines.clear();
                self.failures.short_lines.clear();
                Section::ShortSummary
            }
            _ if self.section.shows_output() => self.section,
            _ => Section::Other,
        };
    }

    fn hear_traceback(&mut self, line: &str) {
        let listing =
            if self.section == Section::Errors { &mut self.errors } else { &mut self.failures };
        // A line of `_ _ _` parts the frames of one traceback.
        if let Some(title) = framed(line, '_').filter(|title| !title.starts_with("_ _")) {
            self.is_in_traceback = listing.tracebacks.len() < MAX_FAILURES;
            if self.is_in_traceback {
                listing.tracebacks.push((title.to_owned(), Cause::default()));
            }
        } else if framed(line, '-').is_some() {
            self.is_in_traceback = false;
        } else if self.is_in_traceback
            && let Some(message) = line.strip_prefix("E  ")
            && let Some((_, cause)) = listing.tracebacks.last_mut()
        {
            cause.add(message);
        }
    }

    fn hear_short_line(&mut self, line: &str) {
        let (listing, rest, subtest) = if let Some(rest) = line.strip_prefix("FAILED ") {
            (&mut self.failures, rest, "")
        } else if let Some(rest) = line.strip_prefix("ERROR ") {
            (&mut self.errors, rest, "")
        } else if let Some(rest) = line.strip_prefix("SUBFAILED")
            && let Some((before_test, _)) = rest.split_once("::")
            && let Some((subtest, _)) = before_test.rsplit_once(' ')
        {
            self.failed_subtests += 1;
            (&mut self.failures, &rest[subtest.len() + 1..], subtest)
        } else {
            return;
        };
        let (name, message) = name_and_message(rest);
        // A message that was cut to fit the line could stand for different failures.
        let cause = if message.ends_with("...") { Cause::default() } else { Cause::of(message) };
        if listing.short_lines.len() < MAX_FAILURES {
            listing.short_lines.push((format!("{name} {subtest}"), cause));
        }
    }
}

impl Listing {
    fn named(&self) -> impl Iterator<Item = FailedTest> {
        let has_short_lines = !self.short_lines.is_empty();
        let names = if has_short_lines { &self.short_lines } else { &self.tracebacks };
        let has_all_tracebacks = names.len() == self.tracebacks.len();
        names.iter().enumerate().map(move |(place, (name, own_cause))| {
            let traceback = self.tracebacks.get(place).map(|(_, cause)| cause);
            let cause = traceback.filter(|cause| has_all_tracebacks && !cause.is_empty());
            let is_test = if has_short_lines {
                name.contains("::")
            } else {
                !name.starts_with("ERROR collecting")
            };
            cause.unwrap_or(own_cause).failure(name, is_test)
        })
    }
}

/// Parts `a.py::test[x - y] - message`.
fn name_and_message(text: &str) -> (&str, &str) {
    for (end, dash) in text.match_indices(" - ") {
        let name = &text[..end];
        if !name.contains('[') || name.ends_with(']') {
            return (name, &text[end + dash.len()..]);
        }
    }
    (text, "")
}
