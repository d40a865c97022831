//! The names of files in a point, and what the file system knows of their age.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::base::files::{self, Stamp};
use crate::base::names;
use crate::project::{Location, Project};
use crate::worktree::Worktree;
use crate::worktree::snapshot::Naming;

/// What a snapshot covers: the checkout around the project, or the project itself outside git.
pub struct Scope {
    pub root: PathBuf,
    naming: Naming,
}

impl Scope {
    pub fn of(worktree: &Worktree<'_>) -> Self {
        let project = worktree.project;
        let root =
            Location::repository(worktree.environment, &project.root).unwrap_or(&project.root);
        Self { root: root.to_owned(), naming: Naming::new(root, &project.root) }
    }

    /// The name that a snapshot has for `path`. A file outside goes by its whole path.
    pub fn name_of(&self, path: &Path) -> String {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return names::from_path(path).into_owned();
        };
        let mut name = String::new();
        self.naming.write(&names::from_path(inside), &mut name);
        name
    }
}

pub fn path_of(project: &Project, name: &str) -> PathBuf {
    files::without_dots(&project.path(name))
}

/// The path with the links above its last name resolved. That is the entry which removing it removes.
pub fn entry_at(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => files::canonical(folder).join(name),
        _ => files::canonical(path),
    }
}

/// What is at `path` itself. What can only be reached through a link is somewhere else, and so is absent here.
pub fn look_at(path: &Path) -> io::Result<Option<Metadata>> {
    if link_above(path).is_some() {
        return Ok(None);
    }
    match path.symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if means_absent(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn means_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The metadata of the regular file at `path`. It is `None` for anything else, and for what cannot be looked at.
pub fn regular_file_at(path: &Path) -> Option<Metadata> {
    look_at(path).ok()?.filter(Metadata::is_file)
}

pub fn link_above(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| folder.is_symlink())
}

pub fn is_in_git_folder(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}

/// Whether its content, mode or name has changed since `time`, in microseconds.
pub fn is_touched_since(metadata: &Metadata, time: i64) -> bool {
    Stamp::of(metadata).changed_at / 1_000 > i128::from(time)
}

/// Whether there is a file or a link at `path` that has changed since `time`.
pub fn is_changed_since(path: &Path, time: i64) -> bool {
    let Ok(Some(metadata)) = look_at(path) else { return false };
    !metadata.is_dir() && is_touched_since(&metadata, time)
}

/// A file keeps its time of birth when it is moved. It is `None` where the file system has none.
pub fn is_born_since(metadata: &Metadata, time: i64) -> Option<bool> {
    let born_at = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(born_at.as_micros() as i128 > i128::from(time))
}
