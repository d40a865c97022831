//! Looks into an agent's transcript without reading all of it. Nothing read here is stored.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::base::files;

/// The end of a turn is always this close to the end of the file.
const TAIL_BYTES: u64 = 4 * 1024 * 1024;

/// What `pick` makes of the last JSON line that it accepts.
pub fn last_record<T>(path: &Path, pick: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let start = length(path)?.saturating_sub(TAIL_BYTES);
    let mut tail = Vec::new();
    open_at(path, start)?.read_to_end(&mut tail).ok()?;

    // The first line may lack its start, and the last its end.
    tail.rsplit(|byte| *byte == b'\n').find_map(|line| pick(&serde_json::from_slice(line).ok()?))
}

/// The first line, if it is JSON.
pub fn first_record(path: &Path) -> Option<Value> {
    let mut line = Vec::new();
    BufReader::new(open_at(path, 0)?.take(TAIL_BYTES)).read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok()
}

pub fn length(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

/// Hands `visit` each line from `offset` on, and returns where the last complete one ends.
pub fn scan_from(path: &Path, mut offset: u64, mut visit: impl FnMut(&[u8])) -> u64 {
    let Some(file) = open_at(path, offset) else { return offset };
    let mut reader = BufReader::with_capacity(64 * 1024, file);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
        visit(&line);
        offset += line.len() as u64;
        line.clear();
    }
    offset
}

fn open_at(path: &Path, offset: u64) -> Option<File> {
    let mut file = files::open_to_read(path).ok()?;
    file.seek(SeekFrom::Start(offset)).ok()?;
    Some(file)
}
