//! A project's settings, the same whichever store they came from.

pub mod audit_file;
pub mod backlog;
pub mod check;
pub mod contents;
pub mod document;
pub mod facts;
mod file;
pub mod guard;
pub mod keys;
mod model;
pub mod own_files;
mod resolve;
pub mod schema;
pub mod sqlite;
pub mod store;
mod timeout;
pub mod yaml;

use std::path::Path;

use crate::base::problem::{Problem, Result};

pub use check::{Check, CheckKind};
pub use file::{IMPORT, MapOr, StoreKind};
pub use model::*;
pub use resolve::UniqueNames;
pub use timeout::Timeout;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Loaded {
    pub config: Config,
    /// What was ignored, such as unknown keys. The rest is in `config`.
    pub warnings: Vec<Problem>,
}

/// The whole of a `startup-config.yaml`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Parsed {
    pub store: StoreKind,
    pub database: Option<String>,
    /// The settings in the file. With `store: sqlite` they have no effect, as the database holds
    /// the settings.
    pub config: Config,
    pub warnings: Vec<Problem>,
}

/// Reads `text`, already decoded, as a config file. `path` only names it in messages.
pub fn parse(path: &Path, text: &str) -> Result<Parsed> {
    document::read_yaml(path, text, resolve::resolve)
}

#[cfg(test)]
mod tests;
