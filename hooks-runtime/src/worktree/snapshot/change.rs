//! How one file differs between two moments.

use super::{File, Tracking};

/// The content of a file that may have been anything, or absent. It differs from every real content.
pub(super) const UNKNOWN_CONTENT: &str = "?";

/// A file that was added, edited or deleted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// As in a snapshot.
    pub name: String,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// A file on one side of a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    pub content: String,
    pub tracking: Tracking,
}

impl Change {
    pub fn alters_content(&self) -> bool {
        self.before.as_ref().map(|version| &version.content)
            != self.after.as_ref().map(|version| &version.content)
    }
}

impl Version {
    pub fn unknown() -> Self {
        Self { content: UNKNOWN_CONTENT.to_owned(), tracking: Tracking::Stored }
    }

    pub fn as_file<'a>(&'a self, name: &'a str) -> File<'a> {
        File { name, content: &self.content, tracking: self.tracking }
    }

    pub fn is_known(&self) -> bool {
        self.content != UNKNOWN_CONTENT
    }
}

impl From<File<'_>> for Version {
    fn from(file: File<'_>) -> Self {
        Self { content: file.content.to_owned(), tracking: file.tracking }
    }
}
