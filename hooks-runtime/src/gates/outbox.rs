//! Gets messages to the model. Agents cap added context and drop it on some events, so a message
//! that cannot be sent now waits for an event that can carry it.

use super::rules::briefing;
use crate::base::text;
use crate::protocol::event::Hook;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::manifest::Manifest;
use crate::session::state::State;

const MOST_POSTPONED: usize = 20;

pub fn deliver(
    context: &HookContext<'_>,
    hook: Hook,
    manifest: &Manifest,
    state: &mut State,
    verdict: &mut Verdict,
) {
    let is_main_agent = context.origin.subagent.is_none();
    let carries_context = context.capabilities.context_hooks.contains(&hook);
    let model_context = &mut state.context;

    let mut queue = Vec::new();
    if is_main_agent && carries_context {
        if let Some(due) = model_context.briefing {
            queue = briefing::for_main_agent(context, manifest, &mut model_context.progress, due);
        }
        if hook != Hook::SessionStart || !context.capabilities.drops_start_context {
            model_context.briefing = None;
            queue.append(&mut model_context.postponed);
        }
    }
    queue.append(&mut verdict.for_model);

    // For some agents a denial is repeated as added context, where it takes up room too.
    let cap = context.capabilities.context_bytes;
    let taken = if carries_context { verdict.denial().map_or(0, str::len) } else { cap };
    let (sent, left_over) = pack(&queue, cap, taken);
    verdict.for_model = sent;
    for message in left_over.into_iter().filter(|_| is_main_agent) {
        let waiting = &mut model_context.postponed;
        if waiting.len() < MOST_POSTPONED && !waiting.contains(&message) {
            waiting.push(message);
        }
    }
}

/// Splits `queue` into the messages that fit and those that do not. The room is `cap` bytes, of
/// which `taken` are already used. A message that could never fit is cut first.
fn pack(queue: &[String], cap: usize, taken: usize) -> (Vec<String>, Vec<String>) {
    let mut room = cap.saturating_sub(taken);
    queue.iter().map(|message| text::cut(message, cap - 1)).partition(|message| {
        // Each message is followed by a line break.
        let left = room.checked_sub(message.len() + 1);
        room = left.unwrap_or(room);
        left.is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_waits_and_what_never_could_is_cut() {
        for (queue, taken, sent, left_over) in [
            ("aaaa bbbb", 0, "aaaa bbbb", ""),
            ("aaaa bbbbb c", 0, "aaaa c", "bbbbb"),
            ("aaaa bbbb", 3, "aaaa", "bbbb"),
            ("a", 10, "", "a"),
            ("aaaaaaaaaaaa", 0, "aaaaaa…", ""),
        ] {
            let packed = pack(&Vec::from_iter(queue.split(' ').map(String::from)), 10, taken);
            assert_eq!((packed.0.join(" "), packed.1.join(" ")), (sent.into(), left_over.into()));
        }
    }
}
