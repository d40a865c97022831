//! What a turn began with, and what it has changed since, by any means.

pub mod activity;
pub mod baseline;
pub mod checkouts;
mod diff;
mod saved;

pub use diff::{Basis, TurnDiff};
pub use saved::SNAPSHOT_ENDING;
