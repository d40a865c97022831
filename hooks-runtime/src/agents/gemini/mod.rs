//! Gemini CLI.

mod dialect;
mod health;
mod live;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "gemini",
    title: "Gemini CLI",
    dialect: Some(&dialect::Gemini),
    setup: &setup::SETUP,
    health: Some(&health::Gemini),
    client: Some(&live::Gemini),
};
