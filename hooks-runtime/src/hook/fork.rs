//! A fork goes on with another session's conversation under a new id. What the user said there still holds, so it
//! begins with that session's ledger.

use super::criteria;
use crate::base::problem::Result;
use crate::ledger::{Delta, Ledger, previous, safe_copy};
use crate::protocol::capabilities::Parent;
use crate::protocol::verdict::Verdict;
use crate::session::Session;
use crate::session::context::HookContext;

/// For a session that has not begun yet. `None` if it is no fork.
pub fn parent(context: &HookContext<'_>) -> Option<Parent> {
    let fork = context.origin.fork;
    if let Some(id) = fork.and_then(|fork| fork.parent) {
        return Some(Parent::Named(id.to_owned()));
    }
    let found = context
        .capabilities
        .parent_in_transcript
        .and_then(|find| find(&context.origin, context.environment));
    found.or(fork.map(|_| Parent::Unknown))
}

/// This must come before the session is made the current one. A failure does not hold up the start.
pub fn inherit(context: &HookContext<'_>, parent: Parent, verdict: &mut Verdict) {
    // A start that was killed in its checks has inherited already.
    if Ledger::of(context.session).exists() {
        return;
    }
    let id = match parent {
        Parent::Named(id) => id,
        Parent::Unknown => {
            let Some(id) = previous::find(context.session) else { return };
            verdict.tell_user(format!(
                "this session was forked from one that the agent does not name, so it goes on with the ledger of the last one, {id}."
            ));
            id
        }
    };

    let parent = context.session.sibling(&id);
    if let Err(problem) = copy_ledger(context, &parent, verdict) {
        verdict.warn(format!(
            "this fork could not take over all of the ledger of session {}: {}. Record again what is missing.",
            parent.id(),
            problem.cause
        ));
    }
}

fn copy_ledger(context: &HookContext<'_>, parent: &Session, verdict: &mut Verdict) -> Result<()> {
    let earlier = Ledger::of(parent);
    if !earlier.exists() {
        return safe_copy::restore_from(parent, context, verdict);
    }

    let ledger = Ledger::of(context.session);
    let worktree = context.worktree();
    let fields =
        ledger.inheritance_from(parent.id(), &|link| criteria::state_of(link, &worktree))?;
    match Delta::new(fields) {
        Ok(delta) => {
            ledger.record(None, &delta)?;
            Ok(())
        }
        // A ledger can outgrow what one delta holds, and that must not lift its prohibitions.
        Err(problem) => {
            if let Some(entries) = earlier.prohibition_entries()? {
                ledger.restore_prohibitions(entries)?;
            }
            Err(problem)
        }
    }
}
