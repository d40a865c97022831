//! Notices that the model has lost its context, for agents that have no event to say so.

use std::path::Path;

use super::context::HookContext;
use super::state::{State, TranscriptPosition};
use super::transcript;
use crate::protocol::event::{Kind, StartReason};

/// After this many prompts, a transcript with one message must have been wiped.
const PROMPTS_OF_A_LONG_SESSION: u64 = 5;
/// Reading this much of a transcript again is cheaper than saving the position on every call.
const RESCAN_BYTES: u64 = 32 * 1024;

/// Whether a session that looks new is really the next conversation of an earlier one. An agent
/// that sends only a conversation id seems to start a new session each time its context is wiped.
pub fn follows_other_conversation(context: &HookContext<'_>) -> bool {
    context.origin.conversation.is_some()
        && context.origin.conversation == context.origin.session
        && context.session.other_current().is_some()
}

/// Detects a loss of context that no event announced, and returns the kind of start that it amounts
/// to. It also notes the conversation and the transcript's length in `state`, to compare at the
/// next event.
pub fn unannounced_loss(
    context: &HookContext<'_>,
    kind: &Kind<'_>,
    state: &mut State,
) -> Option<StartReason> {
    let mut conversation_changed = false;
    if let Some(id) = context.origin.conversation {
        conversation_changed = state.conversation.as_ref().is_some_and(|previous| previous != id);
        state.conversation = Some(id.to_owned());
    }
    let transcript_wiped =
        state.context.prompt_count >= PROMPTS_OF_A_LONG_SESSION && is_first_message(kind);
    if conversation_changed || transcript_wiped {
        return Some(StartReason::Clear);
    }
    // The transcript is not checked at a start event, which can name a throwaway one.
    let compressed = !matches!(kind, Kind::Start(_)) && transcript_shows_loss(context, state);
    let just_reset = state.context.briefing.is_some_and(|due| due.announces_reset);
    (compressed && !just_reset).then_some(StartReason::Compact)
}

fn is_first_message(kind: &Kind<'_>) -> bool {
    match kind {
        Kind::Prompt(prompt) => prompt.messages_seen.is_some_and(|seen| seen <= 1),
        _ => false,
    }
}

fn transcript_shows_loss(context: &HookContext<'_>, state: &mut State) -> bool {
    let Some(marks_loss) = context.capabilities.marks_context_loss else { return false };
    let Some(path) = context.origin.transcript else { return false };

    // A transcript that is not there yet is an empty one.
    let length = transcript::length(Path::new(path)).unwrap_or(0);
    let known = state
        .transcript
        .as_mut()
        .filter(|known| known.path == path && known.scanned_bytes <= length);
    let Some(position) = known else {
        // This transcript is new to us. What it holds so far happened before the rules were read,
        // so scanning begins at its end.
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
