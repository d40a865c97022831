//! Windsurf.

mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "windsurf",
    title: "Windsurf",
    dialect: None,
    setup: &setup::SETUP,
    health: None,
    driver: None,
};
