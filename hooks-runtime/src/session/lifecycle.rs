//! Begins a session, and re-arms its gate when the model loses its context.

use super::context_loss::{follows_other_conversation, unannounced_loss};
use super::locked::{Job, LockedSession};
use super::state::{Briefing, ModelContext, RuleProgress, Since, State};
use super::tally::Tally;
use super::{MANIFEST, Stored};
use crate::base::problem::Result;
use crate::hook::manifest::Manifest;
use crate::hook::{compile, reload};
use crate::ledger::{previous, safe_copy};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Kind, StartReason, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::reminders::handoff;

/// What an event means for a session that has begun.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Step {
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

fn next_step(signs: Signs) -> Step {
    let is_late = |reason| match reason {
        StartReason::New | StartReason::Resume => signs.awaits_start,
        StartReason::Clear => signs.awaits_start && signs.drops_start_context,
        StartReason::Compact => signs.confirms_compaction,
    };
    match (signs.announced, signs.unannounced) {
        (Some(_), _) if signs.is_subagent => Step::ResetSubagent,
        (None, _) if signs.is_subagent => Step::Continue,
        (Some(reason), _) if is_late(reason) => Step::LateStart(reason),
        (Some(_), _) if signs.is_duplicate => Step::Continue,
        (Some(reason), _) | (None, Some(reason)) => Step::Restart(reason),
        // Each prompt tries again, so that the user need not restart the agent after a fix.
        (None, None) if signs.is_prompt && signs.needs_another_start => {
            Step::Restart(StartReason::Resume)
        }
        (None, None) => Step::Continue,
    }
}

/// Brings the session up to this event, and returns the manifest by which the event is judged. Any
/// event can be a session's first.
pub fn advance(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let context = session.context;
    let unannounced =
        (!context.is_subagent()).then(|| unannounced_loss(context, kind, &mut session.state));
    let mut claim = None;
    // This runs a second time only after waiting for another hook's start.
    loop {
        let manifest = context.session.manifest();
        let begun = match (&manifest, session.stored()) {
            (Stored::Found(manifest), Stored::Found(_)) => Some(manifest),
            _ => None,
        };
        let is_outdated = match (begun, kind) {
            (Some(manifest), Kind::Prompt(prompt))
                if context.is_from_user(prompt, &session.state.turn) =>
            {
                reload::is_outdated(context, manifest, verdict)?
            }
            _ => false,
        };
        let step =
            begun.map(|it| next_step(signs(session, it, kind, unannounced.flatten(), is_outdated)));
        match step {
            None | Some(Step::Continue) => {}
            Some(Step::ResetSubagent) => {
                *session.progress() = RuleProgress { lost_context: true, ..Default::default() };
            }
            Some(Step::LateStart(StartReason::Compact)) => {
                session.state.context.awaits_start = false
            }
            Some(Step::LateStart(reason)) => {
                session.state.awaits_start = false;
                // Rules are delivered only where they arrive, so the briefing beside them has too.
                let is_done = reason == StartReason::New
                    && !session.state.context.progress.completed_reads.is_empty()
                    && begun.is_some_and(|it| it.gates.deliver_rules);
                if !is_done {
                    session.state.context.briefing =
                        Some(briefing_for(reason, context.capabilities));
                }
            }
            // This is saved before any command runs, so a hook that is killed leaves the gate shut.
            Some(Step::Restart(reason)) => {
                rearm(&mut session.state, reason, context.capabilities);
                adapt_to_agent(&mut session.state, kind, context.capabilities);
            }
        }
        let runs_checks = matches!(step, None | Some(Step::Restart(_)));
        // A start that is under way may bring new rules, so the main agent waits for its manifest.
        let awaits_checks = session.state.start_is_unfinished && !context.is_subagent();
        let must_claim = (runs_checks || awaits_checks) && claim.is_none();
        if must_claim && claim.insert(session.claim(Job::Start)?).had_to_wait {
            continue;
        }
        return match (step, manifest) {
            (Some(Step::Restart(reason)), Stored::Found(_)) => {
                let new = compile(session, reason)?;
                finish_start(session, kind, new, reason, verdict)
            }
            (Some(_), Stored::Found(manifest)) => Ok(manifest),
            (_, unusable) => begin(session, kind, &unusable, verdict),
        };
    }
}

fn announced_by(kind: &Kind<'_>) -> Option<StartReason> {
    match kind {
        Kind::Start(reason) => Some(*reason),
        Kind::Compacting => Some(StartReason::Compact),
        _ => None,
    }
}

fn signs(
    session: &LockedSession<'_>,
    manifest: &Manifest,
    kind: &Kind<'_>,
    unannounced: Option<StartReason>,
    is_outdated: bool,
) -> Signs {
    let (context, state, announced) = (session.context, &session.state, announced_by(kind));
    Signs {
        announced,
        unannounced,
        is_duplicate: announced.is_some_and(|it| state.is_duplicate(&key(it), context.called_at)),
        is_subagent: context.is_subagent(),
        is_prompt: matches!(kind, Kind::Prompt(_)),
        awaits_start: state.awaits_start,
        confirms_compaction: state.context.awaits_start && matches!(kind, Kind::Start(_)),
        drops_start_context: context.capabilities.drops_start_context,
        needs_another_start: manifest.failed || state.start_is_unfinished || is_outdated,
    }
}

/// Identifies a start among the events that can reach us twice.
fn key(reason: StartReason) -> String {
    let key = match reason {
        StartReason::New => "new",
        StartReason::Resume => "resume",
        StartReason::Clear => "clear",
        StartReason::Compact => "compact",
    };
    key.to_owned()
}

/// Starts a session that has no usable manifest or state.
fn begin(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    manifest_before: &Stored<Manifest>,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let context = session.context;
    let fault = match (manifest_before, session.stored()) {
        (_, Stored::Absent) => None,
        (Stored::OtherFormat, _) | (_, Stored::OtherFormat) => Some("is from another version"),
        _ => Some("was damaged"),
    };
    if let Some(fault) = fault {
        let folder = context.session.folder.display();
        verdict.warn(format!("{folder}: the gate state {fault}, so the rules must be read again."));
    }
    if matches!(session.stored(), Stored::OtherFormat) {
        context.session.remove_other_versions_files();
    }
    let announced = announced_by(kind);
    let reason = announced.unwrap_or_else(|| {
        if follows_other_conversation(context) { StartReason::Clear } else { StartReason::Resume }
    });
    let is_unknown = !matches!(session.stored(), Stored::Found(_));
    let has_unknown_past = is_unknown
        && (!matches!(manifest_before, Stored::Absent)
            || announced.is_some_and(|reason| !is_fresh(reason))
            || context.session.ledger.has_input()
            || safe_copy::exists(context));
    let manifest = compile(session, reason)?;
    // Where only the manifest was lost, the turn's changes are still to be checked at its stop.
    let State { turn, turn_id, tally, .. } = std::mem::take(&mut session.state);
    let tally = if has_unknown_past { Tally::partial() } else { tally };
    session.state =
        State { turn, turn_id, tally, awaits_start: announced.is_none(), ..State::default() };
    if let Some(since) = missed_work(kind, context.capabilities).filter(|_| is_unknown) {
        session.state.turn.checkouts.insert(context.project.root.clone(), since);
    }
    unannounced_loss(context, kind, &mut session.state);
    rearm(&mut session.state, reason, context.capabilities);
    if fault.is_none() {
        session.state.previous_session = previous::find(context.session);
    }
    if !is_fresh(reason) {
        session.state.inherited_handoff = handoff::newest_handoff(context, &manifest);
    }
    finish_start(session, kind, manifest, reason, verdict)
}

fn compile(session: &mut LockedSession<'_>, reason: StartReason) -> Result<Manifest> {
    let (context, has_worked) = (session.context, session.state.has_worked);
    session.unlocked(|runner| compile::compile(context, runner, reason, has_worked))?
}

/// A session that has no state in the middle of a turn may have lost it, as to `git clean -x`. After a
/// shell command that is certain, since the event before the command would have left some.
fn missed_work(kind: &Kind<'_>, capabilities: &Capabilities) -> Option<Since> {
    match kind {
        Kind::AfterTool(ToolCall { action: Action::Shell(_), .. }, ..) => Some(Since::Lost),
        // An agent that may send only this event begins every session with it.
        Kind::BeforeTool(_) if capabilities.credits_before_tool => None,
        Kind::BeforeTool(_) | Kind::AfterTool(..) | Kind::Stop { .. } => Some(Since::Unknown),
        _ => None,
    }
}

/// Whether nothing of the earlier conversation carries over.
fn is_fresh(reason: StartReason) -> bool {
    matches!(reason, StartReason::New | StartReason::Clear)
}

/// Forgets what the model no longer knows.
fn rearm(state: &mut State, reason: StartReason, capabilities: &Capabilities) {
    if is_fresh(reason) {
        let State { conversation, transcript, tally, previous_session, .. } = std::mem::take(state);
        *state = State { conversation, transcript, tally, previous_session, ..State::default() };
    } else if reason == StartReason::Compact {
        (state.context, state.awaits_start) = (ModelContext::default(), false);
        state.was_compacted = true;
    }
    schedule_briefing(state, reason, capabilities);
    state.start_is_unfinished = true;
}

fn adapt_to_agent(state: &mut State, kind: &Kind<'_>, capabilities: &Capabilities) {
    match kind {
        Kind::Compacting => state.context.awaits_start = capabilities.starts_after_compaction,
        Kind::Start(StartReason::Resume) if !capabilities.delivery.lost_at_resume.is_empty() => {
            let progress = &mut state.context.progress;
            std::mem::take(&mut progress.lost_at_resume)
                .iter()
                .for_each(|name| progress.revoke(name));
        }
        _ => {}
    }
}

fn finish_start(
    session: &mut LockedSession<'_>,
    kind: &Kind<'_>,
    manifest: Manifest,
    reason: StartReason,
    verdict: &mut Verdict,
) -> Result<Manifest> {
    let (context, state) = (session.context, &mut session.state);
    context.session.save(MANIFEST, &manifest)?;
    // An event with no prompt in it is no sign that the user has turned to this session.
    if !matches!(kind, Kind::Prompt(prompt) if prompt.text.is_empty()) {
        context.session.ledger.make_current()?;
    }
    manifest.warnings.iter().for_each(|warning| verdict.tell_user(warning));
    if is_fresh(reason) {
        state.inherited_handoff = handoff::newest_handoff(context, &manifest);
        context.session.sweep_old_sessions();
    }
    if manifest.stop.require_self_verification && state.turn.began_at.is_some() && !manifest.failed
    {
        context.protected_files().mark_verified()?;
    }
    // The config may have gained a rule.
    state.context.progress.tier1_complete = false;
    // While the checks ran, another event may have carried a briefing from the old manifest.
    schedule_briefing(state, reason, context.capabilities);
    state.start_is_unfinished = false;
    state.note_handled(key(reason));
    Ok(manifest)
}

/// A reset that the model has not been told of yet is still announced after a resume.
fn schedule_briefing(state: &mut State, reason: StartReason, capabilities: &Capabilities) {
    let waiting = state.context.briefing.filter(|due| due.announces_reset);
    state.context.briefing = waiting.or(Some(briefing_for(reason, capabilities)));
}

fn briefing_for(reason: StartReason, capabilities: &Capabilities) -> Briefing {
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
