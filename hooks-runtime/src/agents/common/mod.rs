//! The contracts that each agent fulfils, and the pieces that several agents share.

pub mod dialect;
pub mod forks;
pub mod health;
pub(super) mod layered_settings;
pub(super) mod nested_hooks;
mod other_tools;
pub(super) mod payload;
pub(super) mod plugin;
pub(super) mod search_tools;
pub mod setup;
pub(super) mod shape;
pub mod versions;
