//! A project's rules, checks, settings and backlog.
//!
//! There is one model, made of a [`Rule`], a [`Check`], a guard, a task and so on. [`Contents`] is all of them
//! that a store holds, and [`Config`] is the part that is in effect, which hooks act on.
//!
//! There are two stores. [`yaml`] and [`sqlite`] each read and write the model, so a move between them is a read
//! and a write. Most code needs only [`store::open`], which picks the store that the project uses.
//!
//! Both stores spell a setting in the same way: `file` has the keys as they are written, `resolve` turns them into
//! a `Config`, and [`keys`] has their dotted form. [`document`] is the forgiving parser below all of these.

pub mod audit_file;
pub mod backlog;
pub mod check;
mod config;
mod contents;
pub mod document;
pub mod facts;
mod file;
pub mod guard;
pub mod keys;
pub mod own_files;
mod resolve;
mod rule;
pub mod schema;
pub mod sqlite;
pub mod store;
mod timeout;
mod unique_names;
pub mod yaml;

pub use check::{Check, CheckId, CheckKind, Source};
pub use config::{Config, ConsolidatedFiles, Edits, Gates, Loaded, Stop};
pub use contents::Contents;
pub use file::{IMPORT, MapOr, StoreKind};
pub use rule::{Rule, RuleSource, Tier, UnusedColumns};
pub use timeout::Timeout;
pub use unique_names::UniqueNames;
pub use yaml::{Parsed, parse};
