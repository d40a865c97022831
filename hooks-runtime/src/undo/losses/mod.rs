//! Finds the older work that is gone: its file was deleted or has hardly any of its lines left, and it was not
//! moved, committed or stashed. A session that writes anew what it wrote in an earlier turn loses nothing.

mod elsewhere;
mod missing;
mod repositories;

use super::UndoContext;
use super::changes::{Changes, Moment};
use super::lines::Lines;
use super::paths::path_of;
use super::running::RunningTurn;
use crate::base::problem::{Problem, Result};
use crate::project::Project;
use crate::session::journal::{Loss, Losses};
use elsewhere::Elsewhere;
use missing::MissingWork;

const MOST_LOSSES: usize = 2_000;
/// A loss keeps the keys of this many lines, by which [`is_back`] knows the work.
const LINES_KEPT: usize = 16;

/// How a turn has ended in one checkout.
#[derive(Default)]
pub struct Settled {
    pub losses: Losses,
    /// The turn's id, if an undo with no id would take it back.
    pub last_turn: Option<String>,
    pub problems: Vec<Problem>,
}

/// Saves what the turn has changed so far, and finds what it has lost. `None` if no turn is running.
pub fn settle(context: &UndoContext<'_>, moment: Moment) -> Option<Settled> {
    let turn = context.running_turn().transpose()?;
    let mut settled = Settled::default();
    let found = turn.and_then(|mut turn| {
        let changes = Changes::of(context, &mut turn, moment)?;
        // Without its end, the turn can still be undone for as long as it counts as running.
        if let Err(problem) = turn.store.save_end(&turn.start.turn, &changes.end) {
            settled.problems.push(problem);
        }
        settled.last_turn = turn.store.turns().next().filter(|newest| *newest == turn.start.turn);
        find(context, &mut turn, &changes)
    });
    settled.losses = found.unwrap_or_else(|problem| {
        settled.problems.push(problem);
        Losses::unknown()
    });
    Some(settled)
}

/// The losses of a turn that has not ended. This writes nothing.
pub fn losses_so_far(context: &UndoContext<'_>) -> Losses {
    match context.running_turn() {
        Ok(Some(mut turn)) => Changes::of(context, &mut turn, Moment::Later)
            .and_then(|changes| find(context, &mut turn, &changes))
            .unwrap_or_else(|_| Losses::unknown()),
        Ok(None) => Losses::default(),
        Err(_) => Losses::unknown(),
    }
}

/// Whether the work is in its file again, by an undo or in any other way.
pub fn is_back(project: &Project, loss: &Loss) -> bool {
    Lines::at(&path_of(project, &loss.name)).is_some_and(|present| {
        loss.digest.as_ref() == Some(&present.digest)
            || (!loss.lines.is_empty() && loss.lines.iter().all(|key| present.has(*key)))
    })
}

fn find(context: &UndoContext<'_>, turn: &mut RunningTurn, changes: &Changes) -> Result<Losses> {
    let mut missing = missing::find(context, turn, changes)?;
    let mut files = repositories::lost_files(context.worktree, turn, changes)?;
    if !missing.work.is_empty() {
        Elsewhere { worktree: context.worktree, turn, changes }.drop_found(&mut missing.work)?;
    }
    files.extend(missing.work.into_iter().map(loss_of));
    files.truncate(MOST_LOSSES);

    let is_incomplete = missing.is_incomplete || turn.start.is_late || turn.start.is_unlisted;
    Ok(Losses { files, is_incomplete })
}

fn loss_of(MissingWork { name, work, remedy, .. }: MissingWork) -> Loss {
    let digest = work.as_ref().map(|work| work.digest().to_owned());
    let lines = work.map_or_else(Vec::new, |work| work.sample(LINES_KEPT));
    Loss { name, remedy, digest, lines }
}
