//! Aider.

mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "aider",
    title: "Aider",
    dialect: None,
    setup: &setup::SETUP,
    versions: None,
    health: None,
    driver: None,
};
