//! The findings of `doctor`, as people read them.

use std::fmt;

use console::style;
use ghost_runtime::agents;
use ghost_runtime::base::layout::hanging;
use ghost_runtime::base::text::{counted, printable};

use crate::doctor::{Finding, Report, Status};

pub struct Listing {
    lines: Vec<Finding>,
    /// The number of checks that passed, of warnings and of failures.
    counts: [usize; 3],
}

impl Listing {
    /// Every install wires the custom agent, so it is listed only if `shows_custom` or if it has a fault.
    pub fn of(report: &Report, is_verbose: bool, shows_custom: bool) -> Self {
        let (mut lines, mut counts) = (Vec::new(), [0; 3]);
        for group in report.checks.chunk_by(|one, next| agent_of(one) == agent_of(next)) {
            let agent = group.first().and_then(agent_of).filter(|_| !is_verbose);
            let (passed, faults): (Vec<_>, Vec<_>) =
                group.iter().partition(|it| it.status == Status::Ok);
            if agent == Some(agents::MANUAL.id) && !shows_custom && faults.is_empty() {
                continue;
            }
            group.iter().for_each(|finding| counts[finding.status as usize] += 1);
            match agent.filter(|_| passed.len() > 1) {
                Some(id) => lines
                    .extend([folded(id, &passed)].into_iter().chain(faults.into_iter().cloned())),
                None => lines.extend_from_slice(group),
            }
        }
        Self { lines, counts }
    }
}

fn agent_of(finding: &Finding) -> Option<&'static str> {
    Some(agents::named(finding.id.split_once('.')?.0)?.id)
}

/// The last call is spelled out, since that check also passes for an agent that has never called.
fn folded(agent: &str, passed: &[&Finding]) -> Finding {
    let (calls, others): (Vec<&Finding>, Vec<_>) =
        passed.iter().partition(|finding| finding.id.ends_with(".last-call"));
    let topics = Vec::from_iter(others.iter().map(|it| &it.id[agent.len() + 1..])).join(", ");
    let last_call = String::from_iter(calls.iter().map(|call| format!("; {}", call.message)));
    let message = format!("passed: {topics}{last_call}");
    Finding { id: agent.to_owned(), status: Status::Ok, message, fix: None }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.lines.iter().map(|finding| finding.id.len()).max().unwrap_or_default();
        for Finding { id, status, message, fix } in &self.lines {
            let label = match status {
                Status::Ok => style("ok  ").green(),
                Status::Warn => style("warn").yellow(),
                Status::Fail => style("FAIL").red().bold(),
            };
            let label = format!("{label}  {id:width$}  ");
            writeln!(formatter, "{}", hanging(&label, &printable(message)))?;
            if let Some(fix) = fix {
                let label = format!("      {:width$}  Fix: ", "");
                writeln!(formatter, "{}", hanging(&label, &printable(fix)))?;
            }
        }
        let [passed, warnings, failures] = self.counts;
        let (warnings, failures) = (counted(warnings, "warning"), counted(failures, "failure"));
        write!(formatter, "\n{passed} passed, {warnings}, {failures}.")
    }
}
