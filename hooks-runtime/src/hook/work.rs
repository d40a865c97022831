//! Follows the tools that may change files, so that a stop knows what to check and the report what was
//! done. It denies nothing.

use std::path::PathBuf;

use super::manifest::Manifest;
use super::stop::has_checks;
use crate::base::problem::Result;
use crate::base::{clock, text};
use crate::project::{INSTALL_RECORD, Location, Project};
use crate::proofs::own_runs;
use crate::protocol::call::{Call, call_digest};
use crate::protocol::event::{Action, Exit, Prompt, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::locked::LockedSession;
use crate::session::state::Since;
use crate::session::turn::activity::{self, Activity};
use crate::session::turn::baseline::{self, Extent};
use crate::session::turn::{checkouts, record};

const NOTICEABLE_MICROS: i64 = 2_000_000;

/// This is called before each tool that may change files.
pub fn note_start(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
    edited: &[PathBuf],
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    (session.state.has_worked, session.state.turn.is_idle) = (true, false);
    if !has_checks(context, manifest) {
        return follow_for_report(session, manifest, call);
    }
    baseline::take(session, manifest, context.project, Extent::AllFiles, verdict)?;
    follow(session, manifest, checkouts::reached_by(context, call), verdict)?;
    if edited.is_empty() {
        note_tool(context, manifest, call.tool, Activity::Began);
        own_runs::note_start(session, manifest, call.tool)?;
    }
    Ok(())
}

/// Nobody has asked for a check, so this must go unnoticed: it gives no warning, needs git's index to be
/// quick, and follows only the settings where it is still slow.
fn follow_for_report(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &Call<'_>,
) -> Result<()> {
    let (context, is_first) = (session.context, session.state.turn.began_at.is_none());
    let unheard = &mut Verdict::default();
    let is_too_slow = if is_first {
        session.state.is_too_large_to_record
            || Location::repository(context.environment, &context.project.root).is_none()
    } else {
        session.state.turn.checkouts.values().any(|since| *since == Since::SettingsOnly)
    };
    if is_too_slow {
        baseline::take(session, manifest, context.project, Extent::SettingsOnly, unheard)?;
        session.state.turn.is_only_recorded = true;
        return Ok(());
    }
    baseline::take(session, manifest, context.project, Extent::AllFiles, unheard)?;
    if is_first {
        session.state.turn.is_only_recorded = true;
        session.state.is_too_large_to_record =
            clock::micros_now() - context.called_at > NOTICEABLE_MICROS;
    }
    follow(session, manifest, checkouts::reached_by(context, call), unheard)
}

/// A prompt that finds a turn at work may end it without a stop.
pub fn note_interruption(
    session: &mut LockedSession<'_>,
    prompt: &Prompt<'_>,
    verdict: &mut Verdict,
) {
    let turn = &session.state.turn;
    let may_have_worked =
        turn.began_at.is_some() || turn.checkouts.values().any(|since| !since.has_snapshot());
    if may_have_worked
        && session.context.is_from_user(prompt, turn)
        && let Err(problem) = record::add_unchecked_turn(session)
    {
        verdict.tell_user(problem);
    }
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
    if turn.began_at.is_none() && !has_checks(context, manifest) {
        return Ok(());
    }
    for path in edited {
        if turn.checkouts.keys().chain([&context.project.root]).any(|root| path.starts_with(root)) {
            let digest = text::path_digest(path);
            activity::note(context.session, &Activity::Wrote(digest.clone()));
            turn.edited.insert(digest);
        }
    }
    if turn.began_at.is_none() || !matches!(call.action, Action::Shell(_) | Action::Other) {
        return Ok(());
    }
    note_tool(context, manifest, call, Activity::Ended);
    // A command can make a worktree and change it, with no event in between.
    if matches!(call.action, Action::Shell(script) if script.contains("worktree add")) {
        let mut made = checkouts::reached_by(context, &Call::in_session(context, call));
        made.retain(|project| baseline::was_made_in(turn, project));
        follow(session, manifest, made, verdict)?;
    }
    own_runs::note_end(session, manifest, call, exit, verdict)
}

/// Only the check for uncommitted files asks whose command changed a file, so no other config pays for
/// these lines.
fn note_tool(
    context: &HookContext<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    kind: fn(String) -> Activity,
) {
    if manifest.stop.require_clean_repos {
        activity::note(context.session, &kind(call_digest(context, call)));
    }
}

/// Has the stop look at these other checkouts too.
fn follow(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    projects: Vec<Project>,
    verdict: &mut Verdict,
) -> Result<()> {
    for project in projects {
        if project.path(INSTALL_RECORD).is_file() {
            baseline::take(session, manifest, &project, Extent::AllFiles, verdict)?;
        } else {
            session.state.turn.checkouts.insert(project.root, Since::Unknown);
        }
    }
    Ok(())
}
