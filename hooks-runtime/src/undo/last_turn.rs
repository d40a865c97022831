//! What a turn's start learns from the turn before it. Without that, every file is read again, and is the user's.

use std::collections::HashMap;

use super::store::Store;
use super::store::point::{ABSENT, Age, Cause, Content, Entry, Point};
use crate::session::Session;

/// Other sessions' turns may lie in between.
const MOST_TURNS_READ: usize = 4;

#[derive(Default)]
pub struct LastTurn {
    /// When its copies were made.
    pub time: i64,
    pub files: HashMap<String, Entry>,
    /// The fingerprint of each file whose uncommitted work is all this session's.
    written: HashMap<String, String>,
}

impl LastTurn {
    /// Finds the session's own last turn, or else the newest of any session.
    pub fn of(store: &Store, session: &Session) -> Self {
        let mut newest = None;
        for turn in store.turns().take(MOST_TURNS_READ) {
            // Passing over a damaged turn only makes more files the user's.
            let Ok(point) = store.first_point(&turn) else { continue };
            if point.cause != Cause::Turn {
                continue;
            }
            if point.session.as_ref().is_some_and(|place| place.session() == *session) {
                let written = written_in(store, &turn, &point);
                return Self { written, ..Self::of_start(point) };
            }
            newest.get_or_insert(point);
        }
        newest.map_or_else(Self::default, Self::of_start)
    }

    fn of_start(point: Point) -> Self {
        let files = point.files.into_iter().map(|entry| (entry.name.clone(), entry)).collect();
        Self { time: point.time, files, written: HashMap::new() }
    }

    pub fn age_of(&self, entry: &Entry) -> Age {
        let is_as_left = self
            .written
            .get(&entry.name)
            .is_some_and(|left| entry.content.fingerprint().as_ref() == Some(left));
        if is_as_left { Age::EarlierTurn } else { Age::Older }
    }
}

/// Makes [`LastTurn::written`] for the turn that began at `start`.
fn written_in(store: &Store, turn: &str, start: &Point) -> HashMap<String, String> {
    let mut written = HashMap::new();
    for entry in &start.files {
        if entry.age == Age::EarlierTurn
            && let Some(fingerprint) = entry.content.fingerprint()
        {
            written.insert(entry.name.clone(), fingerprint);
        }
    }
    // Without its end, what the turn wrote counts as the user's, which is the better protected.
    let Ok(Some(mut end)) = store.end(turn) else { return written };
    // A turn that has made older work vanish may have moved it into any of its files.
    let has_moved_work = end.changes.iter().any(|entry| {
        entry.age == Age::Older
            && matches!(entry.content, Content::Copied { .. })
            && end.left.get(&entry.name).is_some_and(|left| left == ABSENT)
    });
    if has_moved_work {
        return written;
    }

    for entry in end.changes {
        let had_no_other_work = entry.age == Age::EarlierTurn
            || matches!(entry.content, Content::Absent | Content::InGit { .. });
        if had_no_other_work && let Some(left) = end.left.remove(&entry.name) {
            written.insert(entry.name, left);
        }
    }
    written
}
