//! Reads what test runners print: how many tests passed, failed and were skipped, and which failed.
//!
//! `lines` makes plain lines of a command's output. Each package of a workspace has a `lane`, which hands its lines
//! to one reader for each runner. The readers tell `runs` of every summary, and of every doubt. A wrong count is worse
//! than none, so one doubt voids the whole reading.
//!
//! To add a runner, write its [`reader::Reader`], list it in `lane`, and capture its output into
//! `tests/fixtures/runners/`.

mod cargo;
mod cause;
mod go;
mod go_package;
mod jest;
mod lane;
mod lines;
mod mocha;
mod nextest;
mod node;
mod past_failures;
mod phrases;
mod pytest;
mod pytest_report;
mod reader;
mod runs;
mod unittest;
mod vitest;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::presentable;
use crate::base::process::Stream;
use crate::base::text;
use lane::Lane;
use lines::Lines;

pub use past_failures::past_failures;

const MAX_FAILURES: usize = 500;
const MAX_NAME_BYTES: usize = 300;
const MAX_PACKAGES: usize = 500;
/// Output is read no further after so many lines without a runner, which keeps a flood cheap.
const MAX_UNKNOWN_LINES: u64 = 500_000;

/// What the runners of one command said, summed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub passed: u64,
    /// Errors count too, and a file or package that did not load or build counts as one.
    pub failed: u64,
    /// How many of `failed` are no test of their own, as when several subtests of one test fail.
    pub repeated: u64,
    /// Expected failures and tests marked as to do count too. Tests that a filter left out do not, except under Jest,
    /// Vitest and nextest, which call them skipped.
    pub skipped: u64,
    /// Fewer than `failed` means that not all are named. Two may have the same name.
    pub failures: Vec<FailedTest>,
    /// The runner may have left tests unrun after a failure. Mocha's `--bail`, Go's `-failfast` and unittest's `-f`
    /// leave no trace in the output, so they do not set this.
    pub has_stopped_early: bool,
    /// `passed` counts packages, since a plain `go test` names no passing test.
    pub is_in_packages: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedTest {
    /// As the runner names it, with its file or package where it gives one.
    pub name: String,
    /// A digest of how it failed, which does not depend on the folder, the time or line numbers. It is empty if the
    /// output does not say.
    pub cause: String,
    /// False for a file, suite or package that did not load, build or set up.
    pub is_test: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reading {
    Counted(Tally),
    /// A known runner began and gave no summary, or its output is in doubt.
    CutOff,
    /// No known runner ran tests.
    Unknown,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.repeated += other.repeated;
        self.skipped += other.skipped;
        self.failures.extend(other.failures);
        self.failures.truncate(MAX_FAILURES);
        self.has_stopped_early |= other.has_stopped_early;
        self.is_in_packages |= other.is_in_packages;
    }

    fn total(&self) -> u64 {
        self.passed + self.failed + self.skipped
    }
}

/// Follows the output of one command, in bounded memory.
#[derive(Debug, Default)]
pub struct TallyReader {
    output: Lines,
    error: Lines,
    lanes: Lanes,
}

impl TallyReader {
    pub fn hear(&mut self, stream: Stream, bytes: &[u8]) {
        if self.lanes.has_given_up {
            return;
        }
        let lines = match stream {
            Stream::Output => &mut self.output,
            Stream::Error => &mut self.error,
        };
        lines.split(bytes, |line| self.lanes.hear(stream, line));
    }

    pub fn finish(mut self) -> Reading {
        self.output.finish(|line| self.lanes.hear(Stream::Output, line));
        self.error.finish(|line| self.lanes.hear(Stream::Error, line));
        self.lanes.finish()
    }
}

/// pnpm and turbo mix the lines of several packages, each behind its prefix.
#[derive(Debug, Default)]
struct Lanes {
    plain: Lane,
    by_prefix: BTreeMap<String, Lane>,
    /// The lines since the last look at whether a runner is still heard, and how many runs had ended then.
    line_count: u64,
    run_count: u64,
    has_given_up: bool,
}

impl Lanes {
    fn hear(&mut self, stream: Stream, line: &str) {
        self.line_count += 1;
        if self.line_count == MAX_UNKNOWN_LINES {
            self.give_up_on_flood();
        }

        if !self.by_prefix.is_empty()
            && let Some((prefix, rest)) =
                line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))
            && let Some(lane) = self.by_prefix.get_mut(prefix)
        {
            lane.hear(stream, rest);
        } else if !self.plain.is_running()
            && let Some(prefix) = announced_prefix(line)
        {
            if self.by_prefix.len() < MAX_PACKAGES {
                self.by_prefix.entry(prefix.to_owned()).or_default();
            } else {
                self.plain.runs.doubt();
            }
        } else {
            self.plain.hear(stream, line);
        }
    }

    fn give_up_on_flood(&mut self) {
        let mut lanes = self.by_prefix.values().chain([&self.plain]);
        let run_count = lanes.clone().map(|lane| lane.runs.count()).sum();
        self.has_given_up = run_count == self.run_count && !lanes.any(Lane::is_running);
        self.run_count = run_count;
        self.line_count = 0;
    }

    fn finish(self) -> Reading {
        if self.has_given_up {
            return if self.run_count == 0 { Reading::Unknown } else { Reading::CutOff };
        }
        let prefixed = self.by_prefix.into_iter().map(|(prefix, lane)| (prefix + ": ", lane));
        let mut sum: Option<Tally> = None;
        for (prefix, lane) in prefixed.chain([(String::new(), self.plain)]) {
            let mut tally = match lane.finish() {
                Reading::Counted(tally) => tally,
                Reading::CutOff => return Reading::CutOff,
                Reading::Unknown => continue,
            };
            for failure in &mut tally.failures {
                let name = presentable(&format!("{prefix}{}", failure.name));
                failure.name = text::cut(&text::printable(&name), MAX_NAME_BYTES);
            }
            sum.get_or_insert_default().add(tally);
        }
        sum.map_or(Reading::Unknown, Reading::Counted)
    }
}

/// pnpm begins a package with `web test$ jest`, and turbo with `web:test: cache miss, executing 5f86`.
fn announced_prefix(line: &str) -> Option<&str> {
    let (first, rest) = line.split_once(' ')?;
    let (second, _) = rest.split_once(' ')?;
    if second == "cache" {
        return first.strip_suffix(':').filter(|prefix| prefix.contains(':'));
    }
    let script = second.strip_suffix('$')?;
    Some(&line[..first.len() + 1 + script.len()])
}

#[cfg(test)]
mod tests;
