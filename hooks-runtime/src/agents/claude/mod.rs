//! Claude Code.

mod client;
mod dialect;
mod health;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "claude",
    title: "Claude Code",
    dialect: Some(&dialect::Claude),
    setup: &setup::SETUP,
    health: Some(&health::Claude),
    client: Some(&client::Claude),
};
