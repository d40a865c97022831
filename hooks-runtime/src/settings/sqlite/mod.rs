//! Reads and writes the store that is one SQLite file. Each table has a file here, which adds methods to
//! [`Database`].

mod backlog;
mod checks;
mod database;
mod facts;
mod health;
mod image;
mod in_effect;
mod row;
mod rules;
mod schema;
mod settings;

pub use database::{Database, require_merged};
pub use facts::load_facts;
pub use health::{Health, health};
pub use image::{
    bytes_with_rule, bytes_without_setting, contents_of_bytes, database_bytes, load_bytes,
    refilled_bytes, require_settled,
};
