//! Copilot CLI, and VS Code's own agent, which runs the same entries.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;
mod transcript;
mod versions;
mod vscode;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "copilot",
    title: "Copilot CLI",
    dialect: Some(&dialect::Copilot),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Copilot),
    driver: Some(&live::Copilot),
};
