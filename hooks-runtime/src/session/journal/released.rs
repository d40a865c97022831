//! Reads what version 0.1.0 kept of a session, in five files, as a journal's events.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Deserialize;

use super::event::{Edit, Event, GuardHits, Remark, Run, ToolUse};
use super::work::Work;
use crate::base::{files, limits};
use crate::session::{SENTINEL, Session};

/// The part of its state that counted guards and rules.
#[derive(Deserialize)]
struct OldState {
    tally: Tally,
    has_worked: bool,
}

#[derive(Deserialize)]
struct Tally {
    guards: Vec<GuardHits>,
    rules: Vec<String>,
    is_partial: bool,
}

#[derive(Deserialize)]
struct Record {
    checkouts: BTreeMap<PathBuf, OldWork>,
    #[serde(default)]
    has_gap: bool,
}

#[derive(Deserialize)]
struct OldWork {
    files: BTreeMap<String, Option<String>>,
    commits: Vec<String>,
    settings: BTreeSet<String>,
}

/// What cannot be read is left out. A report says of any such session that it may lack something.
pub fn events(session: &Session) -> Vec<Event> {
    let mut events = Vec::new();
    for line in lines_of(session, "log.jsonl") {
        events.extend(serde_json::from_str::<Remark>(&line).map(Event::Said));
    }
    for line in lines_of(session, "edits.jsonl") {
        events.extend(serde_json::from_str::<Edit>(&line).map(Event::Edited));
    }
    for line in lines_of(session, "trace.tsv") {
        events.extend(tool_use_in(&line).map(Event::Called));
    }
    if let Some(OldState { tally, .. }) = session.load(SENTINEL).found() {
        events.extend(tally.guards.into_iter().map(Event::GuardHit));
        events.extend(tally.rules.into_iter().map(Event::RuleMet));
    }
    if let Some(Record { checkouts, has_gap }) = session.load("record.json").found() {
        for (root, OldWork { files, commits, settings }) in checkouts {
            events.push(Event::Worked {
                root,
                work: Box::new(Work::from_first_contents(files, commits, settings, has_gap)),
            });
        }
    }
    events
}

/// Whether it was followed from its start, and did any work.
pub fn has_worked(session: &Session) -> bool {
    session
        .load::<OldState>(SENTINEL)
        .found()
        .is_some_and(|state| state.has_worked && !state.tally.is_partial)
}

/// Each log had a full, older part beside it.
fn lines_of(session: &Session, name: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for name in [&format!("previous-{name}"), name] {
        if let Ok(Some(bytes)) = files::read_bytes(&session.path(name), limits::FILE_BYTES) {
            lines.extend(String::from_utf8_lossy(&bytes).lines().map(str::to_owned));
        }
    }
    lines
}

fn tool_use_in(line: &str) -> Option<ToolUse> {
    let fields: Vec<_> = line.split('\t').collect();
    let [at, tool, extension, folder, run] = fields[..] else { return None };
    let run = match run {
        "-" => Run::Nothing,
        "shell" => Run::Command,
        "test" => Run::Tests,
        _ => return None,
    };
    Some(ToolUse {
        at: at.parse().ok()?,
        tool: tool.into(),
        extension: extension.into(),
        folder: folder.into(),
        run,
    })
}
