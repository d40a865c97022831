//! Reads and writes the store that is made of `startup-config.yaml`, rule files and `backlog.json`.

pub mod backlog_file;
mod read;
mod write;

use std::path::Path;

use super::contents::Contents;
use crate::base::problem::Result;
use backlog_file::BacklogFile;

pub use read::{Parsed, parse};
pub use write::config_text;

pub const BACKLOG_FILE: &str = "backlog.json";

/// `contents` with the tasks and handoffs in the `text` of a `backlog.json`.
pub fn with_backlog(contents: Contents, path: &Path, text: &str) -> Result<Contents> {
    let BacklogFile { tasks, handoffs, .. } = BacklogFile::parse(path, text)?;
    Ok(Contents { tasks, handoffs, ..contents })
}

/// The text of a `backlog.json` with the tasks and handoffs of `contents`, in the place of its `earlier` text.
pub fn backlog_text(contents: &Contents, path: &Path, earlier: &str) -> Result<String> {
    backlog_file::rewritten(path, earlier, &contents.tasks, &contents.handoffs)
}

#[cfg(test)]
mod tests;
