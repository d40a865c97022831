//! Tells that a file has changed, without reading it.

use std::fmt;
use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// Both times are in nanoseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified_at: i128,
    /// On Unix no program can set this back, so it shows an edit that keeps the size and the other time. It also
    /// moves when the file only gains a hard link or another mode.
    pub changed_at: i128,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified_at = match metadata.modified().map(|time| time.duration_since(UNIX_EPOCH)) {
            Ok(Ok(since)) => since.as_nanos() as i128,
            // The system keeps no such time, or it lies before the epoch.
            _ => 0,
        };
        #[cfg(unix)]
        let changed_at = {
            use std::os::unix::fs::MetadataExt;
            crate::base::clock::nanoseconds(metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed_at = modified_at;
        Self { size: metadata.len(), modified_at, changed_at }
    }

    /// That of the file to which `path` leads. An absent file has none.
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&path.metadata().ok()?))
    }

    /// For whoever moves and links files: a link is not followed, and a new name or mode makes no difference.
    pub fn of_entry(path: &Path) -> Option<Self> {
        let stamp = Self::of(&path.symlink_metadata().ok()?);
        Some(Self { changed_at: stamp.modified_at, ..stamp })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.size, self.modified_at, self.changed_at)
    }
}
