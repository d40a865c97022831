//! What the agent is told of a proof that did not pass at a stop.

use super::ruling::{About, Failure};
use crate::base::process::RunFailure;
use crate::checks::proofs::{Outcome, command_to_prove};
use crate::config::Proof;

/// The failure that blocks a stop, if the outcome amounts to one. `subject` is the proof's name, with
/// its checkout if that is not the agent's own.
pub fn failure_of(proof: &Proof, subject: &str, outcome: &Outcome) -> Option<Failure> {
    let prove = command_to_prove(proof);
    let detail = match outcome {
        _ if proof.optional => return None,
        Outcome::Passed { .. } | Outcome::NotRun(RunFailure::AlreadyRunning) => return None,
        Outcome::Failed { failure, .. } => {
            let (why, tail) = failure.split_once('\n').unwrap_or((failure, ""));
            format!("{why}. To try again: {prove}\n{tail}")
        }
        Outcome::Unsettled(why) => {
            format!("{why}, so it is not proven. When nothing else is writing, run: {prove}")
        }
        Outcome::NotRun(RunFailure::NotApproved) => {
            format!(
                "it has not passed on these files, and the hook is not approved to run it. Run: {prove}"
            )
        }
        Outcome::NotRun(why) => format!("{why}. Run it yourself, and allow it time: {prove}"),
    };
    Some(Failure::new(subject, detail.trim_end()).about(About::Files(proof.paths.clone())))
}
