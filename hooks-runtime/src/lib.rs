//! The runtime behind `ghost-runtime`: agents, gates, ledger, stores and checks.
//!
//! This library is internal to the `ghost-setup` executable. It offers no Rust API, and anything in
//! it may change in any release.

pub mod agents;
pub mod base;
pub mod checks;
pub mod cli;
pub mod config;
pub mod gates;
pub mod hook;
pub mod insights;
pub mod ledger;
pub mod matching;
pub mod project;
pub mod protocol;
pub mod report;
pub mod rule_files;
pub mod session;
pub mod store;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
