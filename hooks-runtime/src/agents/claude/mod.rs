//! Claude Code.

mod dialect;
mod fork;
mod git_bash;
mod health;
mod live;
mod rewind;
mod rules;
mod setup;
mod switches;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "claude",
    title: "Claude Code",
    dialect: Some(&dialect::Claude),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Claude),
    driver: Some(&live::Claude),
};
