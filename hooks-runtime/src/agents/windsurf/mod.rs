//! Windsurf.

mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "windsurf",
    title: "Windsurf",
    dialect: None,
    setup: &setup::SETUP,
    versions: None,
    health: None,
    driver: None,
};
