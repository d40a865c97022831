//! Compares the contents of a file by their lines, whatever their order and spacing.

mod sources;
mod uncommitted;

use std::rc::Rc;

use memchr::memmem;
use sha2::{Digest, Sha256};

use crate::base::text;

pub use sources::{CommittedFile, CommittedFiles, files_in_commit};
pub use uncommitted::Uncommitted;

/// One content of a file.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    pub digest: String,
    /// The sorted keys of the significant lines. A file that is not text is one line.
    keys: Rc<[u64]>,
    has_conflict_markers: bool,
}

impl Lines {
    pub fn of(bytes: &[u8]) -> Self {
        let mut keys = if bytes.contains(&0) {
            vec![key_of(bytes)]
        } else {
            significant_lines(bytes).map(|line| key_of(&line)).collect()
        };
        keys.sort_unstable();
        let has_conflict_markers = has_line_starting_with(bytes, b"<<<<<<< ")
            && has_line_starting_with(bytes, b">>>>>>> ");
        Self { digest: text::sha256_hex(bytes), keys: keys.into(), has_conflict_markers }
    }

    fn count(&self, key: u64) -> usize {
        self.keys.partition_point(|other| *other <= key)
            - self.keys.partition_point(|other| *other < key)
    }

    fn distinct_keys(&self) -> impl Iterator<Item = u64> {
        self.keys.chunk_by(u64::eq).map(|same| same[0])
    }

    pub fn has(&self, key: u64) -> bool {
        self.count(key) > 0
    }

    /// The keys of the lines that occur more often here than in `earlier`.
    pub fn added_since<'a>(&'a self, earlier: Option<&'a Self>) -> impl Iterator<Item = u64> {
        self.distinct_keys()
            .filter(move |key| self.count(*key) > earlier.map_or(0, |earlier| earlier.count(*key)))
    }
}

fn has_line_starting_with(bytes: &[u8], start: &[u8]) -> bool {
    memmem::find_iter(bytes, start).any(|at| at == 0 || bytes[at - 1] == b'\n')
}

/// A line of only brackets is left out, as every file has one. So are spaces and quotes, which a formatter changes.
fn significant_lines(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    bytes
        .split(|byte| *byte == b'\n')
        .filter(|line| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()))
        .map(|line| without_spaces_and(b"'\"", line))
}

fn without_spaces_and(unwanted: &[u8], bytes: &[u8]) -> Vec<u8> {
    bytes
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace() && !unwanted.contains(byte))
        .collect()
}

fn key_of(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)
        .iter()
        .take(size_of::<u64>())
        .fold(0, |key, byte| key << 8 | u64::from(*byte))
}
