//! `cargo test`. Each target prints its run to standard output, and cargo names the targets on standard error.

use std::collections::BTreeMap;

use super::cause::{Cause, RustCause, is_rust_error};
use super::phrases::{count_of, leading_number};
use super::reader::Reader;
use super::runs::Runs;
use super::{FailedTest, MAX_FAILURES, Tally};

#[derive(Debug, Default)]
pub struct Cargo {
    run: Option<Run>,
    ended_runs: u64,
    failed_runs: usize,
    /// Each has the number of its run among the failed ones. A doc test has none, as its name holds its file.
    failures: Vec<(Option<usize>, FailedTest)>,
    begun_targets: u64,
    /// The options that select them, such as `-p app --lib`.
    failed_targets: Vec<String>,
    has_gone_past_failures: bool,
    build_errors: Cause,
    /// The first package that did not compile.
    broken_package: Option<String>,
    is_test_build: bool,
}

#[derive(Debug, Default)]
struct Run {
    announced: u64,
    /// How many runs that tests began are open.
    depth: u64,
    /// The lines after the last `failures:`. The first is followed by the tests' output, and the second by their names.
    listed: Option<Vec<String>>,
    causes: BTreeMap<String, RustCause>,
    /// The test whose output is being shown.
    shown: Option<String>,
}

impl Reader for Cargo {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        let announced = announced_count(line);
        let summary =
            line.strip_prefix("test result: ").filter(|rest| rest.contains(" filtered out"));
        let Some(run) = &mut self.run else {
            if let Some(announced) = announced {
                self.run = Some(Run { announced, ..Run::default() });
            } else if summary.is_some() {
                runs.doubt();
            } else {
                self.hear_cargo(line, runs);
            }
            return;
        };
        if announced.is_some() {
            run.depth += 1;
        } else if run.depth > 0 {
            run.depth -= u64::from(summary.is_some());
        } else if let Some(summary) = summary {
            let tally = Tally {
                passed: count_of(summary, &["passed", "measured"]),
                failed: count_of(summary, &["failed"]),
                skipped: count_of(summary, &["ignored"]),
                ..Tally::default()
            };
            if tally.total() == run.announced && (tally.failed > 0) == run.listed.is_some() {
                self.end_run();
                runs.add(tally);
            }
        } else {
            run.hear(line);
        }
    }

    fn is_running(&self) -> bool {
        self.run.is_some()
    }
}

impl Run {
    fn hear(&mut self, line: &str) {
        if line == "failures:" {
            self.listed = Some(Vec::new());
            self.shown = None;
        }
        let Some(listed) = &mut self.listed else { return };
        if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.shown = Some(name.to_owned());
            if self.causes.len() < MAX_FAILURES {
                self.causes.insert(name.to_owned(), RustCause::default());
            }
        } else if let Some(name) = &self.shown {
            if let Some(cause) = self.causes.get_mut(name) {
                cause.hear(line);
            }
        } else if let Some(name) = line.strip_prefix("    ")
            && listed.len() < MAX_FAILURES
        {
            listed.push(name.to_owned());
        }
    }
}

impl Cargo {
    fn hear_cargo(&mut self, line: &str, runs: &mut Runs) {
        let is_target = line.starts_with("     Running ") && line.ends_with(')');
        self.begun_targets += u64::from(is_target || line.starts_with("   Doc-tests "));
        if !is_rust_error(line) {
            return;
        }
        if let Some(target) = line.strip_prefix("error: test failed, to rerun pass ") {
            if self.failed_targets.len() < MAX_FAILURES {
                self.failed_targets.push(target.trim_matches('`').to_owned());
            }
        } else if line.ends_with(" target failed:") || line.ends_with(" targets failed:") {
            self.has_gone_past_failures = true;
            runs.confirm_failures();
        } else if let Some(rest) = line.strip_prefix("error: could not compile `")
            && let Some((package, target)) = rest.split_once('`')
        {
            self.broken_package.get_or_insert_with(|| package.to_owned());
            self.is_test_build |= target.contains(" test)") || target.contains("(test ");
        } else {
            self.build_errors.add(line);
        }
    }

    fn end_run(&mut self) {
        self.ended_runs += 1;
        let Some(Run { listed: Some(listed), mut causes, .. }) = self.run.take() else { return };
        let is_of_docs = listed.iter().any(|name| name.contains("(line "));
        let run_number = (!is_of_docs).then_some(self.failed_runs);
        self.failed_runs += usize::from(!is_of_docs);
        for name in listed.iter().take(MAX_FAILURES - self.failures.len()) {
            let found = causes.remove(name).unwrap_or_default();
            let lasting_name = name.split_once("(line ").map_or(name.as_str(), |(start, _)| start);
            self.failures.push((run_number, found.cause.failure(lasting_name, true)));
        }
    }
}

/// Reads `running 3 tests`.
fn announced_count(line: &str) -> Option<u64> {
    let (count, noun) = leading_number(line.strip_prefix("running ")?)?;
    ["test", "tests"].contains(&noun).then_some(count)
}

/// Puts together what the two streams said.
pub fn join(output: &mut Cargo, error: &mut Cargo, runs: &mut Runs) {
    let ended_runs = output.ended_runs + error.ended_runs;
    let targets = [&output.failed_targets[..], &error.failed_targets[..]].concat();
    let failed_runs = output.failed_runs + error.failed_runs;
    // A target with a harness of its own says nothing that can be counted.
    let has_unread_target =
        output.begun_targets + error.begun_targets > ended_runs || targets.len() > failed_runs;
    if ended_runs > 0 && has_unread_target {
        runs.doubt();
    }
    let has_gone_past_failures = output.has_gone_past_failures || error.has_gone_past_failures;

    for cargo in [output, error] {
        for (run_number, mut failure) in cargo.failures.drain(..) {
            if targets.len() == cargo.failed_runs
                && let Some(target) = run_number.and_then(|number| targets.get(number))
            {
                failure.name += &format!(" ({target})");
            }
            runs.name(failure);
            if !has_gone_past_failures {
                runs.stop_early();
            }
        }

        let Some(package) = cargo.broken_package.take() else { continue };
        if runs.count() > 0 {
            // A test may have wanted this build to fail.
            runs.doubt();
        } else if cargo.is_test_build {
            let failures = vec![cargo.build_errors.failure(package, false)];
            runs.add(Tally { failed: 1, failures, has_stopped_early: true, ..Tally::default() });
        }
    }
}
