//! Windsurf.

mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "windsurf",
    title: "Windsurf",
    dialect: None,
    setup: &setup::SETUP,
    health: None,
    client: None,
};
