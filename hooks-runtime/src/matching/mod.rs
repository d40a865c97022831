//! Recognises things in text. Nothing here reads a file or starts a process.

pub mod globs;
pub mod secrets;
pub mod shell;
pub mod words;
