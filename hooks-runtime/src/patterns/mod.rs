//! Recognises things in text. Nothing here reads a file or starts a process.

pub mod globs;
pub mod limits;
pub mod lines;
pub mod patch;
pub mod search_pattern;
pub mod secrets;
pub mod tool_names;
pub mod typography;
pub mod wildcards;
pub mod words;
