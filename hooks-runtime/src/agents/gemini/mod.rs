//! Gemini CLI.

mod client;
mod dialect;
mod health;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "gemini",
    title: "Gemini CLI",
    dialect: Some(&dialect::Gemini),
    setup: &setup::SETUP,
    health: Some(&health::Gemini),
    client: Some(&client::Gemini),
};
