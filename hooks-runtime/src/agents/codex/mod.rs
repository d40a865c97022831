//! Codex CLI.

mod dialect;
mod health;
mod live;
mod setup;
mod trust;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "codex",
    title: "Codex CLI",
    dialect: Some(&dialect::Codex),
    setup: &setup::SETUP,
    health: Some(&health::Codex),
    client: Some(&live::Codex),
};
