//! The runtime behind `ghost-runtime`: agents, gates, ledger, stores and checks.
//!
//! This library is internal to the `ghost-setup` executable. It offers no Rust API, and anything in
//! it may change in any release.

pub mod agents;
pub mod audit;
pub mod checks;
pub mod cli;
pub mod clock;
pub mod config;
pub mod environment;
pub mod event;
pub mod files;
pub mod gates;
pub mod git;
pub mod hook;
pub mod install_record;
pub mod ledger;
pub mod limits;
pub mod problem;
pub mod process;
pub mod project;
pub mod rehearsal;
pub mod session;
pub mod shell;
pub mod store;
pub mod text;
pub mod transcript;
pub mod trust;
pub mod verdict;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
