//! Copilot CLI.

mod client;
mod dialect;
mod health;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "copilot",
    title: "Copilot CLI",
    dialect: Some(&dialect::Copilot),
    setup: &setup::SETUP,
    health: Some(&health::Copilot),
    client: Some(&client::Copilot),
};
