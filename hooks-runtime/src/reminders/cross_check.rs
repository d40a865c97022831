//! The cross-check: compares measured counts with those that the config expects, once per model
//! context. The heal command of a count that has drifted runs at most once.

use std::time::{Duration, Instant};

use crate::base::text;
use crate::checks::Runner;
use crate::settings::ExpectedCount;

const COMMAND_TIME_LIMIT: Duration = Duration::from_secs(10);
const TOTAL_TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Debug, PartialEq)]
enum Finding {
    Passed,
    Healed,
    Drifted(i64),
    Error(String),
}

/// Measures the counts, heals those that allow it, and returns the report for the model.
pub fn run(runner: &Runner<'_>, counts: &[ExpectedCount]) -> String {
    let deadline = Instant::now() + TOTAL_TIME_LIMIT;
    let run = |command: &str| match deadline.saturating_duration_since(Instant::now()) {
        Duration::ZERO => Err(format!(
            "not run, as the {} s for all counts were used up",
            TOTAL_TIME_LIMIT.as_secs()
        )),
        left => runner
            .measure(command, left.min(COMMAND_TIME_LIMIT))
            .map_err(|failure| failure.to_string()),
    };
    let measure = |count: &ExpectedCount| match run(&count.command) {
        Ok(printed) => match printed.parse() {
            Ok(actual) if actual == count.expected => Finding::Passed,
            Ok(actual) => Finding::Drifted(actual),
            Err(_) => Finding::Error(format!(
                "not a whole number: `{}`",
                text::one_line(text::head(&printed, 80))
            )),
        },
        Err(why) => Finding::Error(why),
    };

    let mut findings: Vec<_> = counts.iter().map(measure).collect();
    let mut heal_failures = Vec::new();
    for (count, finding) in counts.iter().zip(&mut findings) {
        let Some(heal) = count
            .heal_command
            .as_ref()
            .filter(|_| count.auto_heal && matches!(finding, Finding::Drifted(_)))
        else {
            continue;
        };
        match run(heal).map(|_| measure(count)) {
            Ok(Finding::Passed) => *finding = Finding::Healed,
            Ok(after) => *finding = after,
            Err(why) => heal_failures.push(format!("  ERROR: {}: heal_command: {why}", count.name)),
        }
    }

    let mut lines = report(counts, &findings);
    lines.extend(heal_failures);
    lines.extend(counts.iter().zip(&findings).filter_map(suggestion));
    lines.join("\n")
}

fn report(counts: &[ExpectedCount], findings: &[Finding]) -> Vec<String> {
    let tally =
        |wanted: fn(&Finding) -> bool| findings.iter().filter(|finding| wanted(finding)).count();
    let extras = [
        (tally(|finding| *finding == Finding::Healed), "auto-healed"),
        (tally(|finding| matches!(finding, Finding::Drifted(_))), "DRIFTED"),
        (tally(|finding| matches!(finding, Finding::Error(_))), "errors"),
    ];
    let extras: String =
        extras.iter().filter(|(n, _)| *n > 0).map(|(n, label)| format!(", {n} {label}")).collect();
    let passed = tally(|finding| *finding == Finding::Passed);
    let details = counts.iter().zip(findings).filter_map(|(count, finding)| match finding {
        Finding::Drifted(actual) => {
            Some(format!("  DRIFT: {}: expected {}, got {actual}", count.name, count.expected))
        }
        Finding::Error(why) => Some(format!("  ERROR: {}: {why}", count.name)),
        Finding::Passed | Finding::Healed => None,
    });
    std::iter::once(format!("Cross-check: {passed}/{} passed{extras}", counts.len()))
        .chain(details)
        .collect()
}

fn suggestion((count, finding): (&ExpectedCount, &Finding)) -> Option<String> {
    let Finding::Drifted(actual) = finding else { return None };
    let ExpectedCount { name, expected, .. } = count;
    let write_back = format!(
        "if {actual} is right, ask the user to change `expected` from {expected} to {actual}"
    );
    Some(match &count.heal_command {
        Some(heal) => format!(
            "SUGGESTED FIX for '{name}': {write_back}; otherwise see why `{heal}` is needed."
        ),
        None => format!("UNRESOLVED DRIFT '{name}': {write_back}; otherwise find the cause."),
    })
}
