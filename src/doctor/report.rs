//! The one list of findings, from which both the text and the JSON are printed.

use ghost_runtime::base::problem::Problem;
use serde::Serialize;

pub const RUN_FIX: &str = "Run `ghost-setup doctor --fix`.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// The check's id, which stays the same across versions. A check that finds several faults
    /// reports each under the same id.
    pub id: String,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub ok: bool,
    pub checks: Vec<Finding>,
}

/// One check's findings so far.
#[must_use]
pub struct Check {
    id: String,
    findings: Vec<Finding>,
}

impl Check {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), findings: Vec::new() }
    }

    pub fn add(&mut self, status: Status, message: impl Into<String>, fix: impl Into<String>) {
        self.findings.push(Finding {
            id: self.id.clone(),
            status,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }

    pub fn warn(&mut self, message: impl Into<String>, fix: impl Into<String>) {
        self.add(Status::Warn, message, fix);
    }

    pub fn fail(&mut self, message: impl Into<String>, fix: impl Into<String>) {
        self.add(Status::Fail, message, fix);
    }

    pub fn problem(&mut self, status: Status, problem: Problem) {
        let message = match problem.place {
            Some(place) => format!("{place}: {}", problem.cause),
            None => problem.cause,
        };
        self.add(status, message, problem.next_step);
    }

    pub fn failed(mut self, problem: Problem) -> Vec<Finding> {
        self.problem(Status::Fail, problem);
        self.findings
    }

    /// The faults that were found or, if there are none, one passing finding that says `message`.
    pub fn or_ok(mut self, message: impl Into<String>) -> Vec<Finding> {
        if self.findings.is_empty() {
            self.findings.push(Finding {
                id: self.id,
                status: Status::Ok,
                message: message.into(),
                fix: None,
            });
        }
        self.findings
    }

    /// Only the faults that were found, for a check that is not worth a line when it passes.
    pub fn faults(self) -> Vec<Finding> {
        self.findings
    }
}

pub fn any_failed(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.status == Status::Fail)
}

impl Report {
    pub fn new(checks: Vec<Finding>, strict: bool) -> Self {
        let all_ok = checks.iter().all(|finding| finding.status == Status::Ok);
        Self { ok: if strict { all_ok } else { !any_failed(&checks) }, checks }
    }
}
