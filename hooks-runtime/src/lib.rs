//! The runtime behind `ghost-runtime`: agents, gates, ledger, stores and checks.
//!
//! This library is internal to the `ghost-setup` executable. It offers no Rust API, and anything in
//! it may change in any release.

pub mod agents;
pub mod base;
pub mod checks;
pub mod cli;
pub mod guards;
pub mod hook;
pub mod ledger;
pub mod patterns;
pub mod project;
pub mod proofs;
pub mod protocol;
pub mod reminders;
pub mod report;
pub mod rules;
pub mod session;
pub mod settings;
pub mod shell;
pub mod undo;
pub mod worktree;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
