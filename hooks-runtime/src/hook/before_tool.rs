//! Before a tool: the guards, the gate of the rules, undo, and then all that prepares for a call that goes ahead.

use super::features::{LockedSession, record};
use super::manifest::Manifest;
use super::{undoing, vocabulary, work};
use crate::base::problem::Result;
use crate::checks::Runner;
use crate::guards::{self, built_in, lapses};
use crate::ledger::{Ledger, safe_copy};
use crate::proofs;
use crate::protocol::call::{Call, Class};
use crate::protocol::event::ToolCall;
use crate::protocol::verdict::{Decision, Verdict};
use crate::reminders::{cross_check, facts};
use crate::rules::expiry::{self, own_edits};
use crate::rules::gate::{self, Hold};
use crate::session::context::HookContext;
use crate::session::journal::Event;
use crate::settings::guard::Guard;

/// A call that the guards have judged.
pub struct GuardedCall<'a> {
    call: Call<'a>,
    /// The guards that took effect.
    hits: Vec<Guard>,
}

/// This needs no state, and comes before the session's lock is taken.
pub fn ask_guards<'a>(
    context: &HookContext<'a>,
    tool: &'a ToolCall<'a>,
    verdict: &mut Verdict,
) -> GuardedCall<'a> {
    let call = context.call(tool);
    let by_user = Ledger::of(context.session).prohibitions().unwrap_or_else(|problem| {
        verdict.warn(format!("{problem} Until then what the user forbade is not enforced."));
        Vec::new()
    });
    let hits = guards::judge(context, &call, &by_user, proofs::has_passed, verdict);
    GuardedCall { call, hits }
}

/// What still holds when the session's state cannot be used.
pub fn handle_without_state(
    context: &HookContext<'_>,
    guarded: &GuardedCall<'_>,
    verdict: &mut Verdict,
) {
    let is_undo_off =
        Manifest::load(context.session).found().is_some_and(|manifest| manifest.is_undo_off);
    if verdict.denial().is_none() && guarded.call.class.may_change_files() && !is_undo_off {
        undoing::before_call_without_state(context, &guarded.call, verdict);
    }
}

/// Returns the rules that the call has to wait for.
pub fn handle(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    guarded: &GuardedCall<'_>,
    verdict: &mut Verdict,
) -> Result<Option<Hold>> {
    let context = session.context;
    let call = &guarded.call;
    record(session, &guarded.hits.iter().map(Event::hit_of).collect::<Vec<_>>(), verdict);
    if expiry::revoke_rewound(
        context,
        &manifest.rules,
        &mut session.features.rules,
        &mut session.state.transcript,
    )? {
        session.features.ledger.is_explained = false;
    }

    let mut hold = None;
    if verdict.denial().is_none() {
        hold = ask_gates(session, manifest, call, verdict)?;
    }
    if verdict.denial().is_none() && hold.is_none() {
        let_through(session, manifest, call, verdict)?;
    }
    let cannot_read = hold.as_ref().is_some_and(|hold| hold.cannot_read);
    vocabulary::notice_unknown(call.tool, cannot_read, &mut session.state, verdict);
    Ok(hold)
}

fn ask_gates(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<Option<Hold>> {
    let context = session.context;
    let progress = session.features.rules.progress(context);
    let block = Ledger::of(context.session).active_block(context.environment);
    let mut hold = None;
    match block.map(|block| block.to_string()).or_else(|| built_in::denial(context, call)) {
        Some(reason) => verdict.decide(Decision::Deny(reason)),
        None => hold = gate::hold(context, &manifest.rules, progress, call)?,
    }
    // Counting the denial forces a save, which also proves that the state can be written. If it could not be, no read
    // would be credited and the gate could never open.
    if hold.is_some() || verdict.denial().is_some() {
        progress.denials = progress.denials.wrapping_add(1);
    }
    Ok(hold)
}

fn let_through(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    remind(session, manifest, call, verdict)?;

    let worktree = context.worktree();
    if call.class.may_change_files() && !manifest.is_undo_off {
        undoing::before_call(session, &worktree, call, verdict)?;
        if verdict.denial().is_some() {
            return Ok(());
        }
    }

    gate::note_allowed(context, &manifest.rules, session.features.rules.progress(context), call)?;
    own_edits::note_start(
        context,
        &manifest.rules,
        session.features.rules.progress(context),
        call,
    )?;
    built_in::ask(context, &manifest.settings_files, call, verdict);
    if call.may_delete_ignored(context.session.dir()) {
        safe_copy::keep_before_deletion(context, verdict);
    } else {
        safe_copy::keep(context, verdict);
    }
    lapses::warn_of_lost_setup(context, call, verdict);

    if call.class.may_change_files() {
        work::note_start(session, manifest, &worktree, call, verdict)?;
        if !manifest.is_undo_off {
            undoing::follow_others(session, verdict)?;
        }
    }
    Ok(())
}

fn remind(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let is_past_the_gate =
        session.features.rules.main_agent.tier1_complete || !manifest.rules.gates.block_until_tier1;
    let is_at_work = is_past_the_gate
        && matches!(call.class, Class::Working | Class::Searching)
        && !context.is_subagent();
    if is_at_work
        && !manifest.cross_check.is_empty()
        && !session.features.reminders.context.has_cross_check
    {
        // This is noted first, so that parallel tool calls do not run it too.
        session.features.reminders.context.has_cross_check = true;
        let report = session.unlocked(|unlocked| {
            cross_check::run(&Runner::for_hook(unlocked, context.project), &manifest.cross_check)
        })?;
        verdict.tell_model(report);
    }
    if let Some(database) = &manifest.database {
        let watch = &mut session.features.reminders.context.facts;
        if is_at_work {
            facts::report_stale_references(context, database, watch, verdict);
        }
        facts::warn_of_doubtful(context, database, watch, call.tool, verdict);
    }
    Ok(())
}
