//! All that a store holds. This is what a move reads from one store and writes to the other.

use super::backlog::{Handoff, Task};
use super::check::Check;
use super::config::Config;
use super::facts::Fact;
use super::keys::{self, Settings};
use super::rule::Rule;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contents {
    /// This includes the disabled rules.
    pub rules: Vec<Rule>,
    /// The startup checks, including the disabled ones.
    pub checks: Vec<Check>,
    pub settings: Settings,
    pub tasks: Vec<Task>,
    /// Newest first.
    pub handoffs: Vec<Handoff>,
    /// Only a database holds these, and a move leaves them there.
    pub facts: Vec<Fact>,
}

impl Contents {
    /// The contents of a store that has `config` in effect, and holds nothing else.
    pub fn of_config(config: &Config) -> Self {
        Self {
            rules: config.rules().cloned().collect(),
            checks: config.checks.clone(),
            settings: keys::flatten(config),
            ..Self::default()
        }
    }
}
