//! Follows the tools that may change files, so that a stop knows what to check. It denies nothing.

mod checkouts;
mod own_runs;

use std::path::PathBuf;

use super::call::call_digest;
use super::stop::has_checks;
use crate::base::problem::Result;
use crate::base::text;
use crate::project::INSTALL_RECORD;
use crate::protocol::event::{Action, Exit, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::locked::LockedSession;
use crate::session::manifest::Manifest;
use crate::session::state::Since;
use crate::session::turn::activity::{self, Activity};
use crate::session::turn::baseline;

/// This is called before each tool that may change files.
pub fn note_start(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    edited: &[PathBuf],
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    (session.state.has_worked, session.state.turn.is_idle) = (true, false);
    if !has_checks(&manifest.stop, &manifest.proofs) {
        return Ok(());
    }
    baseline::take(session, manifest, context.project, verdict)?;
    for project in checkouts::reached_by(context, call, edited) {
        if project.path(INSTALL_RECORD).is_file() {
            baseline::take(session, manifest, &project, verdict)?;
        } else {
            session.state.turn.checkouts.insert(project.root, Since::Unknown);
        }
    }
    if edited.is_empty() {
        activity::note(context.session, &Activity::Began(call_digest(context, call)));
        own_runs::note_start(session, manifest, call)?;
    }
    Ok(())
}

pub fn note_end(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    edited: &[PathBuf],
    exit: Exit,
    verdict: &mut Verdict,
) -> Result<()> {
    let (context, turn) = (session.context, &mut session.state.turn);
    if !has_checks(&manifest.stop, &manifest.proofs) {
        return Ok(());
    }
    for path in edited {
        if turn.checkouts.keys().chain([&context.project.root]).any(|root| path.starts_with(root)) {
            activity::note(context.session, &Activity::Wrote(text::path_digest(path)));
            turn.edited.insert(text::path_digest(path));
        }
    }
    if turn.began_at.is_none() || !matches!(call.action, Action::Shell(_) | Action::Other) {
        return Ok(());
    }
    activity::note(context.session, &Activity::Ended(call_digest(context, call)));
    if matches!(call.action, Action::Shell(script) if script.contains("worktree")) {
        for project in checkouts::reached_by(context, call, &[]) {
            turn.checkouts.entry(project.root).or_insert(Since::Creation);
        }
    }
    own_runs::note_end(session, manifest, call, exit, verdict)
}
