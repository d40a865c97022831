//! Qwen Code.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "qwen",
    title: "Qwen Code",
    dialect: Some(&dialect::Qwen),
    setup: &setup::SETUP,
    health: Some(&health::Qwen),
    driver: Some(&live::Qwen),
};
