//! Cursor.

mod dialect;
mod health;
mod rules;
mod setup;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "cursor",
    title: "Cursor",
    dialect: Some(&dialect::Cursor),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Cursor),
    driver: None,
};
