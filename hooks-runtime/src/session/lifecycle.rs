//! Begins a session, and re-arms it when the model loses its context.

use std::path::Path;

use super::manifest::{Manifest, RuleFile};
use super::state::{
    Briefing, Handled, ModelContext, RuleProgress, State, TranscriptPosition, Turn,
};
use super::{MANIFEST, SENTINEL, Stored, protected_files, startup, transcript};
use crate::base::clock;
use crate::base::problem::Result;
use crate::gates::{HookContext, stop};
use crate::ledger;
use crate::protocol::event::{Kind, StartReason};
use crate::protocol::verdict::Verdict;

/// After this many prompts, a transcript with one message must have been wiped.
const PROMPTS_OF_A_LONG_SESSION: u64 = 5;
/// Reading this much of a transcript again is cheaper than saving the position on every call.
const RESCAN_BYTES: u64 = 32 * 1024;

/// The manifest and state that this event is judged by. Any event can be a session's first.
pub fn advance(
    context: &HookContext<'_>,
    kind: &Kind<'_>,
    stored: &Stored<State>,
    verdict: &mut Verdict,
) -> Result<(Manifest, State)> {
    let announced = match kind {
        Kind::Start(reason) => Some(*reason),
        Kind::Compacting => Some(StartReason::Compact),
        _ => None,
    };
    let (manifest, mut state) = match (context.session.load::<Manifest>(MANIFEST), stored) {
        (Stored::Found(manifest), Stored::Found(state)) => (manifest, state.clone()),
        (_, stored) => {
            if !matches!(stored, Stored::Absent) {
                let sentinel = context.session.path(SENTINEL);
                let folder = sentinel.parent().unwrap_or(&sentinel).display();
                verdict.warn(format!(
                    "{folder}: the gate state was damaged, so the rules must be read again."
                ));
            }
            let mut state = State { awaits_start: announced.is_none(), ..State::default() };
            unannounced_loss(context, kind, &mut state);
            let implied = if follows_other_conversation(context) {
                StartReason::Clear
            } else {
                StartReason::Resume
            };
            let manifest = restart(context, &mut state, announced.unwrap_or(implied), verdict)?;
            state.inherited_handoff = stop::newest_handoff(context, &manifest);
            return Ok((manifest, state));
        }
    };

    if context.origin.subagent.is_some() {
        if announced.is_some() {
            *state.progress(context.origin.subagent) =
                RuleProgress { lost_context: true, ..RuleProgress::default() };
        }
        return Ok((manifest, state));
    }
    let reason = match (announced, unannounced_loss(context, kind, &mut state)) {
        (Some(reason), _) if is_late_start(context, &state, reason) => {
            state.awaits_start = false;
            state.context.briefing = Some(briefing_for(reason));
            None
        }
        (Some(reason), _) => {
            Some(reason).filter(|reason| !is_duplicate(context, &state, &format!("{reason:?}")))
        }
        (None, Some(reason)) => Some(reason),
        // Each prompt tries a broken config again, so that a fix needs no restart.
        (None, None) => {
            (manifest.failed && matches!(kind, Kind::Prompt(_))).then_some(StartReason::Resume)
        }
    };
    match reason {
        Some(reason) => {
            let renewed = restart(context, &mut state, reason, verdict)?;
            forget_replaced_rules(&manifest, &renewed, &mut state.context.progress);
            Ok((renewed, state))
        }
        None => Ok((manifest, state)),
    }
}

/// A name that now stands for another file has not been read.
fn forget_replaced_rules(old: &Manifest, new: &Manifest, progress: &mut RuleProgress) {
    let is_replaced = |file: &&RuleFile| {
        old.tier1.iter().any(|earlier| earlier.name == file.name && earlier.path != file.path)
    };
    for file in new.tier1.iter().filter(is_replaced) {
        progress.forget(&file.name);
    }
}

/// An agent that names only its conversations starts another session with each.
fn follows_other_conversation(context: &HookContext<'_>) -> bool {
    let ledger = &context.session.ledger;
    context.origin.conversation.is_some()
        && context.origin.conversation == context.origin.session
        && ledger::current_session(ledger.root(), ledger.platform())
            .is_some_and(|it| it != ledger.session())
}

/// Whether this event overlapped in time with the same one, sent through entries at another scope.
pub fn is_duplicate(context: &HookContext<'_>, state: &State, digest: &str) -> bool {
    let overlapped = |last: &Handled| {
        (context.called_at..=clock::micros_now()).contains(&last.finished_at_micros)
    };
    state.last_event.as_ref().is_some_and(|last| last.digest == digest && overlapped(last))
}

pub fn handled_now(digest: String) -> Option<Handled> {
    Some(Handled { digest, finished_at_micros: clock::micros_now() })
}

/// The first prompt won a race with session start, and the checks have already run.
fn is_late_start(context: &HookContext<'_>, state: &State, reason: StartReason) -> bool {
    state.awaits_start
        && match reason {
            StartReason::New | StartReason::Resume => true,
            StartReason::Clear => context.capabilities.drops_start_context,
            StartReason::Compact => false,
        }
}

fn restart(
    context: &HookContext<'_>,
    state: &mut State,
    reason: StartReason,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let manifest = startup::compile(context, reason)?;
    context.session.ledger.make_current()?;
    verdict
        .for_user
        .extend(manifest.warnings.iter().map(|warning| format!("ghost-setup: {warning}")));
    match reason {
        StartReason::New | StartReason::Clear => {
            let (conversation, transcript) = (state.conversation.take(), state.transcript.take());
            *state = State { conversation, transcript, ..State::default() };
            state.inherited_handoff = stop::newest_handoff(context, &manifest);
            context.session.sweep_old_sessions();
        }
        StartReason::Compact => {
            (state.context, state.awaits_start) = (ModelContext::default(), false)
        }
        // The config may have gained a rule.
        StartReason::Resume => state.context.progress.tier1_complete = false,
    }
    if manifest.stop.require_self_verification && state.turn != Turn::default() && !manifest.failed
    {
        protected_files::mark_verified(context.environment, context.project)?;
    }
    // A reset that is still unannounced stays so across a resume.
    state.context.briefing =
        state.context.briefing.filter(|due| due.announces_reset).or(Some(briefing_for(reason)));
    state.last_event = handled_now(format!("{reason:?}"));
    Ok(manifest)
}

fn briefing_for(reason: StartReason) -> Briefing {
    Briefing {
        announces_reset: matches!(reason, StartReason::Clear | StartReason::Compact),
        recaps_intent: matches!(reason, StartReason::Resume | StartReason::Compact),
    }
}

/// Finds a loss of context that the agent has no event for, and keeps `state` abreast of the signs.
fn unannounced_loss(
    context: &HookContext<'_>,
    kind: &Kind<'_>,
    state: &mut State,
) -> Option<StartReason> {
    let previous =
        context.origin.conversation.and_then(|id| state.conversation.replace(id.to_owned()));
    let conversation_changed = previous.is_some() && previous != state.conversation;
    let transcript_wiped = matches!(kind, Kind::Prompt(prompt) if prompt.messages_seen.is_some_and(|seen| seen <= 1))
        && state.context.prompt_count >= PROMPTS_OF_A_LONG_SESSION;
    if conversation_changed || transcript_wiped {
        return Some(StartReason::Clear);
    }
    // A start event can name a throwaway transcript.
    let compressed = !matches!(kind, Kind::Start(_)) && transcript_shows_loss(context, state);
    let just_reset = state.context.briefing.is_some_and(|due| due.announces_reset);
    (compressed && !just_reset).then_some(StartReason::Compact)
}

fn transcript_shows_loss(context: &HookContext<'_>, state: &mut State) -> bool {
    let (Some(marks_loss), Some(path)) =
        (context.capabilities.marks_context_loss, context.origin.transcript)
    else {
        return false;
    };
    let length = transcript::length(Path::new(path)).unwrap_or(0);
    let known = state
        .transcript
        .as_mut()
        .filter(|known| known.path == path && known.scanned_bytes <= length);
    let Some(position) = known else {
        // What it holds so far happened before the rules were read.
        state.transcript =
            Some(TranscriptPosition { path: path.to_owned(), scanned_bytes: length });
        return false;
    };
    let mut lost = false;
    let end = transcript::scan_from(Path::new(path), position.scanned_bytes, |line| {
        lost |= marks_loss(line)
    });
    if lost || end - position.scanned_bytes > RESCAN_BYTES {
        position.scanned_bytes = end;
    }
    lost
}
