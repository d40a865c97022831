//! Tells one session's changes from those of the other sessions in the same checkout.
//!
//! The sessions share a log. It notes the digest of each file that an edit tool wrote, and when each
//! other tool began and ended. A file that was changed while only another session's tool was running
//! is that session's. In any doubt it is ours.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::base::files::{self, Stamp};
use crate::base::{clock, limits, text};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::session::Session;

/// The older part of the log, and the part that is being written.
pub const FILES: [&str; 2] = ["earlier-activity", "activity"];
const ROTATE_BYTES: u64 = 256 * 1024;
/// The clock that dates a file can be a tick behind the one that dates the log.
const TICK_MICROS: i64 = 10_000;

/// Each variant holds a digest: of the tool call, or of the file's path.
pub enum Activity {
    Began(String),
    Ended(String),
    Wrote(String),
}

fn path(session: &Session, name: &str) -> PathBuf {
    session.root().join(SHARED_FOLDER).join(name)
}

fn signature(session: &Session) -> String {
    text::path_digest(session.dir())
}

/// A failure is ignored, since without the line a change only counts as every session's.
pub fn note(session: &Session, activity: &Activity) {
    let (kind, digest) = match activity {
        Activity::Began(call) => ("began", call),
        Activity::Ended(call) => ("ended", call),
        Activity::Wrote(file) => ("wrote", file),
    };
    let line = format!("{} {} {kind} {digest}\n", clock::micros_now(), signature(session));
    let _ = files::append_private(&path(session, FILES[1]), line.as_bytes());
}

/// Makes sure that the log can be written, and keeps it from growing without end.
pub fn shorten(session: &Session) {
    let [earlier, current] = FILES.map(|name| path(session, name));
    if prepare_shared_folder(session.root()).is_ok()
        && current.metadata().is_ok_and(|log| log.len() > ROTATE_BYTES)
    {
        let _ = std::fs::rename(current, earlier);
    }
}

/// Who changed a file last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Us,
    TheirEdit,
    TheirCommand,
}

/// What other sessions did during one of our turns.
#[derive(Debug, Default)]
pub(super) struct Others {
    /// When each file was last written by an edit tool of theirs.
    wrote: HashMap<String, i64>,
    their_tools: Vec<RangeInclusive<i64>>,
    our_tools: Vec<RangeInclusive<i64>>,
}

impl Others {
    pub fn since(session: &Session, began_at: Option<i64>) -> Self {
        let Some(began_at) = began_at else { return Self::default() };
        let read =
            |name| files::read_bytes(&path(session, name), limits::STATE_BYTES).ok().flatten();
        let log = FILES.map(read).map(Option::unwrap_or_default).concat();
        Self::in_log(&String::from_utf8_lossy(&log), &signature(session), began_at)
    }

    fn in_log(log: &str, us: &str, began_at: i64) -> Self {
        let (mut others, mut running) = (Self::default(), HashMap::<_, Vec<i64>>::new());
        let mut tools = Vec::new();
        for line in log.lines() {
            let [time, session, kind, digest] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let Ok(time) = time.parse::<i64>() else { continue };
            match kind {
                "began" => running.entry((session, digest)).or_default().push(time),
                "ended" => {
                    let start = running.get_mut(&(session, digest)).and_then(Vec::pop);
                    tools.extend(start.map(|start| (session, start, time)));
                }
                _ if session != us && time >= began_at => {
                    others.wrote.insert(digest.into(), time);
                }
                _ => {}
            }
        }
        // Some agents report no end of a command that failed, so one from an earlier turn is over.
        for ((session, _), starts) in running {
            let recent = starts.into_iter().filter(|start| *start >= began_at);
            tools.extend(recent.map(|start| (session, start, i64::MAX)));
        }
        for (session, start, end) in tools.into_iter().filter(|(_, _, end)| *end >= began_at) {
            let whose = if session == us { &mut others.our_tools } else { &mut others.their_tools };
            whose.push(start - TICK_MICROS..=end);
        }
        others
    }

    pub fn author_of(&self, path: &Path) -> Author {
        if self.wrote.is_empty() && self.their_tools.is_empty() {
            return Author::Us;
        }
        // A deleted file has no time of change, so that of the nearest folder stands in for it.
        let found = path.ancestors().find_map(|it| Some((it == path, it.symlink_metadata().ok()?)));
        let Some((exists, metadata)) = found else { return Author::Us };
        let written_at =
            self.wrote.get(&text::path_digest(path)).map(|it| if exists { *it } else { i64::MAX });
        self.author(written_at, (Stamp::of(&metadata).changed_at / 1_000) as i64)
    }

    fn author(&self, written_at: Option<i64>, changed_at: i64) -> Author {
        let is_during =
            |tools: &[RangeInclusive<i64>]| tools.iter().any(|it| it.contains(&changed_at));
        if written_at.is_some_and(|written_at| changed_at <= written_at) {
            Author::TheirEdit
        } else if is_during(&self.their_tools) && !is_during(&self.our_tools) {
            Author::TheirCommand
        } else {
            Author::Us
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Author::{TheirCommand, TheirEdit, Us};
    use super::*;

    #[test]
    fn a_change_is_another_sessions_only_when_it_cannot_be_ours() {
        // The turn began at second 1, and the file `f` was changed at second 5.
        for (events, author) in [
            ("", Us),
            ("6 they wrote f", TheirEdit),
            ("6 they wrote g", Us),
            ("3 they wrote f", Us),
            ("2 we began a, 6 they wrote f", TheirEdit),
            ("2 we began a, 3 we ended a, 4 they began b, 6 they ended b", TheirCommand),
            ("2 we began a, 4 they began b, 6 they ended b", Us),
            ("2 we began a, 2 we began a, 3 we ended a, 4 they began b", Us),
            ("0 they began b, 6 they ended b", TheirCommand),
            ("0 they began b", Us),
            ("0 we began a, 4 they began b", TheirCommand),
        ] {
            let log: String =
                events.split(", ").map(|it| it.replacen(' ', "000000 ", 1) + "\n").collect();
            let others = Others::in_log(&log, "we", 1_000_000);
            assert_eq!(
                others.author(others.wrote.get("f").copied(), 5_000_000),
                author,
                "{events}"
            );
        }
    }
}
