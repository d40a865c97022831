//! Guards: hard rules that hold whatever the agent has read. They are asked before the session's lock is
//! taken, and nothing that goes wrong with its state turns them off.

pub mod conditions;
mod message;
mod search;

pub use message::sentence;
pub use search::{Hit, hits};

use super::call::Call;
use crate::config::guard::Action;
use crate::ledger::reminder;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::session::guards::GuardSet;

pub const UNPARSED: &str =
    "A part of this command could not be parsed, so the guards did not see that part.";

/// Also gives the label and the action of each guard that took effect.
pub fn judge(context: &HookContext<'_>, call: &Call<'_>) -> (Verdict, Vec<(String, Action)>) {
    let (set, ledger, mut verdict) =
        (GuardSet::in_force(context), &context.session.ledger, Verdict::default());
    let prohibitions = ledger.prohibitions().unwrap_or_else(|problem| {
        verdict.warn(format!("{problem} Until then what the user forbade is not enforced."));
        Vec::new()
    });
    if set.is_empty() && prohibitions.is_empty() {
        return (verdict, Vec::new());
    }
    verdict.for_log.extend(call.script.has_unparsed_part.then_some(UNPARSED));
    let hits = hits(&set, &prohibitions, call);
    let Some(strictest) = hits.iter().map(|hit| hit.guard.action).max() else {
        return (verdict, Vec::new());
    };
    let with_action = |action| Vec::from_iter(hits.iter().filter(|hit| hit.guard.action == action));
    let ledger_command = || reminder::command(ledger, context.project, context.environment);
    verdict.decide(match strictest {
        Action::Warn => Decision::NoObjection,
        Action::Ask if context.capabilities.can_ask => {
            Decision::Ask(message::question(&with_action(strictest)))
        }
        _ => Decision::Deny(message::denial(&with_action(strictest), &ledger_command())),
    });
    if verdict.denial().is_none() {
        verdict.for_model.extend(with_action(Action::Warn).into_iter().map(sentence));
    }
    let is_told = |hit: &&Hit| hit.guard.action == strictest || verdict.denial().is_none();
    let told =
        hits.iter().filter(is_told).map(|hit| (hit.guard.label(), hit.guard.action)).collect();
    (verdict, told)
}
