//! Which git checkout a folder is in, and which other checkouts its repository has.
//!
//! This reads the files in which git records its worktrees. Asking git would give the same answers,
//! and would cost each tool call of an agent that works in a worktree more than all the rest.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::files;

/// The nearest folder at or above `start` with a `.git`, which is a file in a worktree. An empty
/// `.git` folder, as a sandbox puts in its working folder, does not count.
pub fn root(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| is_root(folder))
}

fn is_root(folder: &Path) -> bool {
    let dot_git = folder.join(".git");
    dot_git.metadata().is_ok_and(|metadata| metadata.is_file() || dot_git.join("HEAD").exists())
}

/// Finds the [`root`] of many folders, and looks only once at each that they share.
#[derive(Default)]
pub struct Roots(HashMap<PathBuf, bool>);

impl Roots {
    pub fn of<'a>(&mut self, start: &'a Path) -> Option<&'a Path> {
        start.ancestors().find(|folder| match self.0.get(*folder) {
            Some(is_root) => *is_root,
            None => *self.0.entry(folder.to_path_buf()).or_insert(is_root(folder)),
        })
    }
}

/// The folder with the index and the `HEAD` of the checkout at `root`.
pub fn git_dir(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    path_in(&dot_git, "gitdir:").unwrap_or_else(|| files::canonical(&dot_git))
}

/// Whether the repository around `folder` may have other checkouts. It costs far less than listing
/// them.
pub fn may_have_others(folder: &Path) -> bool {
    for ancestor in folder.ancestors() {
        let dot_git = ancestor.join(".git");
        if let Ok(metadata) = dot_git.metadata() {
            return metadata.is_file() || dot_git.join("worktrees").exists();
        }
    }
    false
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub root: PathBuf,
    /// The git folder that all the repository's checkouts share. A bare repository is just that.
    pub common_dir: PathBuf,
    /// `git worktree add` made this checkout.
    pub is_linked: bool,
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        let root = files::canonical(root(folder)?);
        let git_dir = git_dir(&root);
        Some(match common_dir_of_worktree(&git_dir) {
            Some(common_dir) => Self { root, common_dir, is_linked: true },
            None => Self { root, common_dir: git_dir, is_linked: false },
        })
    }

    /// The root of the checkout that was not made by `git worktree add`. A bare repository has
    /// none, and a git folder that is kept apart from its checkout does not name it.
    pub fn main_root(&self) -> Option<&Path> {
        if !self.is_linked {
            return Some(&self.root);
        }
        if self.common_dir.ends_with(".git") { self.common_dir.parent() } else { None }
    }

    /// The roots of the repository's other checkouts that still exist.
    pub fn others(&self) -> Vec<PathBuf> {
        let mut roots = self.linked_roots();
        if let Some(main_root) = self.main_root() {
            roots.insert(0, main_root.to_owned());
        }
        roots.retain(|root| *root != self.root);
        roots
    }

    /// The checkouts that `git worktree add` made and that still exist, in order.
    fn linked_roots(&self) -> Vec<PathBuf> {
        // A repository that never had a worktree has no such folder.
        let Ok(records) = fs::read_dir(self.common_dir.join("worktrees")) else {
            return Vec::new();
        };
        let mut roots = Vec::new();
        for record in records.flatten() {
            if let Some(dot_git) = path_in(&record.path().join("gitdir"), "")
                && let Some(root) = dot_git.parent()
                && root.join(".git").exists()
            {
                roots.push(root.to_owned());
            }
        }
        roots.sort();
        roots
    }

    /// Where `folder`, which is in this checkout, lies below `other_root`.
    pub fn same_folder_in(&self, other_root: &Path, folder: &Path) -> PathBuf {
        let folder = files::canonical(folder);
        let inside = folder.strip_prefix(&self.root).unwrap_or(Path::new(""));
        other_root.join(inside).components().collect()
    }
}

/// Where `folder` lies in its repository's main checkout. Without one, it is `folder` itself.
pub fn in_main_checkout(folder: &Path) -> PathBuf {
    if let Some(checkout) = Checkout::around(folder)
        && checkout.is_linked
        && let Some(main_root) = checkout.main_root()
    {
        return checkout.same_folder_in(main_root, folder);
    }
    folder.to_owned()
}

/// Where `folder` lies in each of its repository's other checkouts.
pub fn in_other_checkouts(folder: &Path) -> Vec<PathBuf> {
    let Some(checkout) = Checkout::around(folder) else { return Vec::new() };
    checkout.others().iter().map(|root| checkout.same_folder_in(root, folder)).collect()
}

/// `None` if `git_dir` is not that of a linked worktree.
fn common_dir_of_worktree(git_dir: &Path) -> Option<PathBuf> {
    if let Some(named) = path_in(&git_dir.join("commondir"), "") {
        return Some(named);
    }
    // The place of a worktree's git folder still tells its repository after it was pruned.
    let worktrees = git_dir.parent().filter(|parent| parent.ends_with(".git/worktrees"))?;
    worktrees.parent().map(Path::to_owned)
}

/// The path that one of git's pointer files holds after `label`. It may be relative to that file.
fn path_in(file: &Path, label: &str) -> Option<PathBuf> {
    let Ok(Some(text)) = files::read_text(file) else { return None };
    Some(files::canonical(&file.parent()?.join(text.strip_prefix(label)?.trim())))
}
