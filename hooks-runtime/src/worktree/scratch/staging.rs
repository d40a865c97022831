//! What a copy is asked to be.

use std::path::Path;
use std::time::Instant;

/// How one file in the copy differs from the checkout.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    /// As in a snapshot.
    pub name: String,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Absent,
    File { bytes: Vec<u8>, is_executable: bool },
}

pub struct Staging<'a> {
    pub replacements: &'a [Replacement],
    /// For a copy that stands for an earlier moment, in microseconds since the epoch. The ignored files that were
    /// written since are left out, as they may be built from newer code. Dependencies stay.
    pub built_before: Option<i64>,
    /// The command of the proof that will run.
    pub command: &'a str,
    pub cwd: Option<&'a str>,
    /// Whether a `read` guard covers this file of the checkout. It is then in the copy only for the run.
    pub is_guarded: &'a dyn Fn(&Path) -> bool,
    pub deadline: Option<Instant>,
}

impl Staging<'_> {
    pub(super) fn check_time(&self) -> Result<(), String> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err("there was no time left to copy the project".to_owned());
        }
        Ok(())
    }
}
