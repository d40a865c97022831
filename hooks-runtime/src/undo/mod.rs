//! Undo: whatever an agent destroys was asked for, or comes back.
//!
//! *Older work* is what git cannot give back, and was there before the turn. In the order of a turn:
//!
//! - `beginning` copies all of it before the first working call, and notes how every other file is.
//! - `targets` finds what a call would destroy, `walk` the files in that, and `ages` what each is to the turn.
//!   `judgement` then copies them, and lets the call run or holds it. It leaves `notes` for the later calls.
//! - `changes` finds what the turn has done, and `losses` which older work is gone.
//! - [`restore`] puts it back.
//!
//! They share the `running` turn with its `saved_snapshot`, ask git through `repository` and `stashes`, compare
//! contents by their `lines`, and pass over `output`.
//!
//! All that they know is in the [`store`], and none of it in the session's state, which `git clean -x` deletes.

mod ages;
mod beginning;
mod changes;
mod held_work;
mod judgement;
mod kept;
mod last_turn;
mod lines;
mod losses;
mod notes;
mod output;
mod paths;
mod repository;
pub mod restore;
mod running;
mod saved_snapshot;
mod stashes;
pub mod store;
mod targets;
mod walk;
mod wording;

use std::path::Path;

use crate::base::problem::Result;
use crate::session::Session;
use crate::worktree::Worktree;
use running::RunningTurn;

pub use beginning::{Lateness, begin};
pub use changes::Moment;
pub use judgement::{Hold, judge};
pub use kept::KeptFiles;
pub use losses::{Settled, is_back, losses_so_far, settle};
pub use running::{Activity, finish, is_running, note, remove_standby};
pub use targets::Targets;
pub use wording::{command_for, lines_on, shown};

/// Whether a `read` guard covers a file.
pub type IsGuarded<'a> = &'a dyn Fn(&Path) -> bool;

/// One session's turn in one checkout.
pub struct UndoContext<'a> {
    pub worktree: &'a Worktree<'a>,
    pub session: &'a Session,
    pub is_guarded: IsGuarded<'a>,
}

impl UndoContext<'_> {
    fn running_turn(&self) -> Result<Option<RunningTurn>> {
        RunningTurn::of(self.worktree.environment, self.worktree.project, self.session)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
