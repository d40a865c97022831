//! The Pi coding agent.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "pi",
    title: "Pi",
    dialect: Some(&dialect::DIALECT),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Pi),
    driver: Some(&live::Pi),
};
