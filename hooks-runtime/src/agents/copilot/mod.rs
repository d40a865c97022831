//! Copilot CLI.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "copilot",
    title: "Copilot CLI",
    dialect: Some(&dialect::Copilot),
    setup: &setup::SETUP,
    health: Some(&health::Copilot),
    driver: Some(&live::Copilot),
};
