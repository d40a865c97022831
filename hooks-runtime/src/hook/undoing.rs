//! Gives undo its part in each event, with what it needs to know of the guards.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::features::{LockedSession, record};
use crate::base::problem::Result;
use crate::guards::Unreadable;
use crate::guards::set::GuardSet;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::protocol::call::{Call, Site};
use crate::protocol::event::Kind;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::journal::{Event, Losses};
use crate::session::state::{Since, Turn};
use crate::session::turn::baseline;
use crate::undo::{
    self, Activity, Hold, IsGuarded, Lateness, Moment, Settled, Targets, UndoContext,
};
use crate::worktree::Worktree;

/// What a turn has lost in the checkout at `root`.
pub struct Outcome {
    root: PathBuf,
    settled: Settled,
}

/// Before a call that may change files. `worktree` is the agent's own checkout, whose snapshot the baseline shares.
pub fn before_call(
    session: &mut LockedSession<'_>,
    worktree: &Worktree<'_>,
    call: &Call<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let is_running =
        undo::note(context.environment, context.project, context.session, Activity::CallBegins);
    if is_running && Targets::are_surely_none(call) {
        return Ok(());
    }
    let turn = &session.state.turn;
    let lateness =
        if should_be_running(turn, context.project) { Lateness::Late } else { Lateness::InTime };
    let began_at = turn.began_at;

    // An edit is judged by a look at a few files, which is quicker than giving up the lock.
    if is_running
        && call.destructions.is_empty()
        && !call.written.iter().any(|written| written.removes_folder)
    {
        judge(context, worktree, call, began_at, verdict);
        return Ok(());
    }
    session.unlocked(|_| {
        if !is_running {
            in_context(context, worktree, |undo| undo::begin(undo, lateness, verdict));
        }
        judge(context, worktree, call, began_at, verdict);
    })
}

/// When the session's state cannot be used, as on a full disk, older work is still not swept away.
pub fn before_call_without_state(
    context: &HookContext<'_>,
    call: &Call<'_>,
    verdict: &mut Verdict,
) {
    let worktree = context.worktree();
    if !undo::note(context.environment, context.project, context.session, Activity::CallBegins) {
        in_context(context, &worktree, |undo| undo::begin(undo, Lateness::InTime, verdict));
    }
    judge(context, &worktree, call, None, verdict);
}

/// A stop that the session's state cannot follow still names what is lost. The turn goes on, so that a later event can
/// put that into the journal.
pub fn stop_without_state(context: &HookContext<'_>, verdict: &mut Verdict) {
    if !context.is_subagent()
        && let Some(settled) =
            in_context(context, &context.worktree(), |undo| undo::settle(undo, Moment::Stop))
    {
        tell(context, &settled, "", verdict);
    }
}

/// A turn that has taken the install away with the user's other files is still followed to its end.
pub fn without_install(context: &HookContext<'_>, kind: &Kind<'_>, verdict: &mut Verdict) {
    if !is_running(context) || context.is_subagent() {
        return;
    }
    match kind {
        Kind::BeforeTool(tool) => {
            let call = context.call(tool);
            if call.class.may_change_files() {
                before_call_without_state(context, &call, verdict);
            }
        }
        Kind::Stop { .. } => {
            stop_without_state(context, verdict);
            undo::finish(context.environment, context.project, context.session);
        }
        _ => {}
    }
}

fn tell(context: &HookContext<'_>, settled: &Settled, place: &str, verdict: &mut Verdict) {
    for problem in &settled.problems {
        verdict.tell_user(problem);
    }
    // An undo with no id reaches only the checkout in which it is run.
    let last_turn = if place.is_empty() { settled.last_turn.as_deref() } else { None };
    for line in undo::lines_on(context.environment, &settled.losses, place, last_turn) {
        verdict.tell_user(line);
    }
}

fn judge(
    context: &HookContext<'_>,
    worktree: &Worktree<'_>,
    call: &Call<'_>,
    began_at: Option<i64>,
    verdict: &mut Verdict,
) {
    let targets = Targets::of(call, context.capabilities);
    if targets.is_empty() {
        return;
    }
    let hold = if context.capabilities.can_ask { Hold::Ask } else { Hold::Deny };
    in_context(context, worktree, |undo| undo::judge(undo, targets, began_at, hold, verdict));
}

/// The other checkouts that the turn has reached into get their copies too.
pub fn follow_others(session: &mut LockedSession<'_>, verdict: &mut Verdict) -> Result<()> {
    let context = session.context;
    for project in other_checkouts(context, &session.state.turn) {
        let is_running =
            undo::note(context.environment, &project, context.session, Activity::CallBegins);
        if !is_running && should_be_running(&session.state.turn, &project) {
            let worktree = Worktree::new(context.environment, &project);
            session.unlocked(|_| {
                in_context(context, &worktree, |undo| undo::begin(undo, Lateness::InTime, verdict))
            })?;
        }
    }
    Ok(())
}

pub fn after_call(context: &HookContext<'_>, turn: &Turn) {
    for project in other_checkouts(context, turn).iter().chain([context.project]) {
        undo::note(context.environment, project, context.session, Activity::CallEnded);
    }
}

fn other_checkouts(context: &HookContext<'_>, turn: &Turn) -> Vec<Project> {
    let roots = turn.checkouts.keys().filter(|root| **root != context.project.root);
    roots.map(|root| Project { root: root.clone() }).collect()
}

/// A worktree that the turn has made holds no older work.
fn should_be_running(turn: &Turn, project: &Project) -> bool {
    turn.checkouts.get(&project.root) == Some(&Since::Baseline)
        && !baseline::was_made_in(turn, project)
}

pub fn is_running(context: &HookContext<'_>) -> bool {
    undo::is_running(context.environment, context.project, context.session)
}

/// Saves what the turn has changed in a checkout, and finds what it has lost. `is_expected` says that undo is on,
/// so that a turn of which nothing was noted has unknown losses.
pub fn settle(
    context: &HookContext<'_>,
    worktree: &Worktree<'_>,
    turn: &Turn,
    is_expected: bool,
    moment: Moment,
) -> Option<Outcome> {
    let project = worktree.project;
    let settled = match in_context(context, worktree, |undo| undo::settle(undo, moment)) {
        Some(settled) => settled,
        None if is_expected && project == context.project && should_be_running(turn, project) => {
            Settled { losses: Losses::unknown(), ..Settled::default() }
        }
        None => return None,
    };
    Some(Outcome { root: project.root.clone(), settled })
}

/// The turn has ended. The user is told of its losses, and the journal keeps them.
pub fn finish(session: &mut LockedSession<'_>, outcomes: Vec<Outcome>, verdict: &mut Verdict) {
    let context = session.context;
    for Outcome { root, settled } in outcomes {
        let is_own = root == context.project.root;
        let place =
            if is_own { String::new() } else { format!(" in {}", context.project.display(&root)) };
        tell(context, &settled, &place, verdict);

        let project = Project { root };
        if !settled.losses.is_empty() {
            let lost = Event::Lost { root: project.root.clone(), losses: settled.losses };
            record(session, &[lost], verdict);
        }
        undo::finish(context.environment, &project, context.session);
    }
}

fn in_context<T>(
    context: &HookContext<'_>,
    worktree: &Worktree<'_>,
    work: impl FnOnce(&UndoContext<'_>) -> T,
) -> T {
    with_read_guards(context, |is_guarded| {
        work(&UndoContext { worktree, session: context.session, is_guarded })
    })
}

/// The guards are read only once a file is to be copied.
pub fn with_read_guards<T>(context: &HookContext<'_>, work: impl FnOnce(IsGuarded<'_>) -> T) -> T {
    let unreadable = LazyCell::new(|| {
        // Each tool call warns of prohibitions that cannot be read. Their files may then be copied, but only into the
        // user's private store.
        let prohibitions =
            Ledger::of(context.session).prohibitions().unwrap_or_else(|_| Vec::new());
        let by_user: Vec<_> =
            prohibitions.into_iter().map(|prohibition| prohibition.guard).collect();
        GuardSet::ask_in_force(context, |set| {
            let site = Site {
                environment: context.environment,
                project: context.project,
                folder: context.folder(),
            };
            Unreadable::by(set, &by_user, site)
        })
    });
    work(&|path: &Path| unreadable.includes(path))
}
