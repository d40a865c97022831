//! How one file differs between two moments.

use super::{File, Tracking, hash_in, size_in};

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

    pub fn hash_before(&self) -> Option<&str> {
        self.before.as_ref().map(Version::hash)
    }

    pub fn hash_after(&self) -> Option<&str> {
        self.after.as_ref().map(Version::hash)
    }
}

impl Version {
    pub fn unknown() -> Self {
        Self { content: UNKNOWN_CONTENT.to_owned(), tracking: Tracking::Stored }
    }

    /// In a repository, this is the id of the file's blob.
    pub fn hash(&self) -> &str {
        hash_in(&self.content)
    }

    /// The part of the content that follows the hash.
    pub fn size_and_marks(&self) -> &str {
        &self.content[self.hash().len()..]
    }

    /// It is `None` if the content is unknown.
    pub fn size(&self) -> Option<u64> {
        size_in(&self.content)
    }

    pub fn is_executable(&self) -> bool {
        self.content.ends_with('x')
    }

    pub fn is_link(&self) -> bool {
        self.content.ends_with('l')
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
