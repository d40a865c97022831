//! Finds out what a turn or an undo has changed, also if it never came to its end.

use std::collections::HashSet;

use super::Restorer;
use crate::base::problem::Result;
use crate::undo::UndoContext;
use crate::undo::changes::{Changes, Moment};
use crate::undo::paths::{is_changed_since, path_of};
use crate::undo::running::LONGEST_CALL;
use crate::undo::store::fingerprint_of;
use crate::undo::store::point::{Age, Cause, End, Point};

impl Restorer<'_> {
    /// For a turn that is still running, that is what it has changed so far.
    pub(super) fn end_of(&self, turn: &str, first: &Point) -> Result<End> {
        if let Some(place) = &first.session {
            let session = place.session();
            let context = UndoContext {
                worktree: self.worktree,
                session: &session,
                is_guarded: self.is_guarded,
            };
            // If the running turn cannot be read, its end or its copies still tell what it has changed.
            if let Ok(Some(mut running)) = context.running_turn()
                && running.start.turn == turn
            {
                return Ok(Changes::of(&context, &mut running, Moment::Later)?.end);
            }
        }
        match self.store.end(turn)? {
            Some(end) => Ok(end),
            None => self.end_from_copies(turn, first),
        }
    }

    /// For a turn or an undo whose end was never saved, only the copies tell what has changed.
    fn end_from_copies(&self, turn: &str, first: &Point) -> Result<End> {
        let mut points = vec![first.clone()];
        points.extend(self.store.later_points(turn)?.into_iter().map(|saved| saved.point));
        let last_time = points.iter().map(|point| point.time).fold(0, i64::max);
        let busy_until = last_time + LONGEST_CALL.as_micros() as i64;

        let mut end = End::default();
        let mut seen = HashSet::new();
        for point in points {
            for entry in point.files {
                // A file goes back to its first copy.
                if !seen.insert(entry.name.clone()) {
                    continue;
                }
                let path = path_of(self.worktree.project, &entry.name);
                let now = fingerprint_of(&path, self.is_guarded);
                let is_changed = match entry.content.fingerprint() {
                    Some(earlier) => earlier != now,
                    None => !path.exists(),
                };
                if !is_changed_since(&path, busy_until) {
                    end.left.insert(entry.name.clone(), now);
                }
                if is_changed && entry.age != Age::Own && point.cause != Cause::Staged {
                    end.changes.push(entry);
                }
            }
        }
        Ok(end)
    }
}
