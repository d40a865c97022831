//! Claude Code.

mod dialect;
mod health;
mod live;
mod rewind;
mod rules;
mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "claude",
    title: "Claude Code",
    dialect: Some(&dialect::Claude),
    setup: &setup::SETUP,
    health: Some(&health::Claude),
    driver: Some(&live::Claude),
};
