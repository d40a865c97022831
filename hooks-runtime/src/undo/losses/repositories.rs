//! A file that git held has gone for good if its repository went with it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::checkout::Checkout;
use crate::base::problem::Result;
use crate::session::journal::{Loss, Remedy};
use crate::undo::changes::Changes;
use crate::undo::paths::path_of;
use crate::undo::repository;
use crate::undo::running::RunningTurn;
use crate::undo::store::point::Content;
use crate::worktree::Worktree;
use crate::worktree::snapshot::Change;

/// A deleted file that was as git had it.
struct Deleted<'a> {
    name: &'a str,
    path: PathBuf,
    blob: &'a str,
}

pub fn lost_files(
    worktree: &Worktree<'_>,
    turn: &RunningTurn,
    changes: &Changes,
) -> Result<Vec<Loss>> {
    let had_commits = turn.start.mark.as_ref().is_some_and(|mark| mark.head.is_some());
    if had_commits && !worktree.is_in_git() {
        return Ok(vec![loss_of(".git")]);
    }

    let mut deleted = Vec::new();
    for entry in &changes.end.changes {
        if let Content::InGit { blob, .. } = &entry.content
            && changes.listed.get(&entry.name).is_some_and(|change| change.after.is_none())
        {
            deleted.push(Deleted {
                name: &entry.name,
                path: path_of(worktree.project, &entry.name),
                blob,
            });
        }
    }
    let in_other_files: HashSet<_> =
        changes.listed.values().filter_map(Change::hash_after).collect();

    let mut losses = Vec::new();
    for (repository, files) in repository::grouped(worktree.environment, deleted, |file| &file.path)
    {
        let missing = repository.missing(files.iter().map(|file| file.blob))?;
        for file in files {
            if missing.contains(file.blob)
                && !in_other_files.contains(file.blob)
                && !is_in_kept_submodule(&repository.root, &file.path)
            {
                losses.push(loss_of(file.name));
            }
        }
    }
    Ok(losses)
}

fn loss_of(name: &str) -> Loss {
    let remedy = Remedy::None("a repository is not copied".to_owned());
    Loss { name: name.to_owned(), remedy, digest: None, lines: Vec::new() }
}

/// Git keeps a submodule's repository when its files are removed.
fn is_in_kept_submodule(root: &Path, path: &Path) -> bool {
    let Some(checkout) = Checkout::around(root) else { return false };
    let Ok(inside) = path.strip_prefix(root) else { return false };
    let modules = checkout.common_dir.join("modules");
    inside.ancestors().any(|folder| modules.join(folder).join("HEAD").exists())
}
