//! The findings of `doctor`, as people read them.

use std::fmt;

use console::style;
use ghost_runtime::agents;
use ghost_runtime::base::layout::hanging;
use ghost_runtime::base::text::{counted, printable};

use crate::doctor::{Finding, Report, Status};

#[derive(Default)]
pub struct Listing {
    lines: Vec<Finding>,
    passed: usize,
    warnings: usize,
    failures: usize,
}

impl Listing {
    /// Every install wires the custom agent, so it is listed only if `shows_custom` or if it has a fault.
    pub fn of(report: &Report, is_verbose: bool, shows_custom: bool) -> Self {
        let mut listing = Self::default();
        for group in report.checks.chunk_by(|one, next| agent_of(one) == agent_of(next)) {
            match agent_of(&group[0]) {
                Some(agent) if !is_verbose => {
                    let has_fault = group.iter().any(|finding| finding.status != Status::Ok);
                    if agent != agents::MANUAL.id || shows_custom || has_fault {
                        listing.add_folded(agent, group);
                    }
                }
                _ => listing.add(group),
            }
        }
        listing
    }

    fn add(&mut self, findings: &[Finding]) {
        self.count(findings);
        self.lines.extend_from_slice(findings);
    }

    /// Gives all the checks that passed for `agent` one line.
    fn add_folded(&mut self, agent: &str, findings: &[Finding]) {
        let (passed, faults): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.status == Status::Ok);
        if passed.len() > 1 {
            self.count(findings);
            self.lines.push(folded(agent, &passed));
            self.lines.extend(faults.into_iter().cloned());
        } else {
            self.add(findings);
        }
    }

    fn count(&mut self, findings: &[Finding]) {
        for finding in findings {
            match finding.status {
                Status::Ok => self.passed += 1,
                Status::Warn => self.warnings += 1,
                Status::Fail => self.failures += 1,
            }
        }
    }
}

/// The id of a check on an agent is `AGENT.TOPIC`.
fn agent_of(finding: &Finding) -> Option<&'static str> {
    let (prefix, _) = finding.id.split_once('.')?;
    agents::named(prefix).map(|agent| agent.id)
}

/// The last call is spelled out, since that check also passes for an agent that has never called.
fn folded(agent: &str, passed: &[&Finding]) -> Finding {
    let mut topics = Vec::new();
    let mut last_call = String::new();
    for finding in passed {
        if finding.id.ends_with(".last-call") {
            last_call += &format!("; {}", finding.message);
        } else {
            topics.push(&finding.id[agent.len() + 1..]);
        }
    }
    let message = format!("passed: {}{last_call}", topics.join(", "));
    Finding { id: agent.to_owned(), status: Status::Ok, message, fix: None }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.lines.iter().map(|finding| finding.id.len()).max().unwrap_or(0);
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

        let warnings = counted(self.warnings, "warning");
        let failures = counted(self.failures, "failure");
        write!(formatter, "\n{} passed, {warnings}, {failures}.", self.passed)
    }
}
