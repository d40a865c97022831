//! Claude Code.

mod dialect;
mod git_bash;
mod health;
mod live;
mod rewind;
mod rules;
mod setup;
mod switches;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "claude",
    title: "Claude Code",
    dialect: Some(&dialect::Claude),
    setup: &setup::SETUP,
    health: Some(&health::Claude),
    driver: Some(&live::Claude),
};
