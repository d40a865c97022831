//! Aider.

mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "aider",
    title: "Aider",
    dialect: None,
    setup: &setup::SETUP,
    health: None,
    client: None,
};
