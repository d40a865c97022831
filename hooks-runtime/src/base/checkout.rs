//! Which git checkout a folder is in, and which other checkouts its repository has.
//!
//! This reads the files in which git records its worktrees. Asking git would give the same answers,
//! and would cost each tool call of an agent that works in a worktree more than all the rest.

use std::fs;
use std::path::{Path, PathBuf};

use super::files;

/// The nearest folder at or above `start` with a `.git`, which is a file in a worktree. An empty
/// `.git` folder, as a sandbox puts in its working folder, does not count.
pub fn root(start: &Path) -> Option<&Path> {
    let is_repository = |git: PathBuf| git.is_file() || git.join("HEAD").exists();
    start.ancestors().find(|folder| is_repository(folder.join(".git")))
}

/// The folder with the index and the `HEAD` of the checkout at `root`.
pub fn git_dir(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    path_in(&dot_git, "gitdir:").unwrap_or_else(|| files::canonical(&dot_git))
}

/// Whether the repository around `folder` may have other checkouts. It costs far less than listing
/// them.
pub fn may_have_others(folder: &Path) -> bool {
    let kind_of = |it: &Path| it.join(".git").metadata().ok().map(|git| (it.to_owned(), git));
    let nearest = folder.ancestors().find_map(kind_of);
    nearest.is_some_and(|(root, git)| git.is_file() || root.join(".git/worktrees").exists())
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
        // The place of a worktree's git folder still tells its repository after it was pruned.
        let by_place = || git_dir.parent().filter(|it| it.ends_with(".git/worktrees"))?.parent();
        let shared = path_in(&git_dir.join("commondir"), "").or(by_place().map(Path::to_owned));
        Some(Self { root, is_linked: shared.is_some(), common_dir: shared.unwrap_or(git_dir) })
    }

    /// The root of the checkout that was not made by `git worktree add`. A bare repository has
    /// none, and a git folder that is kept apart from its checkout does not name it.
    pub fn main_root(&self) -> Option<&Path> {
        if !self.is_linked {
            return Some(&self.root);
        }
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git"))
    }

    /// The roots of the repository's other checkouts that still exist.
    pub fn others(&self) -> Vec<PathBuf> {
        let records =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let dot_gits = records.filter_map(|record| path_in(&record.path().join("gitdir"), ""));
        let mut roots: Vec<_> = dot_gits.filter_map(|it| Some(it.parent()?.to_owned())).collect();
        roots.retain(|root| root.join(".git").exists());
        roots.sort();
        roots.splice(0..0, self.main_root().map(Path::to_owned));
        roots.retain(|root| *root != self.root);
        roots
    }

    /// Where `folder`, which is in this checkout, lies below `other_root`.
    pub fn same_folder_in(&self, other_root: &Path, folder: &Path) -> PathBuf {
        let folder = files::canonical(folder);
        other_root
            .join(folder.strip_prefix(&self.root).unwrap_or(Path::new("")))
            .components()
            .collect()
    }
}

/// Where `folder` lies in its repository's main checkout. Without one, it is `folder` itself.
pub fn in_main_checkout(folder: &Path) -> PathBuf {
    let checkout = Checkout::around(folder).filter(|checkout| checkout.is_linked);
    let in_main = checkout.and_then(|it| Some(it.same_folder_in(it.main_root()?, folder)));
    in_main.unwrap_or_else(|| folder.to_owned())
}

/// Where `folder` lies in each of its repository's other checkouts.
pub fn in_other_checkouts(folder: &Path) -> Vec<PathBuf> {
    let Some(checkout) = Checkout::around(folder) else { return Vec::new() };
    checkout.others().iter().map(|root| checkout.same_folder_in(root, folder)).collect()
}

/// The path that one of git's pointer files holds after `label`. It may be relative to that file.
fn path_in(file: &Path, label: &str) -> Option<PathBuf> {
    let text = files::read_text(file).ok()??;
    Some(files::canonical(&file.parent()?.join(text.strip_prefix(label)?.trim())))
}
