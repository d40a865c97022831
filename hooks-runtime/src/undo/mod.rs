//! Undo: whatever an agent destroys was asked for, or comes back.
//!
//! *Older work* is what git cannot give back, and was there before the turn. In the order of a turn:
//!
//! - `beginning` copies all of it before the first working call, and notes how every other file is.
//! - `targets` finds what a call would destroy, `threatened` the files in that, and `ages` what each is to the turn.
//!   `judgement` then copies them, and lets the call run or holds it.
//! - `changes` finds what the turn has done, and `losses` which older work is gone.
//! - [`restore`] puts it back.
//!
//! All that they know is in the [`store`], and none of it in the session's state, which `git clean -x` deletes.

mod ages;
mod beginning;
mod changes;
mod judgement;
mod last_turn;
mod lines;
mod losses;
mod moves;
mod output;
mod paths;
mod refuges;
mod repository;
pub mod restore;
mod running;
mod stashes;
pub mod store;
mod targets;
mod threatened;
mod wording;

use std::path::Path;

use crate::session::Session;
use crate::worktree::Worktree;

pub use beginning::{Lateness, begin};
pub use changes::Moment;
pub use judgement::judge;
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

#[cfg(test)]
#[cfg(unix)]
mod tests;
