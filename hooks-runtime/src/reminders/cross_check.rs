//! The cross-check: compares measured counts with those that the config expects, once per model context. The heal
//! command of a count that has drifted runs at most once.

use std::time::{Duration, Instant};

use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::text;
use crate::checks::{Echo, Ending, Outcome, Runner};
use crate::settings::Check;
use crate::settings::check::ExpectedCount;

const TOTAL_TIME_LIMIT: Duration = Duration::from_secs(15);

struct Measured<'a> {
    check: &'a Check,
    count: &'a ExpectedCount,
    outcome: Outcome,
    was_healed: bool,
}

struct CrossCheck<'a> {
    runner: &'a Runner<'a>,
    deadline: Instant,
}

/// Measures the counts, heals those that allow it, and returns the report for the model.
pub fn run(runner: &Runner<'_>, checks: &[Check]) -> String {
    let cross_check = CrossCheck { runner, deadline: Instant::now() + TOTAL_TIME_LIMIT };
    let mut all = Vec::new();
    for check in checks {
        let Some(count) = check.expected_count() else { continue };
        all.push(Measured { check, count, outcome: cross_check.measure(check), was_healed: false });
    }
    let mut heal_failures = Vec::new();
    for measured in &mut all {
        if let Err(why) = cross_check.heal(measured) {
            heal_failures.push(format!("  ERROR: {}: heal_command: {why}", measured.check.name));
        }
    }

    let mut lines = vec![headline(&all)];
    lines.extend(all.iter().filter_map(Measured::fault));
    lines.extend(heal_failures);
    lines.extend(all.iter().filter_map(Measured::suggestion));
    lines.join("\n")
}

impl CrossCheck<'_> {
    /// The error says why there is none.
    fn time_for(&self, check: &Check) -> Result<Duration, String> {
        match self.deadline.saturating_duration_since(Instant::now()) {
            Duration::ZERO => Err(format!(
                "not run, because the {} s for all counts were used up",
                TOTAL_TIME_LIMIT.as_secs()
            )),
            left => Ok(left.min(check.time_limit())),
        }
    }

    fn measure(&self, check: &Check) -> Outcome {
        match self.time_for(check) {
            Ok(time_limit) => self.runner.check_with(check, Echo::Off, time_limit),
            Err(why) => {
                Outcome::new(check, Ending::NotRun(RunFailure::OutOfTime(TOTAL_TIME_LIMIT)), why)
            }
        }
    }

    fn heal(&self, measured: &mut Measured<'_>) -> Result<(), String> {
        let Some(command) = measured.count.automatic_heal() else { return Ok(()) };
        if measured.drifted_to().is_none() {
            return Ok(());
        }
        self.runner
            .measure(command, self.time_for(measured.check)?)
            .map_err(|failure| failure.to_string())?;
        measured.outcome = self.measure(measured.check);
        measured.was_healed = measured.outcome.has_passed();
        Ok(())
    }
}

impl Measured<'_> {
    fn drifted_to(&self) -> Option<i64> {
        if self.outcome.ending == Ending::Failed { self.outcome.detail.parse().ok() } else { None }
    }

    fn fault(&self) -> Option<String> {
        let name = &self.check.name;
        let detail = &self.outcome.detail;
        match (&self.outcome.ending, self.drifted_to()) {
            (Ending::Passed, _) => None,
            (_, Some(actual)) => {
                Some(format!("  DRIFT: {name}: expected {}, got {actual}", self.count.expected))
            }
            (Ending::Failed, None) => Some(format!(
                "  ERROR: {name}: not a whole number: `{}`",
                text::one_line(text::head(detail, 80))
            )),
            (_, None) => Some(format!("  ERROR: {name}: {detail}")),
        }
    }

    fn suggestion(&self) -> Option<String> {
        let actual = self.drifted_to()?;
        let name = &self.check.name;
        let write_back = format!(
            "if {actual} is right, ask the user to change `expected` from {} to {actual}",
            self.count.expected
        );
        Some(match &self.count.heal_command {
            Some(heal) => format!(
                "SUGGESTED FIX for '{name}': {write_back}; otherwise see why `{heal}` is needed."
            ),
            None => format!("UNRESOLVED DRIFT '{name}': {write_back}; otherwise find the cause."),
        })
    }
}

fn headline(all: &[Measured<'_>]) -> String {
    let holding = all.iter().filter(|measured| measured.outcome.has_passed()).count();
    let healed = all.iter().filter(|measured| measured.was_healed).count();
    let drifted = all.iter().filter(|measured| measured.drifted_to().is_some()).count();
    let mut line = format!("Cross-check: {}/{} passed", holding - healed, all.len());
    for (count, label) in
        [(healed, "auto-healed"), (drifted, "DRIFTED"), (all.len() - holding - drifted, "errors")]
    {
        if count > 0 {
            line += &format!(", {count} {label}");
        }
    }
    line
}
