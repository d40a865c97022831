//! Guards: hard rules that hold whatever the agent has read. They are asked before the session's lock is
//! taken, and nothing that goes wrong with its state turns them off.

pub mod built_in;
pub mod conditions;
pub mod diff;
mod findings;
pub mod lapses;
mod message;
pub mod own_files;
mod searches;
pub mod set;
mod subject;

use crate::ledger::reminder;
use crate::protocol::call::Call;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::settings::guard::Action;
use set::GuardSet;

pub use findings::{Findings, Hit, examine};
pub use message::{on_limit, sentence, way_round};

pub const UNPARSED: &str = "A part of this command could not be parsed, so the guards saw that part roughly or not at all.";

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
    verdict.for_log.extend(call.script.has_unparsed_part().then_some(UNPARSED));
    let findings = examine(&set, &prohibitions, call);
    let Some(strictest) = findings.action() else { return (verdict, Vec::new()) };
    let Findings { hits, limit } = findings;
    let with_action = |action| Vec::from_iter(hits.iter().filter(|hit| hit.guard.action == action));
    let deciding = with_action(strictest);
    verdict.decide(match (strictest, limit) {
        (Action::Warn, _) => Decision::NoObjection,
        (Action::Ask, _) if context.capabilities.can_ask => {
            Decision::Ask(message::question(&deciding, limit))
        }
        (_, Some(limit)) if deciding.is_empty() => Decision::Deny(message::denial_at(limit)),
        _ => {
            let ledger_command = reminder::command(ledger, context.project, context.environment);
            Decision::Deny(message::denial(&deciding, &ledger_command))
        }
    });
    if verdict.denial().is_none() {
        verdict.for_model.extend(with_action(Action::Warn).into_iter().map(sentence));
    }
    let is_told = |hit: &&Hit| hit.guard.action == strictest || verdict.denial().is_none();
    let told =
        hits.iter().filter(is_told).map(|hit| (hit.guard.label(), hit.guard.action)).collect();
    (verdict, told)
}

#[cfg(all(test, unix))]
mod tests;
