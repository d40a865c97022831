//! `ghost-runtime ledger check`.

use std::fmt;
use std::process::ExitCode;

use serde::Serialize;

use crate::base::problem::Result;
use crate::base::{limits, output};
use crate::cli::standard_input::StandardInput;
use crate::ledger::Ledger;
use crate::ledger::completion::{self, Review};

#[derive(Default, Serialize)]
struct Outcome {
    accepted: bool,
    /// Why the completion check was not accepted.
    reason: Option<String>,
    met: Vec<String>,
    failed: Vec<String>,
}

pub fn run(ledger: &Ledger, as_json: bool) -> Result<ExitCode> {
    let reply = StandardInput::default().text(limits::FILE_BYTES)?;
    output::warnings(&ledger.repair().map_err(super::mention_sandbox)?);
    let refused = |reason| Outcome { reason: Some(reason), ..Outcome::default() };
    let criteria = ledger.criteria()?;
    let review = completion::review(&reply, &criteria);
    ledger.record_review(&reply, &criteria, &review).map_err(super::mention_sandbox)?;
    let outcome = match review {
        Review::Accepted { met, failed } => Outcome { accepted: true, reason: None, met, failed },
        Review::Refused(fault) => refused(format!("The block was refused: {fault}")),
        Review::NoBlock => {
            let advice = match ledger.unmet_criteria()?.as_slice() {
                [] => format!("Session {} has no unmet criteria.", super::name_of(ledger)),
                unmet => completion::request(unmet),
            };
            refused(format!("There is no [completion-check] block on standard input. {advice}"))
        }
    };
    match &outcome.reason {
        Some(reason) if !as_json => output::remark(format_args!("error: {reason}")),
        _ => output::report(&outcome, as_json),
    }
    Ok(if outcome.accepted { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Accepted.")?;
        if self.met.is_empty() && self.failed.is_empty() {
            return formatter.write_str(" The ledger has no criteria, so none was marked.");
        }
        for (label, ids) in [("Met", &self.met), ("Still unmet", &self.failed)] {
            if !ids.is_empty() {
                write!(formatter, " {label}: {}.", ids.join(", "))?;
            }
        }
        Ok(())
    }
}
