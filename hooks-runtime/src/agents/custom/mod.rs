//! Your own agent.

mod dialect;
mod health;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "custom",
    title: "Your own agent",
    dialect: Some(&dialect::Custom),
    setup: &setup::SETUP,
    health: Some(&health::Custom),
    client: None,
};
