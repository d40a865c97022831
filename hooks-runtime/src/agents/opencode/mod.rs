//! OpenCode. Its fork Kilo shares much of this folder.

pub(super) mod dialect;
mod grep;
pub(super) mod health;
pub(super) mod live;
pub(super) mod rules;
mod setup;
mod versions;

use super::Agent;

pub static AGENT: Agent = Agent {
    id: "opencode",
    title: "OpenCode",
    dialect: Some(&dialect::DIALECT),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::HEALTH),
    driver: Some(&live::DRIVER),
};
