//! Gets messages to the model. Hosts cap added context and drop it on some events, so what cannot go
//! now waits for an event that can carry it.

use super::Scene;
use super::rules::briefing;
use crate::base::text;
use crate::protocol::event::Hook;
use crate::protocol::verdict::Verdict;
use crate::session::manifest::Manifest;
use crate::session::state::State;

const MOST_POSTPONED: usize = 20;

pub fn deliver(
    scene: &Scene<'_>,
    hook: Hook,
    manifest: &Manifest,
    state: &mut State,
    verdict: &mut Verdict,
) {
    let is_main_agent = scene.origin.subagent.is_none();
    let carries_context = scene.habits.context_hooks.contains(&hook);
    let context = &mut state.context;

    let mut queue = Vec::new();
    if is_main_agent && carries_context {
        if let Some(due) = context.briefing {
            queue = briefing::for_main_agent(scene, manifest, &mut context.reader, due);
        }
        if hook != Hook::SessionStart || !scene.habits.drops_start_context {
            context.briefing = None;
            queue.append(&mut context.postponed);
        }
    }
    queue.append(&mut verdict.for_model);

    // Some hosts repeat the denial as context.
    let cap = scene.habits.context_bytes;
    let mut room =
        if carries_context { cap.saturating_sub(verdict.denial().map_or(0, str::len)) } else { 0 };
    for message in queue.iter().map(|message| text::cut(message, cap - 1)) {
        if message.len() < room {
            room -= message.len() + 1;
            verdict.for_model.push(message);
        } else if is_main_agent
            && context.postponed.len() < MOST_POSTPONED
            && !context.postponed.contains(&message)
        {
            context.postponed.push(message);
        }
    }
}
