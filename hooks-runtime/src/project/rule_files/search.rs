//! Finds files without looking into the folders that git ignores.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::{files, git};
use crate::project::generated::is_generated;
use crate::project::{Location, Project};

const MOST_FILES_WALKED: usize = 50_000;

/// A project's files. They are listed at most once, and only when they are asked for.
pub struct Tree<'a> {
    environment: &'a Environment,
    pub project: &'a Project,
    /// The names, each ending in a NUL.
    listing: OnceCell<String>,
}

impl<'a> Tree<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self { environment, project, listing: OnceCell::new() }
    }

    /// The files that git does not ignore, relative to the project's root and in no order. A tracked
    /// file that was deleted is among them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let (environment, project) = (self.environment, self.project);
        let from_git = || {
            Location::repository(environment, &project.root)?;
            let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
            // A repository that ignores the whole project says nothing about its files.
            git::answer(environment, &project.root, &arguments, "").ok().filter(|it| !it.is_empty())
        };
        let walked = || {
            let found = walk_past(project, &project.root, is_generated);
            found.iter().map(|it| project.display(it) + "\0").collect()
        };
        let listing = self.listing.get_or_init(|| from_git().unwrap_or_else(walked));
        // Git lists another repository inside this one as a folder.
        listing.split_terminator('\0').filter(|name| !name.ends_with('/'))
    }

    /// The files below a folder that the user named. If git ignores that very folder, the user still
    /// meant its contents.
    pub fn below(&self, folder: &Path) -> Vec<PathBuf> {
        let mut found = walk(self.project, folder);
        if found.iter().all(|file| file.parent() == Some(folder)) {
            return found;
        }
        let known =
            HashSet::<&str>::from_iter(self.names().filter_map(|it| Some(it.rsplit_once('/')?.0)));
        let is_known =
            |folder: &Path| known.contains(&*self.project.display(&files::canonical(folder)));
        if found.iter().filter_map(|file| file.parent()).any(is_known) {
            found.retain(|file| file.parent().is_some_and(|it| it == folder || is_known(it)));
        }
        found
    }
}

/// What lies in a folder of rules. A subfolder named `target` or `build` can hold rules about those.
pub(super) fn walk(project: &Project, top: &Path) -> Vec<PathBuf> {
    walk_past(project, top, |folder| folder.ends_with("node_modules") || folder.ends_with(".git"))
}

/// What lies below `top`, in order, apart from the skipped folders and other repositories. A link that
/// leads out of the project is listed, and not followed.
fn walk_past(project: &Project, top: &Path, is_skipped: fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut folders, mut followed) = (Vec::new(), vec![top.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop().filter(|_| found.len() < MOST_FILES_WALKED) {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (path, kind) = (entry.path(), entry.file_type());
            if kind.as_ref().is_ok_and(|kind| kind.is_symlink()) && path.is_dir() {
                let real = files::canonical(&path);
                if !real.starts_with(&project.root) {
                    found.push(path);
                } else if !files::canonical(&folder).starts_with(&real) && followed.insert(real) {
                    folders.push(path);
                }
            } else if !kind.is_ok_and(|kind| kind.is_dir()) {
                found.push(path);
            } else if !is_skipped(&path) && !path.join(".git").exists() {
                folders.push(path);
            }
        }
    }
    found.sort();
    found
}
