//! A custom agent: one that users build themselves.

mod dialect;
mod health;
mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "custom",
    title: "Your own agent",
    dialect: Some(&dialect::Custom),
    setup: &setup::SETUP,
    versions: None,
    health: Some(&health::Custom),
    driver: None,
};
