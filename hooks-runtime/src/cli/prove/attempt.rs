//! One proof's result, as `prove` prints it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::base::process::RunFailure;
use crate::checks::{Ending, Outcome, ProofState};
use crate::patterns::secrets;
use crate::proofs;
use crate::proofs::comparison::OldVerdict;
use crate::report::branch::Compared;
use crate::settings::Check;

/// The first line of a failure names this many tests itself.
const NAMED_IN_LINE: usize = 5;
const MOST_LISTED: usize = 50;

pub struct Attempt<'a> {
    pub proof: &'a Check,
    pub outcome: Outcome,
}

/// The command as it can be repeated from the project's root, without its secrets.
pub fn redacted(proof: &Check) -> String {
    secrets::redact(&proof.command_line(), &mut BTreeSet::new())
}

impl Attempt<'_> {
    pub fn fails_the_command(&self) -> bool {
        match self.outcome.ending {
            Ending::Passed | Ending::Reused | Ending::Unsettled => false,
            // A proof that calls `prove` does not fail for being the one that runs.
            Ending::NotRun(RunFailure::AlreadyRunning) => false,
            _ => !self.proof.optional,
        }
    }

    /// Someone who has watched the run has seen its output already.
    pub fn lines(&self, compared: Option<&Compared<'_>>, was_watched: bool) -> Vec<String> {
        let Self { proof, outcome } = self;
        let mut lines = vec![self.first_line(compared)];
        if let Some(Compared { comparison, new_tests, .. }) = compared {
            if comparison.old_tests.verdict == OldVerdict::Passed {
                lines.push(format!("{}: the old tests pass too", proof.name));
            }
            lines.extend(new_tests.remark().map(|remark| format!("{}: {remark}", proof.name)));
        }
        if !was_watched && matches!(outcome.ending, Ending::Failed | Ending::Broke) {
            let failures = outcome.said.tally().into_iter().flat_map(|tally| &tally.failures);
            let unnamed = failures.skip(NAMED_IN_LINE).take(MOST_LISTED);
            lines.extend(unnamed.map(|failure| format!("  also {}", failure.name)));
            lines.extend(outcome.full_detail().lines().skip(1).map(|line| format!("  {line}")));
        }
        lines
    }

    fn first_line(&self, compared: Option<&Compared<'_>>) -> String {
        let Self { proof, outcome } = self;
        if let Some(obstacle) = &outcome.obstacle {
            return format!("{} cannot start: {obstacle}", proof.name);
        }
        let plain = format!("{} {}", proof.name, proofs::summary(outcome));
        let line = match compared {
            Some(compared) => compared.comparison.line(&proof.name, outcome),
            None => plain.clone(),
        };
        let more = match outcome.ending {
            _ if line != plain => String::new(),
            Ending::Reused => " on these files already; --force runs it again".to_owned(),
            Ending::Failed | Ending::Broke => {
                format!(": {}", outcome.full_detail().lines().next().unwrap_or(""))
            }
            _ => String::new(),
        };
        line + &more
    }

    pub fn as_json(&self, compared: Option<&Compared<'_>>) -> Value {
        let Self { proof, outcome } = self;
        let (state, detail) = match outcome.ending {
            Ending::Passed | Ending::Reused => (ProofState::Passed, None),
            Ending::Failed | Ending::Broke | Ending::Unreadable => {
                (ProofState::Failed, Some(outcome.full_detail()))
            }
            Ending::Unsettled => (ProofState::Stale, Some(outcome.detail.as_str())),
            Ending::NotRun(_) | Ending::NothingToCheck => {
                (ProofState::NotRun, Some(outcome.detail.as_str()))
            }
        };
        let has_result = matches!(state, ProofState::Passed | ProofState::Failed);
        let mut object = json!({
            "name": proof.name,
            "command": redacted(proof),
            "state": state,
            "seconds": has_result.then_some(outcome.seconds),
            "ran": state != ProofState::NotRun && outcome.ending != Ending::Reused,
            "tests": outcome.said.counts(),
            "detail": detail,
        });
        if let Some(Compared { comparison, new_tests, .. }) = compared {
            object["old_tests"] = comparison.old_tests.verdict.name().into();
            object["new_tests"] = new_tests.name().into();
        }
        object
    }
}
