//! After a tool: credits what the model has read, and notes what it has done. Nothing is denied any more.

use std::path::PathBuf;

use super::features::{LockedSession, record};
use super::manifest::Manifest;
use super::{undoing, work};
use crate::base::clock;
use crate::base::problem::Result;
use crate::protocol::event::{Action, Exit, Received, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::reminders::edits;
use crate::rules::expiry::own_edits;
use crate::rules::reading;
use crate::session::journal::{Edit, Event};
use crate::session::tracing;

pub fn handle(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    tool: &ToolCall<'_>,
    received: &Received<'_>,
    exit: Exit,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let rules = &mut session.features.rules;
    reading::credit(context, &manifest.rules, rules.progress(context), tool, received)?;
    own_edits::note_end(context, rules.progress(context), tool, received)?;
    reading::credit_added_by_client(
        context,
        &manifest.rules,
        &session.state,
        &mut rules.main_agent,
        tool,
        received,
    )?;

    let edited =
        if *received == Received::Failed { Vec::new() } else { context.edited_files(tool) };
    if !manifest.is_undo_off
        && matches!(tool.action, Action::Shell(_) | Action::Edit(_) | Action::Other)
    {
        undoing::after_call(context, &session.state.turn);
    }
    work::note_end(session, manifest, tool, &edited, exit, verdict)?;
    if manifest.edits.trace {
        // A warning would come with every call. The report says so when the calls are missing.
        let _ =
            session.record(&[Event::Called(tracing::tool_use(context, tool, received, &edited))]);
    }
    if !edited.is_empty() {
        note_edits(session, manifest, &edited, verdict);
    }
    Ok(())
}

fn note_edits(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    edited: &[PathBuf],
    verdict: &mut Verdict,
) {
    let context = session.context;
    for path in edited {
        edits::rule_zero(
            context,
            &manifest.rule_zero,
            path,
            &mut session.features.reminders,
            verdict,
        );
        if manifest.edits.log {
            record(
                session,
                &[Event::Edited(Edit {
                    ts: clock::utc_now(),
                    file: context.project.display(path),
                })],
                verdict,
            );
        }
    }
    // Counting costs a write of the state, so only those who need the count pay for it.
    if manifest.edits.save_reminder_every > 0 || manifest.stop.require_session_summary {
        edits::remind_to_save(
            manifest.edits.save_reminder_every,
            &mut session.features.reminders,
            verdict,
        );
    }
}
