//! The order in which the gates judge each event, and nothing else.
//!
//! Each gate gathers what it needs, decides in a function that touches no file and starts no
//! process, and then acts. Those functions are tested as tables, beside their code.

mod advice;
pub mod call;
pub mod guards;
mod outbox;
mod prompt;
mod protected_files;
pub mod rules;
mod stop;
mod work;

use call::{Call, edited_files};
use rules::{briefing, reading, unread};

use crate::base::problem::Result;
use crate::protocol::event::{Exit, Hook, Kind, Outcome, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::locked::LockedSession;
use crate::session::manifest::Manifest;

/// `call` is there before a tool. The guards have judged it already, and `verdict` holds their result.
pub fn judge(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    hook: Hook,
    kind: &Kind<'_>,
    call: Option<&Call<'_>>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    match kind {
        Kind::Prompt(input) => prompt::judge(context, manifest, &mut session.state, input, verdict),
        Kind::SubagentStart => {
            briefing::brief_subagent(context, manifest, session.progress(), verdict);
        }
        Kind::BeforeTool(_) => {
            let unopposed = call.filter(|_| verdict.denial().is_none());
            unopposed.map_or(Ok(()), |call| before_tool(session, manifest, call, verdict))?;
        }
        Kind::AfterTool(call, outcome, exit) => {
            after_tool(session, manifest, call, outcome, *exit, verdict)?
        }
        Kind::Stop { reply } => stop::judge(session, manifest, *reply, verdict)?,
        Kind::Start(_) | Kind::Compacting | Kind::UnnamedTool | Kind::Other => {}
    }
    if session.progress().lost_context && context.capabilities.context_hooks.contains(&hook) {
        briefing::brief_subagent(context, manifest, session.progress(), verdict);
    }
    unread::report_unreadable(session.progress(), verdict);
    outbox::deliver(context, hook, manifest, &mut session.state, verdict);
    Ok(())
}

fn before_tool(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let (context, edited) = (session.context, call.edited());
    let progress = session.progress();
    let security =
        context.session.ledger.active_block(context.environment).map(|it| it.to_string());
    let denial = match security.or_else(|| protected_files::denial(context, &edited)) {
        Some(reason) => Some(reason),
        None => rules::denial(context, manifest, progress, call)?,
    };
    if let Some(reason) = denial {
        // Counting the denial forces a save, which also proves that the state can be written. If it
        // could not be, no read would be credited and the gate could never open.
        progress.denials = progress.denials.wrapping_add(1);
        verdict.decide(Decision::Deny(reason));
        return Ok(());
    }
    rules::note_allowed(context, manifest, progress, call)?;
    protected_files::flag_change(context, manifest, call, verdict);
    advice::before_tool(session, manifest, call.tool, call.class, verdict)?;
    if call.class.may_change_files() {
        work::note_start(session, manifest, call, &edited, verdict)?;
    }
    Ok(())
}

fn after_tool(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    outcome: &Outcome<'_>,
    exit: Exit,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    reading::credit(context, manifest, session.progress(), call, outcome)?;
    let edited = if *outcome == Outcome::Failed { Vec::new() } else { edited_files(context, call) };
    work::note_end(session, manifest, call, &edited, exit, verdict)?;
    if !edited.is_empty() {
        advice::edits::note(context, manifest, &mut session.state, &edited, verdict);
    }
    Ok(())
}
