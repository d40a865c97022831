//! Which files of a copy need not be written again.
//!
//! An entry is a digest of a file's path and of its stamps on both sides, taken after it was copied whole. Any later
//! write on either side makes another digest. So a record is never wrong, however old it is and wherever a process
//! was killed: at worst it knows too little.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::base::files::{self, Stamp};
use crate::base::{clock, limits};

const SECOND: i128 = 1_000_000_000;
/// The longest tick of a clock by which a file system keeps fractions of a second, in nanoseconds.
const TICK: i128 = 20_000_000;

pub type Entry = u64;

pub struct Record {
    /// In order.
    entries: Vec<Entry>,
}

impl Record {
    /// One that cannot be read knows of no file.
    pub fn load(path: &Path) -> Self {
        let Ok(Some(bytes)) = files::read_bytes(path, limits::STATE_BYTES) else {
            return Self { entries: Vec::new() };
        };
        let (entries, _) = bytes.as_chunks();
        Self { entries: entries.iter().copied().map(Entry::from_le_bytes).collect() }
    }

    pub fn has(&self, entry: Entry) -> bool {
        self.entries.binary_search(&entry).is_ok()
    }
}

pub fn save(path: &Path, mut entries: Vec<Entry>) -> Result<(), String> {
    entries.sort_unstable();
    let bytes: Vec<u8> = entries.into_iter().flat_map(Entry::to_le_bytes).collect();
    files::write_expendable(path, &bytes).map_err(|problem| problem.cause)
}

pub fn entry(original: &Path, stamp: Stamp, copied: &Metadata) -> Entry {
    let mut hasher = DefaultHasher::new();
    // Another version may rewrite files in another way.
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    original.as_os_str().hash(&mut hasher);
    for Stamp { size, modified_at, changed_at } in [stamp, Stamp::of(copied)] {
        (size, modified_at, changed_at).hash(&mut hasher);
    }
    hasher.finish()
}

/// Whether a write from now on would change the stamp. One in the same tick as the last would not.
pub fn is_settled(stamp: Stamp) -> bool {
    let tick = if stamp.changed_at % SECOND == 0 { 2 * SECOND } else { TICK };
    stamp.changed_at + tick < i128::from(clock::micros_now()) * 1000
}
