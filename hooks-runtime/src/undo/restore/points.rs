//! Finds the store for the working folder, and lists its points.

use std::collections::BTreeSet;

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::project::Project;
use crate::undo::store::Store;
use crate::undo::store::point::{Content, Point};

/// A point in the list.
pub struct Listed {
    pub id: String,
    pub point: Point,
    /// The files that it has a copy of, and those that its turn has changed.
    pub names: BTreeSet<String>,
}

/// The project around the working folder, and its store.
pub fn store_around(environment: &Environment) -> Result<(Project, Store)> {
    let project = project_around(environment);
    let store = Store::of(environment, &project).ok_or_else(|| {
        Problem::new("there is no home folder, where undo keeps its copies", "Set HOME.")
    })?;
    Ok((project, store))
}

/// The store outlives the install and the repository, so the nearest folder that has one counts as a project too.
fn project_around(environment: &Environment) -> Project {
    let installed = Project::here(environment);
    let here = files::canonical(&environment.working_dir);
    for root in here.ancestors() {
        if installed.root != here && !root.starts_with(&installed.root) {
            break;
        }
        let project = Project { root: root.to_owned() };
        if Store::of(environment, &project).is_some_and(|store| store.folder().is_dir()) {
            return project;
        }
    }
    installed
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
