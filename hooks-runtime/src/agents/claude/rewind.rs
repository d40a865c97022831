//! Finds rewinds in Claude Code's transcript.
//!
//! Each record there names the one before it as its parent. After a rewind the file keeps all its
//! records, and the next one names an earlier parent.

use std::path::Path;

use memchr::memmem;

use crate::protocol::capabilities::Rewinds;
use crate::session::transcript;

const PARENT: &[u8] = b"\"parentUuid\":";

pub fn find(path: &Path, from: u64) -> Rewinds {
    let (mut previous, mut offset) = (Vec::new(), from);
    let (mut suspected, mut branches) = (None, Vec::new());
    let scanned_bytes = transcript::scan_from(path, from, |line| {
        let start = offset;
        offset += line.len() as u64;
        let Some(parent) = parent_of(line).filter(|_| !holds(line, b"\"isSidechain\":true")) else {
            return;
        };
        if !previous.is_empty() && !holds(&previous, &parent) {
            suspected.get_or_insert((parent, start));
        }
        if suspected.is_some() {
            // The results of parallel tools branch too, and a compaction begins a new chain. Only a
            // branch that leads to a prompt is a rewind.
            let record: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
            let is_result = record["message"]["content"][0]["type"] == "tool_result";
            if is_result || record["type"] == "assistant" || record["subtype"] == "compact_boundary"
            {
                suspected = None;
            } else if record["type"] == "user" {
                branches.extend(suspected.take());
            }
        }
        line.clone_into(&mut previous);
    });
    let abandoned = branches.iter().flat_map(|(parent, end)| records_between(path, parent, *end));
    Rewinds { abandoned: abandoned.collect(), scanned_bytes }
}

/// The text by which the line's parent is known. For a line without a parent, no record has it.
fn parent_of(line: &[u8]) -> Option<Vec<u8>> {
    let rest = &line[memmem::find(line, PARENT)? + PARENT.len()..];
    Some([b"\"uuid\":", &rest[..memchr::memchr2(b',', b'}', rest)?]].concat())
}

fn holds(line: &[u8], text: &[u8]) -> bool {
    memmem::find(line, text).is_some()
}

/// The records after `parent` and before the offset `end`.
fn records_between(path: &Path, parent: &[u8], end: u64) -> Vec<u8> {
    let (mut records, mut offset) = (Vec::new(), 0);
    transcript::scan_from(path, 0, |line| {
        if offset < end && holds(line, parent) {
            records.clear();
        } else if offset < end {
            records.extend_from_slice(line);
        }
        offset += line.len() as u64;
    });
    records
}
