//! nextest. Each try of a test has a line of status, and the output of one that failed follows it.

use std::collections::BTreeMap;

use super::cause::RustCause;
use super::phrases::{count_of, number};
use super::reader::Reader;
use super::runs::Runs;
use super::{MAX_FAILURES, Tally};

/// A status is aligned to the right of so many columns, which tells it from a test's output.
const STATUS_WIDTH: usize = 12;

#[derive(Debug, Default)]
pub struct Nextest {
    run: Option<Run>,
}

#[derive(Debug, Default)]
struct Run {
    /// The tests whose last try failed.
    failing: BTreeMap<String, RustCause>,
    /// The test whose output is being shown.
    shown: Option<String>,
}

impl Reader for Nextest {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if line.starts_with("    Starting ") && line.contains(" across ") && line.contains(" binar")
        {
            if self.run.replace(Run::default()).is_some() {
                runs.doubt();
            }
            return;
        }
        let Some(run) = &mut self.run else { return };
        match status_and_rest(line) {
            Some(("Summary", summary)) => {
                run.end(summary, runs);
                self.run = None;
            }
            // With `--no-capture`, each test prints a run of its own, which looks like `cargo test`.
            Some(("START", _)) => runs.doubt(),
            Some((status, rest)) => run.hear_status(status, rest),
            None if line.starts_with("    ") || line.is_empty() => {
                if let Some(cause) = run.shown.as_ref().and_then(|name| run.failing.get_mut(name)) {
                    cause.hear(line);
                }
            }
            None => {}
        }
    }

    fn is_running(&self) -> bool {
        self.run.is_some()
    }
}

impl Run {
    fn hear_status(&mut self, status: &str, rest: &str) {
        // The count of progress, as in `(2/4)`, may come first.
        let name =
            rest.split_once(") ").filter(|_| rest.starts_with('(')).map_or(rest, |(_, name)| name);
        let name = name.trim_start();
        let outcome = status.rsplit(' ').next().unwrap_or(status);
        self.shown = None;
        if outcome.ends_with("PASS") || outcome == "LEAK" {
            self.failing.remove(name);
        } else if is_failure(outcome) && self.failing.len() < MAX_FAILURES {
            self.failing.insert(name.to_owned(), RustCause::default());
            self.shown = Some(name.to_owned());
        }
    }

    /// `summary` is such as `2/4 tests run: 1 passed, 1 failed, 0 skipped`.
    fn end(&self, summary: &str, runs: &mut Runs) {
        let ran = summary.split([' ', '/']).next().and_then(number);
        let Some(ran) = ran.filter(|_| summary.ends_with(" skipped")) else {
            runs.doubt();
            return;
        };
        let passed = count_of(summary, &["passed"]);
        let failed = ran.saturating_sub(passed);
        let has_stopped_early = summary.contains('/');
        if has_stopped_early && failed == 0 {
            runs.doubt();
        }
        runs.add(Tally {
            repeated: 0,
            passed,
            failed,
            skipped: if ran == 0 { 0 } else { count_of(summary, &["skipped"]) },
            failures: self
                .failing
                .iter()
                .map(|(name, found)| found.cause.failure(name, true))
                .collect(),
            has_stopped_early,
            is_in_packages: false,
        });
    }
}

/// Parts `        FAIL [   0.027s] (1/4) app adds`.
fn status_and_rest(line: &str) -> Option<(&str, &str)> {
    let (status, timed) = line.split_at_checked(STATUS_WIDTH)?;
    let (_, rest) = timed.strip_prefix(" [")?.split_once("] ")?;
    Some((status.trim_start(), rest))
}

fn is_failure(outcome: &str) -> bool {
    outcome.contains("FAIL")
        || outcome.starts_with("SIG")
        || ["ABORT", "ABRT", "SEGV", "TIMEOUT", "TMT", "FL+LK"].contains(&outcome)
}
