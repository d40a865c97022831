//! The stop gate: a turn that changed something ends when its checks pass, or when sending the agent
//! back would no longer help.

pub mod case;
pub mod checks;
mod examination;
pub mod findings;
mod own_terms;

use super::manifest::Manifest;
use crate::base::problem::Result;
use crate::ledger::stop;
use crate::proofs::ruling::{self, Ruling};
use crate::protocol::verdict::{Decision, STOP_BLOCKED, Verdict};
use crate::session::context::HookContext;
use crate::session::locked::{Job, LockedSession};
use crate::session::state::Turn;
use crate::session::turn::{Terms, baseline, record};
use checks::StopCheck;

/// Whether a stop has anything to check.
pub fn has_checks(context: &HookContext<'_>, manifest: &Manifest) -> bool {
    let forbids_edits = || {
        let by_user = context.session.ledger.prohibitions().unwrap_or_default();
        by_user.iter().any(|it| !it.guard.edit.is_empty())
    };
    manifest.watches_files
        || StopCheck::enabled_in(&manifest.stop, &manifest.proofs).next().is_some()
        || forbids_edits()
}

fn end_unchecked(session: &mut LockedSession<'_>, verdict: &mut Verdict) -> Result<()> {
    session.state.turn.is_idle = true;
    let ending = session.state.turn.clone();
    if let Some(line) = own_terms::changed_files(&record::add_unchecked_turn(session)?) {
        verdict.tell_user(line);
    }
    // Otherwise work has begun meanwhile, and the next stop records it.
    if session.state.turn == ending {
        baseline::retire(session.context.session, &std::mem::take(&mut session.state.turn));
    }
    Ok(())
}

pub fn judge(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    reply: Option<&str>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    if !context.is_subagent()
        && let Some(line) = own_terms::new_withdrawals(session)
    {
        verdict.tell_user(line);
    }
    let terms = Terms::of_turn(context.session, manifest, &session.state.turn);
    // A turn that began with checks has them still, even if its config has lost them since.
    let turn = &mut session.state.turn;
    let is_checked =
        (turn.began_at.is_some() && !turn.is_only_recorded) || has_checks(context, manifest);
    if !(is_checked || turn.began_at.is_some()) || context.origin.plan_mode || context.is_subagent()
    {
        return Ok(());
    }
    turn.awaits_subagent = context.origin.has_busy_subagent;
    if context.origin.has_busy_subagent {
        if is_checked && turn.began_at.is_some() {
            verdict.tell_user("nothing is checked yet, as a subagent is still at work.");
        }
        return Ok(());
    }
    if !is_checked {
        return end_unchecked(session, verdict);
    }
    let _claim = session.claim(Job::Stop)?;
    // One stop can reach us through two sets of hook entries. If the other hook has already blocked
    // it, this one must not count a second block.
    if session.state.is_duplicate(STOP_BLOCKED, context.called_at) {
        return Ok(());
    }
    let turn = &mut session.state.turn;
    let is_unanswered = turn.is_idle && turn.blocked_stops > 0;
    // In a turn that has not begun to work, work that begins meanwhile shows by beginning it.
    turn.is_idle = turn.began_at.is_some();
    let judged = session.state.clone();
    let case =
        case::Case { context, manifest, state: &judged, terms: &terms, reply, is_unanswered };
    let mut found = session.unlocked(|runner| case.examine(runner, verdict))?;
    record::add(session, std::mem::take(&mut found.work))
        .unwrap_or_else(|it| verdict.tell_user(it));
    found
        .guard_hits
        .iter()
        .for_each(|(guard, action)| session.state.tally.count_hit(guard, *action));

    let state = &mut session.state;
    let is_same_turn = (&state.turn, &state.turn_id) == (&judged.turn, &judged.turn_id);
    let ruling = ruling::decide(&ruling::Attempt {
        failures: &found.failures,
        blocked_before: state.turn.blocked_stops,
        blocked_by: &state.turn.blocked_by,
        told: &state.told_failures,
        max_retries: terms.stop.max_retries,
        are_tools_denied: context.session.ledger.active_block(context.environment).is_some(),
        reminders: &found.reminders(),
        room: context.capabilities.context_bytes,
    });
    if let Some(completion) = &found.completion {
        completion
            .record(&context.session.ledger, found.all_is_well())
            .unwrap_or_else(|it| verdict.warn(it));
    }
    state.changed_proofs.extend(found.due_proofs.iter().cloned());
    if let Ruling::Block(reason, blocked_by) = ruling {
        state.turn.blocked_stops = state.turn.blocked_stops.saturating_add(1);
        state.turn.blocked_by = blocked_by;
        // The turn may be interrupted before its last line, and not every client shows this one.
        found.rewrites.iter().for_each(|line| verdict.tell_user(line));
        state.turn.rewrites.append(&mut found.rewrites);
        state.turn.completion_raised |= found.completion.is_some_and(|it| it.asks_for_block);
        state.note_handled(STOP_BLOCKED.to_owned());
        verdict.decide(Decision::Deny(reason));
        return Ok(());
    }
    if let Ruling::LetGo(notice) = ruling {
        verdict.tell_user(notice);
    }
    found.rewrites.extend(state.turn.rewrites.iter().cloned());
    found.line_for_user().into_iter().for_each(|line| verdict.tell_user(line));
    if found.has_changes {
        state.unchecked = std::mem::take(&mut found.unchecked);
        state.told_failures.retain(|subject, _| found.known_failures.contains(subject));
    }
    state.told_failures.extend(found.failures.iter().map(|it| (it.subject.clone(), it.wording())));
    let newest_tie = found.completion.as_ref().map_or(0, stop::Completion::newest_tie);
    state.ties_judged_until = state.ties_judged_until.max(newest_tie);
    // If a subagent went to work or a prompt came while the checks ran, the next stop judges that.
    if is_same_turn && state.turn != Turn::default() {
        baseline::retire(context.session, &std::mem::take(&mut state.turn));
    }
    Ok(())
}
