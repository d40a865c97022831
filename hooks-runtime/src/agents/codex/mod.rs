//! Codex CLI.

mod client;
mod dialect;
mod health;
mod setup;
mod trust;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "codex",
    title: "Codex CLI",
    dialect: Some(&dialect::Codex),
    setup: &setup::SETUP,
    health: Some(&health::Codex),
    client: Some(&client::Codex),
};
