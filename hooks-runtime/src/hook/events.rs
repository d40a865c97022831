//! The way of every event: the lock, the start that it may need, its own file, the briefing and the journal.

use super::before_tool::{self, GuardedCall};
use super::briefing::{self, Due};
use super::features::{LockedSession, record};
use super::{after_tool, prompt, start, stop, undoing};
use crate::base::problem::Result;
use crate::ledger::safe_copy;
use crate::protocol::event::{Hook, Kind};
use crate::protocol::verdict::Verdict;
use crate::rules::unread;
use crate::session::context::HookContext;
use crate::session::journal::Event;

/// When the event cannot be judged or recorded, only the guards and undo object, because a gate whose progress cannot be
/// saved could never be met.
pub fn handle(context: &HookContext<'_>, hook: Hook, kind: &Kind<'_>) -> Result<Verdict> {
    let mut restoring = Verdict::default();
    if let Err(problem) = safe_copy::restore(context, &mut restoring) {
        restoring.warn(problem);
    }
    let mut verdict = Verdict::default();
    let guarded = match kind {
        Kind::BeforeTool(tool) => Some(before_tool::ask_guards(context, tool, &mut verdict)),
        _ => None,
    };
    verdict.for_model.append(&mut restoring.for_model);
    verdict.for_user.append(&mut restoring.for_user);

    let problem = match handle_locked(context, hook, kind, guarded.as_ref(), verdict.clone()) {
        Ok(verdict) => return Ok(verdict),
        Err(problem) => problem,
    };
    if let Some(guarded) = &guarded {
        before_tool::handle_without_state(context, guarded, &mut verdict);
    }
    if matches!(kind, Kind::Stop { .. }) {
        undoing::stop_without_state(context, &mut verdict);
    }
    if verdict == Verdict::default() {
        return Err(problem);
    }
    verdict.warn(problem);
    Ok(verdict)
}

fn handle_locked(
    context: &HookContext<'_>,
    hook: Hook,
    kind: &Kind<'_>,
    guarded: Option<&GuardedCall<'_>>,
    mut verdict: Verdict,
) -> Result<Verdict> {
    let mut session = LockedSession::open(context)?;
    let mut manifest = start::advance(&mut session, kind, &mut verdict)?;
    if matches!(kind, Kind::Prompt(_) | Kind::Start(_)) && !context.is_subagent() {
        start::revoke_changed_rules(&mut session, &mut manifest, &mut verdict)?;
    }

    let mut due = Due::default();
    match (kind, guarded) {
        (Kind::Prompt(prompt), _) => {
            due.reminds = prompt::handle(&mut session, &manifest, prompt, &mut verdict);
            due.start_context = prompt.start_context;
        }
        (Kind::SubagentStart, _) if context.is_subagent() => {
            session.features.rules.progress(context).awaits_briefing = true
        }
        (_, Some(guarded)) => {
            due.hold = before_tool::handle(&mut session, &manifest, guarded, &mut verdict)?
        }
        (Kind::AfterTool(tool, received, exit), _) => {
            after_tool::handle(&mut session, &manifest, tool, received, *exit, &mut verdict)?
        }
        (Kind::Stop { reply }, _) => stop::handle(&mut session, &manifest, *reply, &mut verdict)?,
        _ => {}
    }
    unread::report_unreadable(session.features.rules.progress(context), &mut verdict);
    briefing::send(&mut session, &manifest, hook, &due, &mut verdict);

    let met = session.features.rules.newly_met(context, &manifest.rules);
    record(&mut session, &met.into_iter().map(Event::RuleMet).collect::<Vec<_>>(), &mut verdict);
    session.save()?;
    // Only now is it certain that this is what the agent will be told.
    record_remarks(&mut session, hook, kind, &mut verdict);
    Ok(verdict)
}

/// The state has been saved, and is saved again only if this has shortened the journal. Otherwise a journal that
/// cannot be made small would be shortened at every remark.
fn record_remarks(
    session: &mut LockedSession<'_>,
    hook: Hook,
    kind: &Kind<'_>,
    verdict: &mut Verdict,
) {
    let tool = match kind {
        Kind::BeforeTool(tool) | Kind::AfterTool(tool, ..) => Some(tool.name),
        _ => None,
    };
    let remarks = Event::remarks_in(verdict, hook, tool, session.context.origin.subagent);

    let bookmark = session.state.lasting.journal.clone();
    record(session, &remarks, verdict);
    if session.state.lasting.journal != bookmark
        && let Err(problem) = session.save()
    {
        verdict.tell_user(problem);
    }
}
