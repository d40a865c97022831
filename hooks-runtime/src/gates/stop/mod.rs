//! The stop gate: a turn that changed something ends only when its checks pass, or after
//! `stop.max_retries` blocked stops.

mod checks;
mod completion;
mod ruling;

use std::path::PathBuf;

use checks::{Evidence, StopCheck};
pub use ruling::OPENING;
use ruling::Ruling;

use crate::base::problem::Result;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::locked::{Job, LockedSession};
use crate::session::manifest::Manifest;
use crate::session::snapshot;
use crate::session::state::Turn;

fn has_checks(manifest: &Manifest) -> bool {
    StopCheck::enabled_in(&manifest.stop).next().is_some()
}

/// Takes the turn's baseline if it has none yet, so that the stop can tell what the turn changed.
/// This is called before each tool that may change files.
pub fn note_start_of_work(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Result<()> {
    session.state.turn.is_being_judged = false;
    if has_checks(manifest) { snapshot::take_baseline(session, manifest, verdict) } else { Ok(()) }
}

pub fn note_edits(session: &mut LockedSession<'_>, manifest: &Manifest, edited: &[PathBuf]) {
    if has_checks(manifest) {
        let in_project = edited.iter().filter(|it| it.starts_with(&session.context.project.root));
        session.state.turn.edited.extend(in_project.map(|path| snapshot::path_digest(path)));
    }
}

pub fn judge(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    reply: Option<&str>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    if !has_checks(manifest) || context.origin.plan_mode || context.is_subagent() {
        return Ok(());
    }
    let _claim = session.claim(Job::Stop)?;
    // One stop can reach us through two sets of hook entries. If the other hook has already blocked
    // it, this one must not count a second block.
    if session.state.is_duplicate(OPENING, context.called_at) {
        return Ok(());
    }
    // In a turn without a baseline, work that begins meanwhile shows by taking one.
    session.state.turn.is_being_judged = session.state.turn.baseline_of.is_some();
    let judged = session.state.clone();
    let (failures, completion_raised) = session.unlocked(|runner| {
        let changes = snapshot::since_baseline(context, manifest, &judged.turn, verdict);
        let completion_raised = judged.turn.completion_raised;
        let mut evidence =
            Evidence { context, runner, state: &judged, changes, reply, completion_raised };
        let checks = StopCheck::enabled_in(&manifest.stop);
        let failures: Vec<_> = checks.filter_map(|it| evidence.check(it, verdict)).collect();
        (failures, evidence.completion_raised)
    })?;

    let state = &mut session.state;
    let is_same_turn = (&state.turn, &state.turn_id) == (&judged.turn, &judged.turn_id);
    state.turn.is_being_judged = false;
    let ruling = ruling::decide(&ruling::Attempt {
        failures: &failures,
        blocked_before: state.turn.blocked_stops,
        max_retries: manifest.stop.max_retries,
        are_tools_denied: context.session.ledger.active_block(context.environment).is_some(),
        room: context.capabilities.context_bytes,
    });
    match ruling {
        Ruling::Block(reason) => {
            state.turn.blocked_stops = state.turn.blocked_stops.saturating_add(1);
            state.turn.completion_raised = completion_raised;
            state.note_handled(OPENING.to_owned());
            verdict.decide(Decision::Deny(reason));
            return Ok(());
        }
        Ruling::LetGo(notice) => verdict.tell_user(notice),
        Ruling::Pass => {}
    }
    // If a subagent went to work or a prompt came while the checks ran, the next stop judges that.
    if is_same_turn {
        state.turn = Turn::default();
    }
    Ok(())
}
