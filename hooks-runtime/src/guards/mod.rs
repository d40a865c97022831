//! Guards: hard rules that hold whatever the agent has read.
//!
//! [`judge`] is asked before each tool call, and before the session's lock is taken, so that nothing which goes wrong
//! with its state turns the guards off. The [`set`] picks those that may match, `subject` tries their patterns on
//! the call, `conditions` tells whether one applies now, `findings` gathers the hits, and `message` words the result.
//! [`diff`] judges what no call showed, and [`built_in`] has the guards of our own files. Whether a guard covers a
//! file is always the answer of `cover`.

pub mod built_in;
pub mod conditions;
mod cover;
pub mod diff;
mod findings;
pub mod lapses;
mod message;
mod searches;
pub mod set;
mod subject;
mod text_lines;
mod unreadable;

use crate::protocol::call::Call;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::context::HookContext;
use crate::settings::Check;
use crate::settings::guard::{Action, Guard, Prohibition};
use crate::worktree::Worktree;
use set::GuardSet;

pub use findings::{Findings, Hit, examine};
pub use message::{on_limit, sentence, way_round};
pub use text_lines::GuardedLines;
pub use unreadable::Unreadable;

pub const UNPARSED: &str =
    "A part of this command could not be parsed, so the guards may have missed something in it.";

/// Whether a proof has passed on a checkout's present files, which lifts a guard with `unless_proven`.
pub type HasPassed = fn(&Worktree<'_>, &Check) -> bool;

/// Returns the guards that took effect. `by_user` is what the user has forbidden in the session.
pub fn judge(
    context: &HookContext<'_>,
    call: &Call<'_>,
    by_user: &[Prohibition],
    has_passed: HasPassed,
    verdict: &mut Verdict,
) -> Vec<Guard> {
    let examined = GuardSet::ask_in_force(context, |set| {
        let has_guards = !set.is_empty() || !by_user.is_empty();
        has_guards.then(|| examine(set, by_user, call, has_passed))
    });
    let Some(findings) = examined else { return Vec::new() };
    if call.script.has_unparsed_part() {
        verdict.for_log.push(UNPARSED);
    }
    let Some(strictest) = findings.action() else { return Vec::new() };
    let decision = decide(context, &findings, strictest);

    let mut hits = findings.hits;
    if matches!(decision, Decision::Deny(_)) {
        hits.retain(|hit| hit.guard.action == strictest);
    } else {
        verdict
            .for_model
            .extend(hits.iter().filter(|hit| hit.guard.action == Action::Warn).map(sentence));
    }
    verdict.decide(decision);
    hits.into_iter().map(|hit| hit.guard).collect()
}

fn decide(context: &HookContext<'_>, findings: &Findings, strictest: Action) -> Decision {
    let deciding: Vec<_> =
        findings.hits.iter().filter(|hit| hit.guard.action == strictest).collect();
    match (strictest, findings.limit) {
        (Action::Warn, _) => Decision::NoObjection,
        (Action::Ask, limit) if context.capabilities.can_ask => {
            Decision::Ask(message::question(&deciding, limit))
        }
        (_, Some(limit)) if deciding.is_empty() => Decision::Deny(message::denial_at(limit)),
        _ => Decision::Deny(message::denial(&deciding, &context.session_flags())),
    }
}

#[cfg(all(test, unix))]
mod tests;
