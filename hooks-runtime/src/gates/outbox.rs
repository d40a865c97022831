//! Gets messages to the model. Agents cap added context and drop it on some events, so what cannot go
//! now waits for an event that can carry it.

use super::HookContext;
use super::rules::briefing;
use crate::base::text;
use crate::protocol::event::Hook;
use crate::protocol::verdict::Verdict;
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

    // Some agents repeat the denial as context.
    let cap = context.capabilities.context_bytes;
    let mut room =
        if carries_context { cap.saturating_sub(verdict.denial().map_or(0, str::len)) } else { 0 };
    for message in queue.iter().map(|message| text::cut(message, cap - 1)) {
        if message.len() < room {
            room -= message.len() + 1;
            verdict.for_model.push(message);
        } else if is_main_agent
            && model_context.postponed.len() < MOST_POSTPONED
            && !model_context.postponed.contains(&message)
        {
            model_context.postponed.push(message);
        }
    }
}
