//! Recognises things in text. Nothing here reads a file or starts a process.

pub mod globs;
pub mod lines;
pub mod patch;
pub mod secrets;
pub mod shell;
pub mod testing;
pub mod tool_names;
pub mod words;
