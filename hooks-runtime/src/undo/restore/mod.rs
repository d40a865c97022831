//! Brings files back. A [`Choice`] says which, a [`Plan`] what that takes, and `apply` does it.
//!
//! Git is only ever asked for content. Nothing here runs its `clean`, `reset` or `checkout`, or writes in `.git`.

mod apply;
mod choice;
mod diff;
mod disk;
mod ends;
mod from_git;
mod plan;
mod points;

pub use apply::Applied;
pub use choice::Choice;
pub use plan::{Action, Plan, Skipped};
pub use points::{Listed, list, store_around};

use super::IsGuarded;
use super::store::Store;
use crate::worktree::Worktree;

pub struct Restorer<'a> {
    pub store: &'a Store,
    pub worktree: &'a Worktree<'a>,
    pub is_guarded: IsGuarded<'a>,
}
