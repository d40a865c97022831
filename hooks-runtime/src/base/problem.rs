//! The one error type: where it happened, why, and what to do next.

use std::fmt;
use std::io;
use std::path::Path;

use super::text::visible;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// A file, with `:line:column` where known.
    pub place: Option<String>,
    pub cause: String,
    pub next_step: String,
    pub kind: ProblemKind,
}

/// What a caller may need to tell apart, so that it never has to read the words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    PermissionDenied,
    Other,
}

impl Problem {
    pub fn new(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self {
            place: None,
            cause: cause.into(),
            next_step: next_step.into(),
            kind: ProblemKind::Other,
        }
    }

    pub fn in_file(path: &Path, cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { place: Some(path.display().to_string()), ..Self::new(cause, next_step) }
    }

    /// Adds a 1-based position to the file already named.
    pub fn at(mut self, line: usize, column: usize) -> Self {
        self.place = self.place.map(|file| format!("{file}:{line}:{column}"));
        self
    }

    /// `action` completes "cannot …", as in "read it".
    pub fn io(path: &Path, action: &str, error: &io::Error) -> Self {
        let (kind, next_step) = match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => (
                ProblemKind::PermissionDenied,
                "Check the permissions of the file and its folder, then try again.",
            ),
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                (ProblemKind::Other, "Free some disk space, then try again.")
            }
            _ => (ProblemKind::Other, "Check that the path is right, then try again."),
        };
        Self { kind, ..Self::in_file(path, format!("cannot {action}: {error}"), next_step) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(formatter, "{}: ", visible(place))?;
        }
        let full_stop = if self.cause.ends_with(['.', '?']) { "" } else { "." };
        write!(formatter, "{}{full_stop} {}", visible(&self.cause), visible(&self.next_step))
    }
}

impl std::error::Error for Problem {}
