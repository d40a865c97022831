//! What a turn began with, and what it has changed since, by any means.

pub mod activity;
pub mod baseline;
mod changes;
pub mod record;
pub mod runs;
mod saved;
mod terms;

pub use changes::Changes;
pub use terms::Terms;

pub(super) fn is_turn_file(name: &str) -> bool {
    [terms::FILE, record::FILE].contains(&name) || name.ends_with(saved::ENDING)
}
