//! Finds the point that an undo goes back to, and the files that it is about.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::Restorer;
use crate::base::problem::{Problem, Result};
use crate::base::text::printable;
use crate::undo::paths::{entry_at, path_of};
use crate::undo::store::SavedPoint;
use crate::undo::store::point::{Cause, End, Entry, Point};

const SEE_LIST: &str = "`ghost-runtime undo list` shows the restore points.";

/// The files that go back to how they were at a point.
pub struct Choice {
    pub id: String,
    pub point: Point,
    pub(super) files: Vec<Entry>,
    /// As in [`End`].
    pub(super) left: BTreeMap<String, String>,
    /// The files that were asked for by name.
    pub(super) named: HashSet<PathBuf>,
}

impl Restorer<'_> {
    /// Without an id, it is the last turn that changed any of `paths`, or else any file. `None` if there is none.
    pub fn choose(&self, id: Option<&str>, paths: &[PathBuf]) -> Result<Option<Choice>> {
        let paths: Vec<_> = paths.iter().map(|path| entry_at(path)).collect();
        let choice = match id {
            Some(id) => Some(self.by_id(id, &paths)?),
            None => self.last(&paths)?,
        };

        let project = self.worktree.project;
        let chosen: Vec<_> = choice
            .iter()
            .flat_map(|choice| &choice.files)
            .map(|entry| path_of(project, &entry.name))
            .collect();
        if let Some(unknown) =
            paths.iter().find(|path| !chosen.iter().any(|file| file.starts_with(path)))
        {
            let cause = match &choice {
                Some(choice) => {
                    format!("restore point {} has nothing to bring back here", choice.id)
                }
                None => "no turn has changed this, and no copy of it is kept".to_owned(),
            };
            return Err(Problem::in_file(unknown, cause, SEE_LIST));
        }
        Ok(choice)
    }

    fn by_id(&self, id: &str, paths: &[PathBuf]) -> Result<Choice> {
        let turn = self
            .store
            .turns()
            .find(|turn| self.store.points_in(turn).iter().any(|other| other == id));
        let Some(turn) = turn else {
            let cause = format!(
                "there is no restore point `{}` for {}",
                printable(id),
                self.worktree.project.root.display()
            );
            return Err(Problem::new(cause, SEE_LIST));
        };

        let first = self.store.first_point(&turn);
        if id == turn {
            let first = first?;
            let end = self.end_of(&turn, &first)?;
            return Ok(self.whole_turn(turn, first, end, paths));
        }
        // A call's copies stand by themselves. Without the turn's end, only fewer files are known to be as it left them.
        let end = first.and_then(|first| self.end_of(&turn, &first)).unwrap_or_default();
        let point = self.store.point(&turn, id)?;
        Ok(self.narrowed(id.to_owned(), point.files.clone(), point, end.left, paths))
    }

    /// A turn that cannot be read is an error, since an older one must never be taken for it.
    fn last(&self, paths: &[PathBuf]) -> Result<Option<Choice>> {
        for turn in self.store.turns() {
            let first = self.store.first_point(&turn)?;
            if first.cause != Cause::Turn {
                continue;
            }
            let end = self.end_of(&turn, &first)?;
            let has_changed = end
                .changes
                .iter()
                .any(|entry| end.left.contains_key(&entry.name) && self.is_wanted(entry, paths));
            let is_asked_for =
                !paths.is_empty() && end.changes.iter().any(|entry| self.is_wanted(entry, paths));
            if has_changed || is_asked_for {
                return Ok(Some(self.whole_turn(turn, first, end, paths)));
            }

            // What a turn has made and destroyed again is no change, and can still be asked for.
            if !paths.is_empty()
                && let Some(SavedPoint { id, point }) = self.last_call_with(&turn, paths)?
            {
                return Ok(Some(self.narrowed(id, point.files.clone(), point, end.left, paths)));
            }
        }
        Ok(None)
    }

    /// The point before the turn's last call that has a copy of any of `paths`.
    fn last_call_with(&self, turn: &str, paths: &[PathBuf]) -> Result<Option<SavedPoint>> {
        for id in self.store.points_in(turn).into_iter().skip(1).rev() {
            let point = self.store.point(turn, &id)?;
            if point.cause == Cause::Call
                && point.files.iter().any(|entry| self.is_wanted(entry, paths))
            {
                return Ok(Some(SavedPoint { id, point }));
            }
        }
        Ok(None)
    }

    /// A file that is named goes back to its copy, also if it was not the turn that changed it.
    fn whole_turn(&self, id: String, first: Point, end: End, paths: &[PathBuf]) -> Choice {
        let mut files = end.changes;
        let changed: HashSet<_> = files.iter().map(|entry| entry.name.clone()).collect();
        let project = self.worktree.project;
        let named =
            first.files.iter().filter(|entry| paths.contains(&path_of(project, &entry.name)));
        files.extend(named.filter(|entry| !changed.contains(&entry.name)).cloned());
        self.narrowed(id, files, first, end.left, paths)
    }

    fn narrowed(
        &self,
        id: String,
        mut files: Vec<Entry>,
        point: Point,
        left: BTreeMap<String, String>,
        paths: &[PathBuf],
    ) -> Choice {
        files.retain(|entry| self.is_wanted(entry, paths));
        Choice { id, point, files, left, named: paths.iter().cloned().collect() }
    }

    fn is_wanted(&self, entry: &Entry, paths: &[PathBuf]) -> bool {
        if paths.is_empty() {
            return true;
        }
        let path = path_of(self.worktree.project, &entry.name);
        paths.iter().any(|wanted| path.starts_with(wanted))
    }
}
