//! A start: begins a session, and locks its gate again when the model loses its context.
//!
//! Any event can be a session's first, and some agents tell of no compaction. So every event comes through here.

use super::features::LockedSession;
use super::manifest::Manifest;
use super::{compile, fork, removal, sweep};
use crate::base::problem::Result;
use crate::checks::requirements;
use crate::ledger::{Ledger, previous, safe_copy};
use crate::protocol::event::{Kind, StartReason};
use crate::protocol::verdict::Verdict;
use crate::reminders::handoff;
use crate::rules::{RuleProgress, expiry};
use crate::session::context::HookContext;
use crate::session::journal::{Journal, released};
use crate::session::lifecycle::{self, Step};
use crate::session::locked::Job;
use crate::session::{Stored, context_loss};

/// Brings the session up to this event, and returns the manifest by which the event is judged.
pub fn advance(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let context = session.context;
    let unannounced = if context.is_subagent() {
        None
    } else {
        context_loss::unannounced_loss(context, kind, &mut session.state)
    };
    let mut claim = None;
    // This runs a second time only after waiting for another hook's start.
    loop {
        let manifest = Manifest::load(context.session);
        let step = match &manifest {
            Stored::Found(manifest) if session.stored().is_found() => {
                Some(take_step(session, manifest, kind, unannounced, verdict)?)
            }
            _ => None,
        };
        let runs_checks = matches!(step, None | Some(Step::Restart(_)));
        // A start that is under way may bring new rules, so the main agent waits for its manifest.
        let awaits_checks = session.state.start_is_unfinished && !context.is_subagent();
        if (runs_checks || awaits_checks) && claim.is_none() {
            let claim = claim.insert(session.claim(Job::Start)?);
            if claim.had_to_wait {
                continue;
            }
        }
        return match (step, manifest) {
            (Some(Step::Restart(reason)), _) => {
                let manifest = compile_manifest(session, reason)?;
                finish(session, kind, manifest, reason, verdict)
            }
            (Some(_), Stored::Found(manifest)) => Ok(manifest),
            (_, unusable) => begin(session, kind, &unusable, verdict),
        };
    }
}

/// Makes the rules due again whose files have changed since the model got them.
pub fn revoke_changed_rules(
    session: &mut LockedSession<'_>,
    manifest: &mut Manifest,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let taken_over = expiry::take_over_changed(context, &mut manifest.rules);
    if !taken_over.is_empty() {
        manifest.save(context.session)?;
    }
    expiry::revoke_changed(
        context,
        &manifest.rules,
        taken_over,
        &mut session.features.rules.main_agent,
        verdict,
    )
}

/// For a session that has begun.
fn take_step(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    kind: &Kind<'_>,
    unannounced: Option<StartReason>,
    verdict: &mut Verdict,
) -> Result<Step> {
    let context = session.context;
    let is_outdated = match kind {
        Kind::Prompt(prompt) if context.is_from_user(prompt, &session.state.turn) => {
            compile::is_outdated(context, manifest, verdict)?
        }
        _ => false,
    };
    let step = lifecycle::step_for(
        context,
        &session.state,
        kind,
        unannounced,
        manifest.failed || is_outdated,
    );
    match step {
        Step::Continue => {}
        Step::ResetSubagent => {
            *session.features.rules.progress(context) =
                RuleProgress { lost_context: true, ..RuleProgress::default() }
        }
        Step::LateStart(StartReason::Compact) => session.state.context.awaits_start = false,
        Step::LateStart(reason) => {
            session.state.awaits_start = false;
            // Rules are delivered only where they arrive, so the briefing beside them has too.
            let is_briefed = reason == StartReason::New
                && manifest.rules.gates.deliver_rules
                && !session.features.rules.main_agent.completed_reads.is_empty();
            if !is_briefed {
                session.state.context.briefing =
                    Some(lifecycle::briefing_for(reason, context.capabilities));
            }
        }
        // This is saved before any command runs, so a hook that is killed leaves the gate shut.
        Step::Restart(reason) => {
            lock_gate(session, reason);
            match kind {
                Kind::Compacting => {
                    session.state.context.awaits_start =
                        context.capabilities.starts_after_compaction
                }
                Kind::Start(StartReason::Resume)
                    if !context.capabilities.delivery.lost_at_resume.is_empty() =>
                {
                    session.features.rules.main_agent.resume()
                }
                _ => {}
            }
        }
    }
    Ok(step)
}

/// Starts a session that has no usable manifest or state.
fn begin(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    old_manifest: &Stored<Manifest>,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let context = session.context;
    let fault = match (old_manifest, session.stored()) {
        (_, Stored::Absent) => None,
        (Stored::OtherFormat, _) | (_, Stored::OtherFormat) => Some("is from another version"),
        _ => Some("was damaged"),
    };
    if let Some(fault) = fault {
        let folder = context.session.gate_dir().display();
        verdict.warn(format!("{folder}: the gate state {fault}, so the rules must be read again."));
    }
    if matches!(session.stored(), Stored::OtherFormat) {
        if !Journal::exists(context.session) {
            session.record(&released::events(context.session))?;
        }
        removal::remove_other_versions_files(context.session);
    }
    let announced = lifecycle::announced_by(kind);
    let reason = match announced {
        Some(reason) => reason,
        None if context_loss::follows_other_conversation(context) => StartReason::Clear,
        None => StartReason::Resume,
    };
    let has_no_state = !session.stored().is_found();
    let has_left_traces = has_no_state && has_traces(context, old_manifest);
    let may_be_fork = has_no_state && !has_left_traces && reason == StartReason::Resume;
    let parent = if may_be_fork { fork::parent(context) } else { None };
    // A fork is resumed too, but its past is another session's.
    let claims_a_past =
        parent.is_none() && announced.is_some_and(|reason| !lifecycle::is_fresh(reason));
    let has_lost_state = has_left_traces || (has_no_state && claims_a_past);
    if let Some(parent) = parent {
        fork::inherit(context, parent, verdict);
    }
    let manifest = compile_manifest(session, reason)?;

    session.state = std::mem::take(&mut session.state).after_new_beginning();
    session.features = std::mem::take(&mut session.features).after_new_beginning();
    session.state.awaits_start = announced.is_none();
    session.state.lasting.is_partial |= has_lost_state;
    if has_no_state && let Some(since) = lifecycle::missed_work(kind, context.capabilities) {
        session.state.turn.checkouts.insert(context.project.root.clone(), since);
    }
    // There is no context to lose yet, so this only notes the conversation and the transcript.
    context_loss::unannounced_loss(context, kind, &mut session.state);
    lock_gate(session, reason);
    if fault.is_none() {
        session.state.lasting.previous_session = previous::find(context.session);
    }
    if !lifecycle::is_fresh(reason) && manifest.stop.require_session_summary {
        handoff::note_inherited(context, &mut session.features.reminders);
    }
    finish(session, kind, manifest, reason, verdict)
}

/// Whether any file shows that the session began before this event.
fn has_traces(context: &HookContext<'_>, old_manifest: &Stored<Manifest>) -> bool {
    !matches!(old_manifest, Stored::Absent)
        || Ledger::of(context.session).has_input()
        || safe_copy::exists(context)
}

/// Forgets what the model no longer knows.
fn lock_gate(session: &mut LockedSession<'_>, reason: StartReason) {
    lifecycle::begin_start(&mut session.state, reason, session.context.capabilities);
    match reason {
        StartReason::New | StartReason::Clear => {
            session.features = std::mem::take(&mut session.features).after_clear()
        }
        StartReason::Compact => session.features.lose_context(),
        StartReason::Resume => {}
    }
}

fn compile_manifest(session: &mut LockedSession<'_>, reason: StartReason) -> Result<Manifest> {
    let context = session.context;
    let has_worked = session.state.has_worked;
    session.unlocked(|unlocked| compile::manifest(context, unlocked, reason, has_worked))?
}

fn finish(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    manifest: Manifest,
    reason: StartReason,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let context = session.context;
    manifest.save(context.session)?;
    // An event with no prompt in it is no sign that the user has turned to this session.
    if !matches!(kind, Kind::Prompt(prompt) if prompt.text.is_empty()) {
        context.session.make_current()?;
    }
    for warning in &manifest.warnings {
        verdict.tell_user(warning);
    }
    if lifecycle::is_fresh(reason) {
        if manifest.stop.require_session_summary {
            handoff::note_inherited(context, &mut session.features.reminders);
        }
        sweep::remove_old_gate_state(context.session);
    }
    if manifest.stop.require_self_verification
        && session.state.turn.began_at.is_some()
        && !manifest.failed
    {
        requirements::mark_verified(&context.own_files())?;
    }
    // The config may have gained a rule.
    session.features.rules.main_agent.tier1_complete = false;
    lifecycle::finish_start(&mut session.state, reason, context.capabilities);
    Ok(manifest)
}
