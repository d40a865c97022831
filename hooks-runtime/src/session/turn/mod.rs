//! What a turn began with, and what it has changed since, by any means.

pub mod activity;
pub mod baseline;
mod changes;
pub mod checkouts;
pub mod record;
mod saved;

use crate::hook::terms;

pub use crate::hook::terms::Terms;
pub use changes::Changes;

pub fn is_turn_file(name: &str) -> bool {
    [terms::FILE, record::FILE].contains(&name) || name.ends_with(saved::ENDING)
}
