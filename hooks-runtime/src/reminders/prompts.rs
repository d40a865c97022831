//! What a prompt calls to mind: the checks that failed at the start, and a context that has grown long.

use super::ReminderMemory;
use crate::base::text;
use crate::checks::{Outcome, Status};
use crate::protocol::verdict::Verdict;
use crate::session::outbox::capped_list;

/// The Python harness searched the tier 1 rule of this name for failures, whatever its source.
pub const INFRA_REPORT: &str = "infra-report";

/// This is said once in a context. `read_report` gives the text of the rule [`INFRA_REPORT`].
pub fn tell_of_failures(
    checks: &[Outcome],
    read_report: impl FnOnce() -> Option<String>,
    memory: &mut ReminderMemory,
    verdict: &mut Verdict,
) {
    if memory.context.has_failures {
        return;
    }
    let mut failures: Vec<_> =
        checks.iter().filter(|check| check.status() == Status::Fail).map(Outcome::line).collect();
    if let Some(report) = read_report() {
        failures.extend(other_failures_in(&report, checks));
    }
    if failures.is_empty() {
        return;
    }
    memory.context.has_failures = true;
    verdict.tell_model(format!(
        "ACTION REQUIRED: {} failed at the start. Fix that or tell the user before you go on.{}",
        text::counted(failures.len(), "check"),
        capped_list(&failures)
    ));
}

/// The `[FAIL]` lines in a report of the user's own. The built-in report only repeats the checks, and their output
/// may quote the mark.
fn other_failures_in(report: &str, checks: &[Outcome]) -> Vec<String> {
    let mut failures = Vec::new();
    for line in report.lines().filter(|line| line.contains("[FAIL]")) {
        let line = text::printable(line.trim_start_matches(['-', '*', ' ']));
        if checks.iter().all(|check| text::printable(&check.line()) != line) {
            failures.push(line);
        }
    }
    failures
}

/// `warn_at` is `gates.prompt_health_warnings`.
pub fn warn_of_long_context(prompt_count: u64, warn_at: &[u64], verdict: &mut Verdict) {
    if warn_at.contains(&prompt_count) {
        verdict.tell_model(format!(
            "CONTEXT HEALTH: {prompt_count} prompts in this context. Save the work so far, and suggest /clear to the user."
        ));
    }
}
