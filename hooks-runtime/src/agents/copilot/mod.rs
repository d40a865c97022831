//! Copilot CLI.

mod dialect;
mod health;
mod live;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "copilot",
    title: "Copilot CLI",
    dialect: Some(&dialect::Copilot),
    setup: &setup::SETUP,
    health: Some(&health::Copilot),
    client: Some(&live::Copilot),
};
