//! All that one `prove` has found, in each of its forms.

use std::collections::BTreeSet;

use serde_json::json;

use super::attempt::Attempt;
use crate::base::output;
use crate::base::text::printable;
use crate::ledger::Criterion;
use crate::patterns::secrets;
use crate::report::branch::Compared;
use crate::report::{self, Report, Trust};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Text,
    Json,
    Markdown,
}

pub struct Results<'a> {
    pub attempts: Vec<Attempt<'a>>,
    pub criteria: Vec<Criterion>,
    /// With `--base`, one for each attempt.
    pub compared: Vec<Compared<'a>>,
    /// Only where all of the base's proofs were run.
    pub report: Option<Report>,
}

impl Results<'_> {
    pub fn are_ok(&self) -> bool {
        !self.attempts.iter().any(Attempt::fails_the_command)
            && self.criteria.iter().all(Criterion::holds)
            && self.report.as_ref().is_none_or(|report| report.verdict != Trust::NotProven)
    }

    pub fn print(&self, form: Form, was_watched: bool) {
        match form {
            Form::Json => output::json(&self.as_json()),
            Form::Text => self.lines(was_watched).iter().for_each(output::line),
            Form::Markdown => {
                self.lines(was_watched).iter().for_each(output::remark);
                self.report.iter().map(report::as_markdown).for_each(output::line);
            }
        }
    }

    fn lines(&self, was_watched: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, attempt) in self.attempts.iter().enumerate() {
            for line in attempt.lines(self.compared.get(index), was_watched) {
                // A comparison names files, which have not been through a proof's output.
                lines.push(printable(&secrets::redact(&line, &mut BTreeSet::new())));
            }
        }
        for criterion in &self.criteria {
            let command = criterion.command();
            let command = command.as_deref().unwrap_or("");
            lines.push(format!("{} {}: `{command}`", criterion.id, criterion.state));
        }
        lines.extend(self.report.as_ref().map(report::verdict_for_terminal));
        lines
    }

    fn as_json(&self) -> serde_json::Value {
        let attempts = self.attempts.iter().enumerate();
        let proofs: Vec<_> =
            attempts.map(|(index, attempt)| attempt.as_json(self.compared.get(index))).collect();
        let criteria: Vec<_> = self.criteria.iter().map(Criterion::as_json).collect();
        let mut object = json!({"ok": self.are_ok(), "proofs": proofs, "criteria": criteria});
        if let Some(Report { verdict, reasons, branch: Some(branch), .. }) = &self.report {
            object["verdict"] = json!(verdict);
            object["reasons"] = json!(reasons);
            object["findings"] = json!(branch.findings);
        }
        object
    }
}
