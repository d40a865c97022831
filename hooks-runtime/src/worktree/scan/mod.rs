//! Finds lines that must not be there, and tells those that a turn added from those that it found. The
//! secret scan and the text guards both use it.

mod blobs;
pub mod filters;
mod known;
mod new_lines;
mod scanner;

pub use known::known_hits;
pub use new_lines::{Extent, NewHit, Search};
pub use scanner::{Hit, LineMatcher, Scanner, Several, Sought};
