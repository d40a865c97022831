//! Claude Code.

mod dialect;
mod health;
mod live;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "claude",
    title: "Claude Code",
    dialect: Some(&dialect::Claude),
    setup: &setup::SETUP,
    health: Some(&health::Claude),
    client: Some(&live::Claude),
};
