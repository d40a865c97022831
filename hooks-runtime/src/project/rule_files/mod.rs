//! The rule files that teams write for coding agents: where they are, when they apply, and which of
//! them a client loads by itself.

pub mod body;
pub mod front_matter;
pub mod launch;
pub mod references;
pub mod scope;
pub mod search;
mod spelling;
