//! Finds the point that an undo goes back to, and the files that it is about.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use super::Restorer;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::base::text::printable;
use crate::project::Project;
use crate::undo::UndoContext;
use crate::undo::changes::{Changes, Moment};
use crate::undo::paths::{entry_at, is_changed_since, path_of};
use crate::undo::running::{LONGEST_CALL, RunningTurn};
use crate::undo::store::point::{Age, Cause, Content, End, Entry, Point};
use crate::undo::store::{Store, fingerprint_of};

const SEE_LIST: &str = "`ghost-runtime undo list` shows the points that are kept.";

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

/// A point in the list.
pub struct Listed {
    pub id: String,
    pub point: Point,
    /// Those that it has a copy of, and those that its turn has changed.
    pub names: BTreeSet<String>,
}

/// The project around the working folder, and its store. The store outlives the install and the repository, so a
/// folder that has one counts too.
pub fn store_around(environment: &Environment) -> Result<(Project, Store)> {
    let installed = Project::here(environment);
    let here = files::canonical(&environment.working_dir);
    let around = here.ancestors().map(|root| Project { root: root.to_owned() });
    let mut known = around
        .take_while(|project| project.root.starts_with(&installed.root) || installed.root == here)
        .chain([installed.clone()]);
    let project = known.find(|project| {
        Store::of(environment, project).is_some_and(|store| store.folder().is_dir())
    });
    let project = project.unwrap_or(installed.clone());
    let store = Store::of(environment, &project).ok_or_else(|| {
        Problem::new("there is no home folder, where undo keeps its copies", "Set HOME.")
    })?;
    Ok((project, store))
}

/// The points, newest first, and a problem for each that cannot be read.
pub fn list(store: &Store) -> (Vec<Listed>, Vec<Problem>) {
    let mut listed = Vec::new();
    let mut problems = Vec::new();
    for turn in store.turns() {
        for id in store.points_in(&turn) {
            match listed_point(store, &turn, id) {
                Ok(point) => listed.push(point),
                Err(problem) => problems.push(problem),
            }
        }
    }
    listed.sort_by(|one, other| other.id.cmp(&one.id));
    (listed, problems)
}

fn listed_point(store: &Store, turn: &str, id: String) -> Result<Listed> {
    let mut point = store.point(turn, &id)?;
    let mut files = std::mem::take(&mut point.files);
    files.retain(|entry| !matches!(entry.content, Content::NotCopied(_)));
    if id == turn
        && let Some(end) = store.end(turn)?
    {
        files.extend(end.changes);
    }
    Ok(Listed { id, point, names: files.into_iter().map(|entry| entry.name).collect() })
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
                Some(choice) => format!("point {} has nothing to bring back here", choice.id),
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
                "there is no point `{}` for {}",
                printable(id),
                self.worktree.project.root.display()
            );
            return Err(Problem::new(cause, SEE_LIST));
        };

        let first = self.store.point(&turn, &turn);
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
            let first = self.store.point(&turn, &turn)?;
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
            for id in
                self.store.points_in(&turn).into_iter().skip(1).rev().filter(|_| !paths.is_empty())
            {
                let point = self.store.point(&turn, &id)?;
                if point.cause == Cause::Call
                    && point.files.iter().any(|entry| self.is_wanted(entry, paths))
                {
                    return Ok(Some(self.narrowed(
                        id,
                        point.files.clone(),
                        point,
                        end.left,
                        paths,
                    )));
                }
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
        paths.is_empty() || {
            let path = path_of(self.worktree.project, &entry.name);
            paths.iter().any(|wanted| path.starts_with(wanted))
        }
    }

    /// For a turn that is still running, that is what it has changed so far.
    fn end_of(&self, turn: &str, first: &Point) -> Result<End> {
        if let Some(place) = &first.session {
            let session = place.session();
            let context = UndoContext {
                worktree: self.worktree,
                session: &session,
                is_guarded: self.is_guarded,
            };
            let running =
                RunningTurn::of(self.worktree.environment, self.worktree.project, &session);
            if let Ok(Some(mut running)) = running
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
        for id in self.store.points_in(turn).into_iter().skip(1) {
            points.push(self.store.point(turn, &id)?);
        }
        let busy_until = points.iter().map(|point| point.time).fold(0, i64::max)
            + LONGEST_CALL.as_micros() as i64;

        let mut end = End::default();
        let mut seen = HashSet::new();
        for point in points {
            for entry in point.files.into_iter().filter(|entry| seen.insert(entry.name.clone())) {
                let path = path_of(self.worktree.project, &entry.name);
                let now = fingerprint_of(&path, self.is_guarded);
                let is_changed =
                    entry.content.fingerprint().map_or(!path.exists(), |earlier| earlier != now);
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
