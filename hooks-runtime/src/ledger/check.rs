//! Judges the criteria on request, as a stop would.

use std::fmt;

use serde::Serialize;

use super::Ledger;
use super::completion::{self, Review};
use super::criteria::{Criterion, CriterionState};
use crate::base::problem::Result;

#[derive(Serialize)]
pub struct Answer {
    pub accepted: bool,
    /// Why the completion check was not accepted.
    pub reason: Option<String>,
    met: Vec<String>,
    failed: Vec<String>,
}

impl Ledger {
    /// Judges `criteria` with any completion check in `reply`, and records the result. `faults` are those
    /// that the caller has found already. Any fault keeps every criterion from becoming met.
    pub fn check(
        &self,
        reply: &str,
        criteria: &[Criterion],
        mut faults: Vec<String>,
    ) -> Result<Answer> {
        let review = completion::review(reply, criteria);
        for criterion in criteria {
            if let Some(objection) = review.objection_to(criterion, "") {
                faults.push(format!("{}: {objection}", criterion.id));
            }
        }
        faults.extend(self.fault_in_block(criteria, &review));

        self.record_review(reply, criteria, &review, faults.is_empty())?;
        Ok(if faults.is_empty() {
            Answer::accepting(criteria, &review)
        } else {
            Answer::refusing(&faults)
        })
    }

    fn fault_in_block(&self, criteria: &[Criterion], review: &Review) -> Option<String> {
        let open: Vec<_> =
            criteria.iter().filter(|criterion| criterion.needs_claim()).cloned().collect();
        let advice = match review {
            Review::Accepted { .. } => return None,
            Review::Refused(fault) => return Some(format!("The block was refused: {fault}")),
            Review::NoBlock if !open.is_empty() => completion::request(&open, ""),
            Review::NoBlock if criteria.iter().any(Criterion::has_proofs) => return None,
            Review::NoBlock => format!("Session {} has no unmet criteria.", self.session.name()),
        };
        Some(format!("There is no [completion-check] block on standard input. {advice}"))
    }
}

impl Answer {
    fn accepting(criteria: &[Criterion], review: &Review) -> Self {
        let mut met = Vec::new();
        let mut failed = Vec::new();
        for criterion in criteria {
            if review.concedes(criterion) {
                failed.push(criterion.id.clone());
            } else if review.attests(criterion) || criterion.state == CriterionState::Proven {
                met.push(criterion.id.clone());
            }
        }
        Self { accepted: true, reason: None, met, failed }
    }

    fn refusing(faults: &[String]) -> Self {
        Self {
            accepted: false,
            reason: Some(faults.join("\n")),
            met: Vec::new(),
            failed: Vec::new(),
        }
    }
}

impl fmt::Display for Answer {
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
