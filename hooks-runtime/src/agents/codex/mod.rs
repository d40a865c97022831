//! Codex CLI.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;
mod trust;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "codex",
    title: "Codex CLI",
    dialect: Some(&dialect::Codex),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Codex),
    driver: Some(&live::Codex),
};
