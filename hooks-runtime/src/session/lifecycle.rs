//! Tells when a session begins again, and what is then true of it.

use super::context::HookContext;
use super::state::{Briefing, ModelContext, Since, State};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Kind, StartReason, ToolCall};

/// What an event means for a session that has begun.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    Continue,
    ResetSubagent,
    /// Another event came before the start event, so the checks have already run.
    LateStart(StartReason),
    /// The config is loaded again, and the checks run again.
    Restart(StartReason),
}

/// All that the choice of a step rests on.
#[derive(Debug, Clone, Copy, Default)]
struct Signs {
    /// The agent says that a context begins.
    announced: Option<StartReason>,
    /// The agent says nothing, but its conversation or its transcript shows a loss of context.
    unannounced: Option<StartReason>,
    is_duplicate: bool,
    is_subagent: bool,
    is_prompt: bool,
    awaits_start: bool,
    /// This is the start event of a compaction that an event of its own has announced.
    confirms_compaction: bool,
    drops_start_context: bool,
    /// The last start could not load the config or did not finish, or the config has changed.
    needs_another_start: bool,
}

impl Signs {
    /// Whether an earlier event has done the work of this start.
    fn is_late(self, reason: StartReason) -> bool {
        match reason {
            StartReason::New | StartReason::Resume => self.awaits_start,
            StartReason::Clear => self.awaits_start && self.drops_start_context,
            StartReason::Compact => self.confirms_compaction,
        }
    }
}

fn next_step(signs: Signs) -> Step {
    match (signs.announced, signs.unannounced) {
        (Some(_), _) if signs.is_subagent => Step::ResetSubagent,
        (None, _) if signs.is_subagent => Step::Continue,
        (Some(reason), _) if signs.is_late(reason) => Step::LateStart(reason),
        (Some(_), _) if signs.is_duplicate => Step::Continue,
        (Some(reason), _) | (None, Some(reason)) => Step::Restart(reason),
        // Each prompt tries again, so that the user need not restart the agent after a fix.
        (None, None) if signs.is_prompt && signs.needs_another_start => {
            Step::Restart(StartReason::Resume)
        }
        (None, None) => Step::Continue,
    }
}

/// What `kind` means for a session that has begun. `unannounced` is a loss of context that no event told of, and
/// `needs_new_manifest` says that the config has changed or did not load.
pub fn step_for(
    context: &HookContext<'_>,
    state: &State,
    kind: &Kind<'_>,
    unannounced: Option<StartReason>,
    needs_new_manifest: bool,
) -> Step {
    let announced = announced_by(kind);
    next_step(Signs {
        announced,
        unannounced,
        is_duplicate: announced
            .is_some_and(|reason| state.is_duplicate(key(reason), context.called_at)),
        is_subagent: context.is_subagent(),
        is_prompt: matches!(kind, Kind::Prompt(_)),
        awaits_start: state.awaits_start,
        confirms_compaction: state.context.awaits_start && matches!(kind, Kind::Start(_)),
        drops_start_context: context.capabilities.drops_start_context,
        needs_another_start: needs_new_manifest || state.start_is_unfinished,
    })
}

pub fn announced_by(kind: &Kind<'_>) -> Option<StartReason> {
    match kind {
        Kind::Start(reason) => Some(*reason),
        Kind::Compacting => Some(StartReason::Compact),
        _ => None,
    }
}

/// Identifies a start among the events that can reach us twice.
fn key(reason: StartReason) -> &'static str {
    match reason {
        StartReason::New => "new",
        StartReason::Resume => "resume",
        StartReason::Clear => "clear",
        StartReason::Compact => "compact",
    }
}

/// A session that has no state in the middle of a turn may have lost it, as to `git clean -x`. After a
/// shell command that is certain, since the event before the command would have left some.
pub fn missed_work(kind: &Kind<'_>, capabilities: &Capabilities) -> Option<Since> {
    match kind {
        Kind::AfterTool(ToolCall { action: Action::Shell(_), .. }, ..) => Some(Since::Lost),
        // An agent that may send only this event begins every session with it.
        Kind::BeforeTool(_) if capabilities.credits_before_tool => None,
        Kind::BeforeTool(_) | Kind::AfterTool(..) | Kind::Stop { .. } => Some(Since::Unknown),
        _ => None,
    }
}

/// Whether nothing of the earlier conversation carries over.
pub fn is_fresh(reason: StartReason) -> bool {
    matches!(reason, StartReason::New | StartReason::Clear)
}

/// Forgets what the model no longer knows. The start is unfinished until its checks have run.
pub fn begin_start(state: &mut State, reason: StartReason, capabilities: &Capabilities) {
    match reason {
        StartReason::New | StartReason::Clear => *state = std::mem::take(state).after_clear(),
        StartReason::Compact => {
            state.context = ModelContext::default();
            state.awaits_start = false;
            state.was_compacted = true;
        }
        StartReason::Resume => {}
    }
    schedule_briefing(state, reason, capabilities);
    state.start_is_unfinished = true;
}

pub fn finish_start(state: &mut State, reason: StartReason, capabilities: &Capabilities) {
    // While the checks ran, another event may have carried a briefing from the old manifest.
    schedule_briefing(state, reason, capabilities);
    state.start_is_unfinished = false;
    state.note_handled(key(reason));
}

/// A reset that the model has not been told of yet is still announced after a resume.
fn schedule_briefing(state: &mut State, reason: StartReason, capabilities: &Capabilities) {
    let waiting = state.context.briefing.filter(|due| due.announces_reset);
    state.context.briefing = waiting.or(Some(briefing_for(reason, capabilities)));
}

pub fn briefing_for(reason: StartReason, capabilities: &Capabilities) -> Briefing {
    Briefing {
        announces_reset: matches!(reason, StartReason::Clear | StartReason::Compact),
        recaps_intent: !is_fresh(reason),
        offers_previous: match reason {
            StartReason::Clear => true,
            // Such an agent can also begin a session with a prompt, which looks like a resume.
            StartReason::New | StartReason::Resume => capabilities.hides_clear,
            StartReason::Compact => false,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::StartReason::{Clear, Compact, New, Resume};
    use super::Step::{Continue, LateStart, ResetSubagent, Restart};
    use super::*;

    #[test]
    fn each_event_takes_its_step() {
        let tool = Signs::default();
        let prompt = Signs { is_prompt: true, ..tool };
        let start = |reason| Signs { announced: Some(reason), ..tool };
        let late = |reason| Signs { awaits_start: true, ..start(reason) };
        for (signs, step) in [
            (tool, Continue),
            (prompt, Continue),
            (start(Resume), Restart(Resume)),
            (Signs { is_duplicate: true, ..start(Compact) }, Continue),
            (Signs { unannounced: Some(Compact), ..tool }, Restart(Compact)),
            (Signs { unannounced: Some(Clear), ..start(Resume) }, Restart(Resume)),
            (late(New), LateStart(New)),
            (late(Compact), Restart(Compact)),
            (Signs { confirms_compaction: true, ..start(Compact) }, LateStart(Compact)),
            (late(Clear), Restart(Clear)),
            (Signs { drops_start_context: true, ..late(Clear) }, LateStart(Clear)),
            (Signs { is_subagent: true, ..start(Compact) }, ResetSubagent),
            (Signs { needs_another_start: true, ..tool }, Continue),
            (Signs { needs_another_start: true, ..prompt }, Restart(Resume)),
            (Signs { needs_another_start: true, is_subagent: true, ..prompt }, Continue),
        ] {
            assert_eq!(next_step(signs), step, "{signs:?}");
        }
    }
}
