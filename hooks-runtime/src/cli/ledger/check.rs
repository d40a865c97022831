//! `ghost-runtime ledger check`.

use std::fmt;
use std::process::ExitCode;

use serde::Serialize;

use crate::base::problem::Result;
use crate::base::{limits, output};
use crate::cli::standard_input::StandardInput;
use crate::hook::criteria;
use crate::hook::running_turn::RunningTurn;
use crate::ledger::completion::{self, Review};
use crate::ledger::{Criterion, CriterionState, Ledger};
use crate::proofs::{self, command_to_prove};
use crate::settings::{Check, store};
use crate::worktree::Worktree;

#[derive(Serialize)]
struct Answer {
    accepted: bool,
    /// Why the completion check was not accepted.
    reason: Option<String>,
    met: Vec<String>,
    failed: Vec<String>,
}

pub fn run(ledger: &Ledger, worktree: &Worktree<'_>, as_json: bool) -> Result<ExitCode> {
    let reply = StandardInput::default().text(limits::FILE_BYTES)?;
    output::warnings(&ledger.repair().map_err(super::mention_sandbox)?);
    let criteria = criteria::judged(ledger, worktree)?;
    let review = completion::review(&reply, &criteria);
    let mut faults = unpassed_proofs(ledger, worktree);
    let objection = |it: &Criterion| Some(format!("{}: {}", it.id, review.objection_to(it, "")?));
    faults.extend(criteria.iter().filter_map(objection));
    faults.extend(fault_in_block(ledger, &criteria, &review));
    let accepted = faults.is_empty();
    ledger.record_review(&reply, &criteria, &review, accepted).map_err(super::mention_sandbox)?;
    let ids_where = |belongs: &dyn Fn(&Criterion) -> bool| {
        criteria.iter().filter(|it| accepted && belongs(it)).map(|it| it.id.clone()).collect()
    };
    let outcome = Answer {
        accepted,
        reason: (!accepted).then(|| faults.join("\n")),
        met: ids_where(&|it| {
            review.attests(it) || review.state_of(it, true) == CriterionState::Proven
        }),
        failed: ids_where(&|it| review.concedes(it)),
    };
    match &outcome.reason {
        Some(reason) if !as_json => output::remark(format_args!("error: {reason}")),
        _ => output::report(&outcome, as_json),
    }
    Ok(if outcome.accepted { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fault_in_block(ledger: &Ledger, criteria: &[Criterion], review: &Review) -> Option<String> {
    let open = Vec::from_iter(criteria.iter().filter(|it| it.needs_claim()).cloned());
    let advice = match review {
        Review::Accepted { .. } => return None,
        Review::Refused(fault) => return Some(format!("The block was refused: {fault}")),
        Review::NoBlock if !open.is_empty() => completion::request(&open, ""),
        Review::NoBlock if criteria.iter().any(|it| !it.ties.is_empty()) => return None,
        Review::NoBlock => format!("Session {} has no unmet criteria.", ledger.session.name()),
    };
    Some(format!("There is no [completion-check] block on standard input. {advice}"))
}

/// A stop would run these, which this command may not do. Where no hook tells us what the session has
/// changed, every proof is due.
fn unpassed_proofs(ledger: &Ledger, worktree: &Worktree<'_>) -> Vec<String> {
    let due = match RunningTurn::of(&ledger.session, worktree) {
        Some(turn) => turn.into_due_proofs(worktree),
        // A ledger can be used in a folder that has no config.
        None => match store::open(worktree.environment, worktree.project)
            .and_then(|store| store.load())
        {
            Ok(loaded) => loaded.config.proofs,
            Err(_) => Vec::new(),
        },
    };
    let unpassed =
        due.iter().filter(|proof| !proof.optional && !proofs::has_passed(worktree, proof));
    let advice = |proof: &Check| {
        format!(
            "The proof `{}` has not passed on these files. Run: {}",
            proof.name,
            command_to_prove(proof)
        )
    };
    unpassed.map(advice).collect()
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
