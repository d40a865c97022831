//! Cursor.

mod dialect;
mod health;
mod rules;
mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "cursor",
    title: "Cursor",
    dialect: Some(&dialect::Cursor),
    setup: &setup::SETUP,
    health: Some(&health::Cursor),
    driver: None,
};
