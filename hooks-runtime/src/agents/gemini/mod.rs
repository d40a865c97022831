//! Gemini CLI.

mod dialect;
mod health;
mod live;
mod rules;
mod searches;
mod setup;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "gemini",
    title: "Gemini CLI",
    dialect: Some(&dialect::Gemini),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Gemini),
    driver: Some(&live::Gemini),
};
