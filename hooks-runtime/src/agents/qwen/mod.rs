//! Qwen Code.

mod dialect;
mod health;
mod live;
mod rules;
mod setup;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "qwen",
    title: "Qwen Code",
    dialect: Some(&dialect::Qwen),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::Qwen),
    driver: Some(&live::Qwen),
};
