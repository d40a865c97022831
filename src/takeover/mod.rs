//! Takes over from the Python systems. The harness's config and audits are carried over, and the rest
//! of it is removed. Ghost-ALICE is only reported.
//!
//! Version 0.1.0 left some of this to its runtime. Those steps need no [`Harness`], and every upgrade
//! takes them.

mod audits;
mod config;
mod database;
mod example_patterns;
mod ghost_alice;
mod harness;
mod instructions;
mod published;
mod removal;
mod settings;

use std::fmt;

pub use audits::{carry_over_audits, misplaced_audit_file};
pub use config::{carry_over_config, mend_config};
pub use database::{mend_database, steps_with_validators};
pub use example_patterns::retire_example_patterns;
pub use ghost_alice::ghost_alice_hooks;
pub use harness::{Harness, has_start_script};
pub use removal::retire;

pub const SHUTDOWN_STEPS: &str = "stop.shutdown_steps";
/// What the harness judged a shutdown step by, unless the step named a validator.
const STEP_VALIDATOR: &str = "empty_output";
/// The harness's earliest example config had this section, with these keys. It never had an effect.
const PATHS: &str = "paths";
const PATHS_KEYS: [&str; 4] = ["manifest", "sentinel", "tier1_prefix", "tier2_prefix"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leftover {
    /// A file or folder, as people would write it.
    pub place: String,
    pub what: String,
    pub fix: &'static str,
}

impl fmt::Display for Leftover {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}. {}", self.place, self.what, self.fix)
    }
}
