//! Cursor.

mod dialect;
mod health;
mod setup;

use super::Platform;

pub static PLATFORM: Platform = Platform {
    id: "cursor",
    title: "Cursor",
    dialect: Some(&dialect::Cursor),
    setup: &setup::SETUP,
    health: Some(&health::Cursor),
    client: None,
};
