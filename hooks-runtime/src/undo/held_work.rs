//! The work that only a stash or a dropped commit holds.

use std::path::PathBuf;

use super::lines::{Lines, Uncommitted};
use super::repository::Repository;
use crate::base::problem::Result;

/// Each file's work in the stash whose commit this is, the untracked files' too.
pub fn in_stash(repository: &Repository<'_>, stash: &str) -> Result<Vec<(PathBuf, Uncommitted)>> {
    let parents = repository.ask(&["rev-list", "--parents", "--max-count=1", stash, "--"], "")?;
    // The parents are the commit that was checked out, the index, and perhaps the untracked files.
    let commits = match parents.split_whitespace().collect::<Vec<_>>()[..] {
        [_, base, _, untracked] => format!("{stash} {base}\n{untracked}\n"),
        [_, base, ..] => format!("{stash} {base}\n"),
        _ => String::new(),
    };
    in_differences(repository, &commits)
}

/// Each file's work in the commits up to `old_head` that no branch or tag leads to any more.
pub fn in_dropped_commits(
    repository: &Repository<'_>,
    old_head: &str,
) -> Result<Vec<(PathBuf, Uncommitted)>> {
    let kept = ["--branches", "--tags", "--remotes", "HEAD"];
    let listing =
        [&["rev-list", "--ignore-missing", "--boundary", old_head, "--not"], &kept[..], &["--"]];
    let dropped = repository.ask(&listing.concat(), "")?;
    match dropped.lines().find_map(|line| line.strip_prefix('-')) {
        Some(newest_kept) => in_differences(repository, &format!("{old_head} {newest_kept}\n")),
        None => in_differences(repository, &dropped),
    }
}

fn in_differences(
    repository: &Repository<'_>,
    commits: &str,
) -> Result<Vec<(PathBuf, Uncommitted)>> {
    let differences = repository.differences(commits, &[])?;
    let ids = differences
        .iter()
        .flat_map(|file| [&file.before, &file.after])
        .filter_map(Option::as_deref);
    let versions = Lines::of_blobs(repository, ids)?;

    let mut work = Vec::new();
    for file in differences {
        let Some(held) = file.after.and_then(|id| versions.get(&id)) else { continue };
        let committed = file.before.and_then(|id| versions.get(&id));
        if let Some(uncommitted) = Uncommitted::of(held.clone(), committed.cloned()) {
            work.push((file.path, uncommitted));
        }
    }
    Ok(work)
}
