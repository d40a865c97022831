//! Follows the tools that may change files, so that a stop knows what to check and the report what was done.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::features::{LockedSession, record};
use super::manifest::Manifest;
use super::turn_settings::TurnSettings;
use super::undoing;
use crate::base::problem::Result;
use crate::base::{clock, text};
use crate::checks::builtin::SecretLines;
use crate::guards::GuardedLines;
use crate::project::{INSTALL_RECORD, Location, Project};
use crate::proofs::own_runs::OwnRun;
use crate::proofs::{Receipts, ignored_edits};
use crate::protocol::call::Call;
use crate::protocol::event::{Action, Exit, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::journal::{Event, Work};
use crate::session::locked::Job;
use crate::session::state::{Since, Turn};
use crate::session::turn::activity::{self, Activity};
use crate::session::turn::baseline::{self, Prelude, TurnBaseline};
use crate::session::turn::{TurnDiff, checkouts};
use crate::settings::own_files::OwnFiles;
use crate::undo::Moment;
use crate::worktree::scan::Sought;
use crate::worktree::{Diff, Worktree};

const NOTICEABLE_MICROS: i64 = 2_000_000;

/// This is called before each tool that may change files.
pub fn note_start(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    worktree: &Worktree<'_>,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    session.state.has_worked = true;
    session.state.turn.is_idle = false;
    if !manifest.has_stop_checks(context.session) {
        if call.edited().is_empty() {
            note_activity(context, manifest, call.tool, Activity::Began);
        }
        return follow_for_report(session, manifest, worktree, call);
    }
    take_baseline(session, manifest, worktree, verdict)?;
    follow_others(session, manifest, checkouts::reached_by(context, call), verdict)?;
    if call.edited().is_empty() {
        note_activity(context, manifest, call.tool, Activity::Began);
    }
    let has_proofs = !manifest.proofs.is_empty() || Receipts::exist(context.project);
    if has_proofs && let Err(problem) = ignored_edits::note(context.session, call) {
        verdict.warn(problem);
    }
    if let Some(run) = OwnRun::of(context, &manifest.proofs, call.tool, &session.state.turn) {
        session.unlocked(|_| run.begin())?;
    }
    Ok(())
}

/// `edited` are the files that an edit tool has changed.
pub fn note_end(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    tool: &ToolCall<'_>,
    edited: &[PathBuf],
    exit: Exit,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let turn = &mut session.state.turn;
    if turn.began_at.is_none() && !manifest.has_stop_checks(context.session) {
        return Ok(());
    }
    for path in edited {
        if turn.checkouts.keys().chain([&context.project.root]).any(|root| path.starts_with(root)) {
            let digest = text::path_digest(path);
            activity::note(context.session, &Activity::Wrote(digest.clone()));
            turn.edited.insert(digest);
        }
    }
    if turn.began_at.is_none() || !matches!(tool.action, Action::Shell(_) | Action::Other) {
        return Ok(());
    }
    note_activity(context, manifest, tool, Activity::Ended);
    // A command can make a worktree and change it, with no event in between.
    if matches!(tool.action, Action::Shell(script) if script.contains("worktree add")) {
        let mut made = checkouts::reached_by(context, &context.call(tool));
        made.retain(|project| baseline::was_made_in(turn, project));
        follow_others(session, manifest, made, verdict)?;
    }
    if let Some(run) = OwnRun::of(context, &manifest.proofs, tool, &session.state.turn) {
        for problem in session.unlocked(|_| run.end(exit))? {
            verdict.warn(problem);
        }
    }
    Ok(())
}

/// What a turn has done whose changes no check looks at.
#[derive(Default)]
pub struct Unchecked {
    /// The settings and the rules that it has changed.
    pub own_files: Vec<String>,
    pub undo: Vec<undoing::Outcome>,
}

/// A prompt from the user that finds a turn at work may end it without a stop.
pub fn record_interrupted_turn(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Vec<undoing::Outcome> {
    let turn = &session.state.turn;
    let may_have_worked = turn.began_at.is_some()
        || turn.checkouts.values().any(|since| !since.has_snapshot())
        || undoing::is_running(session.context);
    if !may_have_worked {
        return Vec::new();
    }
    match record_unchecked_turn(session, manifest, Moment::Later, verdict) {
        Ok(unchecked) => unchecked.undo,
        Err(problem) => {
            verdict.tell_user(problem);
            Vec::new()
        }
    }
}

pub fn record_unchecked_turn(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    moment: Moment,
    verdict: &mut Verdict,
) -> Result<Unchecked> {
    let context = session.context;
    let turn = session.state.turn.clone();
    // A config that has changed since the last turn says nothing of that turn.
    let expects_undo = !manifest.is_undo_off && moment == Moment::Stop;
    let mut events = Vec::new();
    let mut unchecked = Unchecked::default();
    session.unlocked(|_| {
        let roots: BTreeSet<_> = turn.checkouts.keys().chain([&context.project.root]).collect();
        for root in roots.into_iter().filter(|root| root.is_dir()) {
            let project = Project { root: root.clone() };
            let worktree = Worktree::new(context.environment, &project);
            if turn.checkouts.contains_key(root) {
                let changes =
                    TurnDiff::find(context.session, &turn, &worktree, context.wiring_files);
                events.extend(
                    Work::of(&changes, &worktree)
                        .map(|work| Event::Worked { root: root.clone(), work: Box::new(work) }),
                );
                unchecked.own_files.extend(changes.settings);
                unchecked.own_files.extend(changes.rules);
            }
            unchecked.undo.extend(undoing::settle(context, &worktree, &turn, expects_undo, moment));
        }
    })?;
    record(session, &events, verdict);
    Ok(unchecked)
}

/// Nobody has asked for a check, so this must go unnoticed: it gives no warning, needs git's index to be quick, and
/// follows only the settings where it is still slow.
fn follow_for_report(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    worktree: &Worktree<'_>,
    call: &Call<'_>,
) -> Result<()> {
    let context = session.context;
    let is_first = session.state.turn.began_at.is_none();
    let is_too_slow = if !manifest.is_undo_off {
        // Undo has taken the snapshot already.
        false
    } else if is_first {
        session.state.is_too_large_to_record
            || Location::repository(context.environment, &context.project.root).is_none()
    } else {
        session.state.turn.checkouts.values().any(|since| *since == Since::SettingsOnly)
    };
    if is_too_slow {
        follow_settings(session, manifest)?;
        session.state.turn.is_only_recorded = true;
        return Ok(());
    }
    let unheard = &mut Verdict::default();
    take_baseline(session, manifest, worktree, unheard)?;
    if is_first {
        session.state.turn.is_only_recorded = true;
        session.state.is_too_large_to_record =
            manifest.is_undo_off && clock::micros_now() - context.called_at > NOTICEABLE_MICROS;
    }
    follow_others(session, manifest, checkouts::reached_by(context, call), unheard)
}

/// Has the stop look at these other checkouts too.
fn follow_others(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    projects: Vec<Project>,
    verdict: &mut Verdict,
) -> Result<()> {
    for project in projects {
        if project.path(INSTALL_RECORD).is_file() {
            take_baseline(
                session,
                manifest,
                &Worktree::new(session.context.environment, &project),
                verdict,
            )?;
        } else {
            session.state.turn.checkouts.insert(project.root, Since::Unknown);
        }
    }
    Ok(())
}

/// Notes how the checkout is now, unless this turn has done so already.
fn take_baseline(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    worktree: &Worktree<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let project = worktree.project;
    if session.state.turn.began_at.is_some()
        && baseline::prelude_in(&session.state.turn, project).is_none()
    {
        return Ok(());
    }
    // The hook of a parallel tool call waits here. Otherwise that tool's change could end up in the baseline.
    let _claim = session.claim(Job::Baseline)?;
    let prelude = baseline::prelude_in(&session.state.turn, project);
    let began_at = prepare_turn(session, manifest)?;
    if let Some(prelude) = prelude {
        let since =
            match session.unlocked(|_| write_baseline(context, manifest, worktree, prelude))? {
                Ok(interrupted) => {
                    if !interrupted.is_empty() {
                        session.features.proofs.inherit(
                            &project.root,
                            &manifest.proofs,
                            &interrupted,
                            &*worktree.snapshot()?,
                        );
                    }
                    Since::Baseline
                }
                Err(problem) => {
                    verdict.warn(problem);
                    Since::Unknown
                }
            };
        session.state.turn.checkouts.insert(project.root.clone(), since);
    }
    session.state.turn.began_at = Some(began_at);
    session.state.lasting.followed_since.get_or_insert(began_at);
    Ok(())
}

/// Returns what an interrupted turn had changed.
fn write_baseline(
    context: &HookContext<'_>,
    manifest: &Manifest,
    worktree: &Worktree<'_>,
    prelude: Prelude,
) -> Result<Diff> {
    let mut sought: Vec<&dyn Sought> = Vec::new();
    // The audit reports patterns that cannot be read.
    let secrets = (manifest.stop.require_audit_pass && worktree.is_in_git())
        .then(|| SecretLines::of(worktree.project));
    if let Some(Ok(secrets)) = &secrets {
        sought.push(secrets);
    }
    let guards = if manifest.watches_files {
        TurnSettings::load(context.session, manifest).guards
    } else {
        Vec::new()
    };
    let guarded = GuardedLines::among(&guards);
    if let Some(guarded) = &guarded {
        sought.push(guarded);
    }
    let own_files = OwnFiles { project: worktree.project, ..context.own_files() };
    baseline::take(
        context.session,
        worktree,
        own_files.digests(manifest.rules.imported.lines()),
        &sought,
        prelude,
    )
}

/// Notes only the settings and the rules, where the files would take too long.
fn follow_settings(session: &mut LockedSession<'_>, manifest: &Manifest) -> Result<()> {
    let context = session.context;
    let root = &context.project.root;
    if session.state.turn.began_at.is_some() && !needs_settings(&session.state.turn, root) {
        return Ok(());
    }
    let _claim = session.claim(Job::Baseline)?;
    let began_at = prepare_turn(session, manifest)?;
    if needs_settings(&session.state.turn, root) {
        let own_files = context.own_files().digests(manifest.rules.imported.lines());
        TurnBaseline { own_files, ..TurnBaseline::default() }.save(context.session, root)?;
        session.state.turn.checkouts.insert(root.clone(), Since::SettingsOnly);
    }
    session.state.turn.began_at = Some(began_at);
    Ok(())
}

fn needs_settings(turn: &Turn, root: &Path) -> bool {
    matches!(turn.checkouts.get(root), None | Some(Since::Interrupted))
}

/// Returns when the turn's work began. The caller notes that once the baseline is there, since other hooks then no
/// longer wait for it.
fn prepare_turn(session: &LockedSession<'_>, manifest: &Manifest) -> Result<i64> {
    if let Some(began_at) = session.state.turn.began_at {
        return Ok(began_at);
    }
    let began_at = clock::micros_now();
    TurnSettings::save(session.context, manifest)?;
    activity::shorten(session.context.session);
    Ok(began_at)
}

/// Only undo and the check for uncommitted files ask whose command changed a file.
fn note_activity(
    context: &HookContext<'_>,
    manifest: &Manifest,
    tool: &ToolCall<'_>,
    kind: fn(String) -> Activity,
) {
    if manifest.stop.require_clean_repos || !manifest.is_undo_off {
        activity::note(context.session, &kind(context.call_digest(tool)));
    }
}
