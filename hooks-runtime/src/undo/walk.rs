//! Goes from a call's targets to the files that would be lost with them.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::output::Output;
use super::paths::{Scope, is_born_since, is_in_git_folder};
use super::store::home_of_stores;
use super::targets::Target;
use super::wording::shown;
use crate::base::files;
use crate::base::text::is_among;
use crate::worktree::Worktree;

const WALK_TIME: Duration = Duration::from_secs(5);
const MOST_FILES: usize = 1_000_000;
/// Git writes these anew all the time, so their age says nothing.
const KEPT_BY_GIT: &str = "HEAD index config packed-refs objects refs reftable logs modules worktrees lfs rebase-merge \
    rebase-apply MERGE_HEAD";

pub struct TargetWalk<'a> {
    worktree: &'a Worktree<'a>,
    pub scope: Scope,
    began_at: i64,
    /// It is made on first use, since most edits are judged without it.
    output: OnceCell<Output<'a>>,
    deadline: Instant,
    /// As in [`super::Targets`].
    pub beyond_copies: Vec<String>,
}

impl<'a> TargetWalk<'a> {
    pub fn new(worktree: &'a Worktree<'a>, began_at: i64) -> Self {
        Self {
            worktree,
            scope: Scope::of(worktree),
            began_at,
            output: OnceCell::new(),
            deadline: Instant::now() + WALK_TIME,
            beyond_copies: Vec::new(),
        }
    }

    pub fn output(&self) -> &Output<'a> {
        self.output.get_or_init(|| Output::around(self.worktree.environment, &self.scope))
    }

    /// The files, links and empty folders, each once. A folder of output is not looked into.
    pub fn files_in(&mut self, targets: Vec<Target>) -> Vec<Target> {
        let mut files = Vec::new();
        for target in targets {
            if target.metadata.is_dir() {
                self.add_folder(target, &mut files);
            } else if is_in_git_folder(&target.path) {
                self.note_part_of_git(&target);
            } else {
                files.push(target);
            }
        }
        let mut seen = HashSet::new();
        files.retain(|file| file.is_edited_or_moved() || seen.insert(file.path.clone()));
        files
    }

    fn add_folder(&mut self, top: Target, files: &mut Vec<Target>) {
        if let Some(place) = self.never_copied_in(&top.path) {
            self.beyond_copies.push(place.to_owned());
            return;
        }

        let mut folders = vec![(top.path.clone(), top.metadata.clone())];
        while let Some((folder, metadata)) = folders.pop() {
            if self.output().includes_folder(&folder) {
                continue;
            }
            if is_in_git_folder(&folder) {
                self.note_part_of_git(&top.part(folder, metadata));
                continue;
            }
            if Instant::now() > self.deadline || files.len() > MOST_FILES {
                self.note_too_many_files(&top);
                return;
            }

            let entries = entries_of(&folder);
            if entries.is_empty() {
                files.push(top.part(folder, metadata));
            }
            for (path, metadata) in entries {
                if metadata.is_dir() {
                    folders.push((path, metadata));
                } else if !path.ends_with(".git") {
                    files.push(top.part(path, metadata));
                }
            }
        }
    }

    fn note_too_many_files(&mut self, top: &Target) {
        if !self.is_new(&top.metadata) && !top.is_edited_or_moved() {
            let name = self.shown(&top.path);
            self.beyond_copies.push(format!("{name}, which has too many files to check"));
        }
    }

    /// The place that would go with `folder`, if it is one that no copy could stand in for.
    fn never_copied_in(&self, folder: &Path) -> Option<&'static str> {
        let environment = self.worktree.environment;
        let home = environment.home().map(|home| files::canonical(&home));
        let stores = home_of_stores(environment).map(|stores| files::canonical(&stores));
        if folder.parent().is_none() {
            Some("everything in `/`")
        } else if home.is_some_and(|home| home.starts_with(folder)) {
            Some("the home folder")
        } else if stores
            .is_some_and(|stores| stores.starts_with(folder) || folder.starts_with(stores))
        {
            Some("the copies that undo keeps")
        } else {
            None
        }
    }

    /// Git's lock files, and a repository or another file in one that this turn has made, are the agent's to remove.
    fn note_part_of_git(&mut self, target: &Target) {
        let path = &target.path;
        let git_folder =
            path.ancestors().filter(|folder| folder.ends_with(".git")).last().unwrap_or(path);
        let top = path.strip_prefix(git_folder).ok().and_then(|inside| inside.iter().next());
        let is_kept_by_git = top.is_none_or(|top| is_among(&top.to_string_lossy(), KEPT_BY_GIT));
        let is_own = git_folder.symlink_metadata().is_ok_and(|metadata| self.is_new(&metadata))
            || (!is_kept_by_git && self.is_new(&target.metadata));

        if !(target.is_edited_or_moved()
            || is_short_lived(path)
            || is_own
            || self.output().includes_file(path))
        {
            let part =
                if path == git_folder { "the repository" } else { "a part of the repository," };
            self.beyond_copies.push(format!("{part} {}", self.shown(path)));
        }
    }

    fn is_new(&self, metadata: &Metadata) -> bool {
        is_born_since(metadata, self.began_at) == Some(true)
    }

    fn shown(&self, path: &Path) -> String {
        let name = self.worktree.project.display(path);
        if name.is_empty() {
            "the project's folder".to_owned()
        } else {
            shown(self.worktree.environment, &name)
        }
    }
}

/// A lock, a draft of a commit's message, or an editor's swap file.
fn is_short_lived(path: &Path) -> bool {
    let Some(name) = path.file_name() else { return false };
    let name = name.to_string_lossy();
    name.ends_with(".lock") || name.ends_with("MSG") || name.ends_with(".swp")
}

/// What cannot be listed is passed over, since the command cannot list and remove it either.
fn entries_of(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect()
}
