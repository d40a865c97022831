//! Finds rewinds in Claude Code's transcript.
//!
//! Each record there names the one before it as its parent. After a rewind the file keeps all its
//! records, and the next one names an earlier parent.

use std::path::Path;
use std::time::{Duration, Instant};

use memchr::memmem;

use crate::protocol::capabilities::Rewinds;
use crate::protocol::event::Origin;
use crate::session::transcript;

const PARENT: &[u8] = b"\"parentUuid\":";
const PROMPT_ID: &str = "\"promptId\":";
/// Claude Code writes the file in batches, so only a very quick model calls a tool before the prompt is there.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// A record whose parent is not the record before it.
struct Branch {
    /// The text by which its parent is known.
    parent: Vec<u8>,
    offset: u64,
}

#[derive(Default)]
struct Scan {
    /// The last record that has a parent.
    previous: Vec<u8>,
    /// Where the next scan begins, which is at a record that the following one can be compared with.
    next_start: u64,
    /// A branch that has not led to a prompt yet.
    suspected: Option<Branch>,
    rewinds: Vec<Branch>,
    /// The newest prompt is an earlier one than the running turn's.
    is_behind: bool,
}

pub fn find(origin: &Origin<'_>, from: u64) -> Rewinds {
    let path = Path::new(origin.transcript.unwrap_or(""));
    let own_prompt = origin.turn_id.map(|id| format!("{PROMPT_ID}{id}"));
    let mut scan = Scan { next_start: from, ..Scan::default() };
    let mut offset = from;

    let deadline = Instant::now() + LONGEST_WAIT;
    loop {
        transcript::scan_from(path, offset, |line| {
            if let Some(own) = &own_prompt
                && holds(line, PROMPT_ID.as_bytes())
            {
                scan.is_behind = !holds(line, own.as_bytes());
            }
            scan.add(line, offset);
            offset += line.len() as u64;
        });
        if !scan.is_behind || Instant::now() > deadline {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }

    let abandoned = scan.rewinds.iter().flat_map(|branch| abandoned_by(path, branch));
    Rewinds { abandoned: abandoned.collect(), scanned_bytes: scan.next_start }
}

impl Scan {
    fn add(&mut self, line: &[u8], offset: u64) {
        let Some(parent) = parent_of(line) else { return };
        if holds(line, b"\"isSidechain\":true") {
            return;
        }

        if !self.previous.is_empty() && !holds(&self.previous, &parent) {
            self.suspected.get_or_insert(Branch { parent, offset });
        }
        if self.suspected.is_some() {
            self.settle_suspicion(line);
        }
        if self.suspected.is_none() {
            self.next_start = offset;
        }
        line.clone_into(&mut self.previous);
    }

    /// The results of parallel tools branch too, and a compaction begins a new chain. Only a branch that
    /// leads to a prompt is a rewind.
    fn settle_suspicion(&mut self, line: &[u8]) {
        // A damaged record says nothing, so the next one decides.
        let Ok(record) = serde_json::from_slice::<serde_json::Value>(line) else { return };
        let is_result = record["message"]["content"][0]["type"] == "tool_result";
        if is_result || record["type"] == "assistant" || record["subtype"] == "compact_boundary" {
            self.suspected = None;
        } else if record["type"] == "user" {
            self.rewinds.extend(self.suspected.take());
        }
    }
}

/// The text by which the line's parent is known. For a line without a parent, no record has it.
fn parent_of(line: &[u8]) -> Option<Vec<u8>> {
    let rest = &line[memmem::find(line, PARENT)? + PARENT.len()..];
    Some([b"\"uuid\":", &rest[..memchr::memchr2(b',', b'}', rest)?]].concat())
}

fn holds(line: &[u8], text: &[u8]) -> bool {
    memmem::find(line, text).is_some()
}

/// The records between the branch's parent and the branch.
fn abandoned_by(path: &Path, branch: &Branch) -> Vec<u8> {
    let mut records = Vec::new();
    let mut offset = 0;
    transcript::scan_from(path, 0, |line| {
        if offset < branch.offset {
            if holds(line, &branch.parent) {
                records.clear();
            } else {
                records.extend_from_slice(line);
            }
        }
        offset += line.len() as u64;
    });
    records
}
