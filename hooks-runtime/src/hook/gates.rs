//! The order in which the gates judge each event, and nothing else.
//!
//! Each gate gathers what it needs, decides in a function that touches no file and starts no
//! process, and then acts. Those functions are tested as tables, beside their code.

use super::manifest::Manifest;
use super::outbox::{Due, Outbox};
use super::{prompt, stop, vocabulary, work};
use crate::base::problem::Result;
use crate::guards::{built_in, lapses};
use crate::protocol::call::{Call, edited_files};
use crate::protocol::event::{Exit, Hook, Kind, Outcome, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};
use crate::reminders;
use crate::rules::{self, Hold, expiry, reading, unread};
use crate::session::locked::LockedSession;
use crate::session::tracing;

/// `call` is there before a tool. The guards have judged it already, and `verdict` holds their result.
pub fn judge(
    session: &mut LockedSession<'_>,
    mut manifest: Manifest,
    hook: Hook,
    kind: &Kind<'_>,
    call: Option<&Call<'_>>,
    verdict: &mut Verdict,
) -> Result<()> {
    let (context, mut due) = (session.context, Due::default());
    if matches!(kind, Kind::Prompt(_) | Kind::Start(_)) && !context.is_subagent() {
        expiry::revoke_changed(context, &mut manifest, session.progress(), verdict)?;
    }
    let manifest = &manifest;
    match kind {
        Kind::Prompt(input) => {
            work::note_interruption(session, input, verdict);
            due.reminds = prompt::judge(context, manifest, &mut session.state, input, verdict);
            due.start_context = input.start_context;
        }
        Kind::SubagentStart => due.subagent_begins = context.is_subagent(),
        Kind::BeforeTool(tool) => {
            expiry::revoke_rewound(context, manifest, &mut session.state)?;
            if let Some(unopposed) = call.filter(|_| verdict.denial().is_none()) {
                due.hold = before_tool(session, manifest, unopposed, verdict)?;
            }
            let cannot_read = due.hold.as_ref().is_some_and(|hold| hold.cannot_read);
            vocabulary::notice_unknown(tool, cannot_read, &mut session.state, verdict);
        }
        Kind::AfterTool(call, outcome, exit) => {
            after_tool(session, manifest, call, outcome, *exit, verdict)?
        }
        Kind::Stop { reply } => {
            lapses::keep_prohibitions(context, false, verdict);
            stop::judge(session, manifest, *reply, verdict)?
        }
        Kind::Start(_) | Kind::Compacting | Kind::UnnamedTool | Kind::Other => {}
    }
    unread::report_unreadable(session.progress(), verdict);
    Outbox { context, manifest, hook }.send(due, &mut session.state, verdict);
    rules::note_progress(context, manifest, &mut session.state);
    Ok(())
}

fn before_tool(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<Option<Hold>> {
    let (context, edited) = (session.context, call.edited());
    let progress = session.progress();
    let security =
        context.session.ledger.active_block(context.environment).map(|it| it.to_string());
    let denial = security.or_else(|| built_in::denial(context, &edited));
    let hold =
        if denial.is_none() { rules::hold(context, manifest, progress, call)? } else { None };
    if denial.is_some() || hold.is_some() {
        // Counting the denial forces a save, which also proves that the state can be written. If it
        // could not be, no read would be credited and the gate could never open.
        progress.denials = progress.denials.wrapping_add(1);
        verdict.decide(denial.map(Decision::Deny).unwrap_or_default());
        return Ok(hold);
    }
    rules::note_allowed(context, manifest, progress, call)?;
    built_in::flag_change(context, manifest, call, verdict);
    lapses::before_tool(context, call, verdict);
    reminders::before_tool(session, manifest, call.tool, call.class, verdict)?;
    if call.class.may_change_files() {
        work::note_start(session, manifest, call, &edited, verdict)?;
    }
    Ok(None)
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
    reading::credit_added_by_client(context, manifest, &mut session.state, call, outcome)?;
    let edited = if *outcome == Outcome::Failed { Vec::new() } else { edited_files(context, call) };
    work::note_end(session, manifest, call, &edited, exit, verdict)?;
    if manifest.edits.trace {
        tracing::note(context, &mut session.state.tally, call, outcome, &edited);
    }
    if !edited.is_empty() {
        reminders::edits::note(context, manifest, &mut session.state, &edited, verdict);
    }
    Ok(())
}
