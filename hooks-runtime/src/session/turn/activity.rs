//! Tells one session's changes from those of the other sessions in the same checkout.
//!
//! The sessions share an activity log. It notes the digest of each file that an edit tool wrote, and when each
//! other tool began and ended. A file that was changed while only another session's tool was running
//! is that session's. In any doubt it is ours.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::base::files::{self, Stamp};
use crate::base::{clock, limits, text};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::session::Session;

/// The older part of the activity log, and the part that is being written.
const EARLIER: &str = "earlier-activity";
const CURRENT: &str = "activity";
pub const FILES: [&str; 2] = [EARLIER, CURRENT];
const ROTATE_BYTES: u64 = 256 * 1024;
/// The clock that dates a file can be a tick behind the one that dates a line.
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
    let _ = files::append_private(&path(session, CURRENT), line.as_bytes());
}

/// Makes sure that the activity log can be written, and keeps it from growing without end.
pub fn shorten(session: &Session) {
    let current = path(session, CURRENT);
    if prepare_shared_folder(session.root()).is_ok()
        && current.metadata().is_ok_and(|log| log.len() > ROTATE_BYTES)
    {
        // If this fails, it only grows until the next turn.
        let _ = std::fs::rename(current, path(session, EARLIER));
    }
}

/// Who changed a file last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Us,
    TheirEdit,
    TheirCommand,
}

/// What other sessions did during one of our turns.
#[derive(Debug, Default)]
pub struct Others {
    /// When each file was last written by an edit tool of theirs.
    wrote: HashMap<String, i64>,
    their_tools: Vec<RangeInclusive<i64>>,
    our_tools: Vec<RangeInclusive<i64>>,
}

impl Others {
    pub fn since(session: &Session, began_at: Option<i64>) -> Self {
        let Some(began_at) = began_at else { return Self::default() };
        let mut log = Vec::new();
        for name in FILES {
            // Without a part, more changes only count as ours.
            if let Ok(Some(bytes)) = files::read_bytes(&path(session, name), limits::STATE_BYTES) {
                log.extend(bytes);
            }
        }
        Self::in_log(&String::from_utf8_lossy(&log), &signature(session), began_at)
    }

    fn in_log(log: &str, us: &str, began_at: i64) -> Self {
        let mut others = Self::default();
        let mut running = HashMap::<_, Vec<i64>>::new();
        for line in log.lines() {
            let fields: Vec<_> = line.split(' ').collect();
            let [time, session, kind, digest] = fields[..] else { continue };
            let Ok(time) = time.parse::<i64>() else { continue };
            match kind {
                "began" => running.entry((session, digest)).or_default().push(time),
                "ended" => {
                    if let Some(start) = running.get_mut(&(session, digest)).and_then(Vec::pop)
                        && time >= began_at
                    {
                        others.tools_of(session, us).push(start - TICK_MICROS..=time);
                    }
                }
                _ if session != us && time >= began_at => {
                    others.wrote.insert(digest.into(), time);
                }
                _ => {}
            }
        }

        // Some agents report no end of a command that failed, so one from an earlier turn is over.
        for ((session, _call), starts) in running {
            for start in starts.into_iter().filter(|start| *start >= began_at) {
                others.tools_of(session, us).push(start - TICK_MICROS..=i64::MAX);
            }
        }
        others
    }

    fn tools_of(&mut self, session: &str, us: &str) -> &mut Vec<RangeInclusive<i64>> {
        if session == us { &mut self.our_tools } else { &mut self.their_tools }
    }

    pub fn author_of(&self, path: &Path) -> Author {
        if self.wrote.is_empty() && self.their_tools.is_empty() {
            return Author::Us;
        }
        // A deleted file has no time of change, so that of the nearest folder stands in for it.
        for place in path.ancestors() {
            let Ok(metadata) = place.symlink_metadata() else { continue };
            let mut written_at = self.wrote.get(&text::path_digest(path)).copied();
            if place != path && written_at.is_some() {
                // The folder's time says nothing about the order of their edit and the deletion.
                written_at = Some(i64::MAX);
            }
            return self.author(written_at, (Stamp::of(&metadata).changed_at / 1_000) as i64);
        }
        Author::Us
    }

    fn author(&self, written_at: Option<i64>, changed_at: i64) -> Author {
        if written_at.is_some_and(|written_at| changed_at <= written_at) {
            Author::TheirEdit
        } else if is_during(&self.their_tools, changed_at)
            && !is_during(&self.our_tools, changed_at)
        {
            Author::TheirCommand
        } else {
            Author::Us
        }
    }
}

fn is_during(tools: &[RangeInclusive<i64>], time: i64) -> bool {
    tools.iter().any(|run| run.contains(&time))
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
                events.split(", ").map(|event| event.replacen(' ', "000000 ", 1) + "\n").collect();
            let others = Others::in_log(&log, "we", 1_000_000);
            assert_eq!(
                others.author(others.wrote.get("f").copied(), 5_000_000),
                author,
                "{events}"
            );
        }
    }
}
