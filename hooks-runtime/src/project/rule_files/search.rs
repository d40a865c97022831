//! Finds files without looking into the folders that git ignores.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::scope::{FOLDER_FILES, OVERRIDE_FILE, PLACES};
use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::base::git;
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

    /// For a caller who has listed the files already.
    pub fn with_names<'n>(self, names: impl Iterator<Item = &'n str>) -> Self {
        let listing: String = names.flat_map(|name| [name, "\0"]).collect();
        Self { listing: listing.into(), ..self }
    }

    /// The files that git does not ignore, relative to the project's root and in no order. A tracked
    /// file that was deleted is among them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let listing =
            self.listing.get_or_init(|| self.listed_by_git().unwrap_or_else(|| self.walked()));
        // Git lists another repository inside this one as a folder.
        listing.split_terminator('\0').filter(|name| !name.ends_with('/'))
    }

    /// It is `None` where git gives no answer, and the folders have to be walked.
    fn listed_by_git(&self) -> Option<String> {
        Location::repository(self.environment, &self.project.root)?;
        let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let listing = git::answer(self.environment, &self.project.root, &arguments, "").ok()?;
        // A repository that ignores the whole project says nothing about its files.
        if listing.is_empty() { None } else { Some(listing) }
    }

    fn walked(&self) -> String {
        let found = walk_past(self.project, &self.project.root, |folder| {
            is_generated(folder) || is_repository(folder)
        });
        found.iter().map(|path| self.project.display(path) + "\0").collect()
    }

    /// The files below a folder that the user named. If git ignores that very folder, the user still
    /// meant its contents.
    pub fn below(&self, folder: &Path) -> Vec<PathBuf> {
        let mut found = walk(self.project, folder);
        if found.iter().all(|file| file.parent() == Some(folder)) {
            return found;
        }

        let known: HashSet<_> = self
            .names()
            .filter_map(|name| name.rsplit_once('/'))
            .map(|(folder, _)| folder)
            .collect();
        if found.iter().any(|file| self.lies_in_one_of(&known, file)) {
            found.retain(|file| file.parent() == Some(folder) || self.lies_in_one_of(&known, file));
        }
        found
    }

    /// An entry of `tiers.import` for each usual place that has a file. One that git ignores gets a glob,
    /// which does not count as missing in a teammate's clone.
    pub fn usual_entries(&self) -> Vec<String> {
        let mut entries: Vec<_> = FOLDER_FILES.iter().map(|name| format!("**/{name}")).collect();
        // Where git ignores this one, it is one person's own.
        if self.names().any(|name| name.ends_with(OVERRIDE_FILE)) {
            entries.push(format!("**/{OVERRIDE_FILE}"));
        }

        let hidden: Vec<_> = self
            .names()
            .filter(|name| name.starts_with('.') || name.contains("/."))
            .map(|name| format!("/{name}/"))
            .collect();
        for (place, _) in PLACES {
            let between_slashes = format!("/{place}/");
            let deepest_start = hidden.iter().filter_map(|name| name.find(&between_slashes)).max();
            match deepest_start {
                Some(0) => entries.push(place.to_owned()),
                None if !self.project.path(place).exists() => {}
                _ => entries.push(format!("**/{place}")),
            }
        }
        entries
    }

    fn lies_in_one_of(&self, folders: &HashSet<&str>, file: &Path) -> bool {
        let Some(folder) = file.parent() else { return false };
        folders.contains(self.project.display(&files::canonical(folder)).as_str())
    }
}

/// What lies in a folder of rules. A subfolder named `target` or `build` can hold rules about those.
pub(super) fn walk(project: &Project, top: &Path) -> Vec<PathBuf> {
    walk_past(project, top, |folder| {
        folder.ends_with("node_modules") || folder.ends_with(".git") || is_repository(folder)
    })
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// What lies below `top`, in order, apart from the skipped folders. A link to a folder is followed once.
/// One that leads out of the project is listed, and not followed.
fn walk_past(project: &Project, top: &Path, is_skipped: fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut tops = vec![top.to_owned()];
    let mut followed = HashSet::new();
    while let Some(top) = tops.pop() {
        for entry in Walk::below(&top).skipping(is_skipped).files() {
            if found.len() == MOST_FILES_WALKED {
                break;
            }
            if !entry.path_is_symlink() || !entry.path().is_dir() {
                found.push(entry.into_path());
                continue;
            }

            let link = entry.into_path();
            let target = files::canonical(&link);
            let leads_back =
                link.parent().is_some_and(|folder| files::canonical(folder).starts_with(&target));
            if !target.starts_with(&project.root) {
                found.push(link);
            } else if !leads_back && followed.insert(target) {
                tops.push(link);
            }
        }
    }
    found.sort();
    found
}
