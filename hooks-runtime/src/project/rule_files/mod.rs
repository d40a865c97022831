//! The rule files that teams write for coding agents: where they are, when they apply, and which of
//! them a client loads by itself.

pub mod body;
mod fences;
pub mod front_matter;
mod generators;
pub mod hard_lines;
pub mod launch;
pub mod references;
pub mod scope;
pub mod search;
mod spelling;
