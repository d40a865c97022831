//! The work in a stash.

use std::path::PathBuf;

use super::lines::{Lines, Uncommitted};
use super::repository::Repository;
use crate::base::problem::Result;

/// Each file's work in the stash whose commit this is, the untracked files' too.
pub fn work_in(repository: &Repository<'_>, stash: &str) -> Result<Vec<(PathBuf, Uncommitted)>> {
    let parents = repository.ask(&["rev-list", "--parents", "--max-count=1", stash, "--"], "")?;
    // The parents are the commit that was checked out, the index, and perhaps the untracked files.
    let commits = match parents.split_whitespace().collect::<Vec<_>>()[..] {
        [_, base, _, untracked] => format!("{stash} {base}\n{untracked}\n"),
        [_, base, ..] => format!("{stash} {base}\n"),
        _ => String::new(),
    };
    let differences = repository.differences(&commits, &[])?;
    let ids = differences
        .iter()
        .flat_map(|file| [&file.before, &file.after])
        .filter_map(Option::as_deref);
    let versions = Lines::of_blobs(repository, ids)?;

    let mut work = Vec::new();
    for file in differences {
        let Some(stashed) = file.after.and_then(|id| versions.get(&id)) else { continue };
        let committed = file.before.and_then(|id| versions.get(&id));
        if let Some(uncommitted) = Uncommitted::of(stashed.clone(), committed.cloned()) {
            work.push((file.path, uncommitted));
        }
    }
    Ok(work)
}

/// The commits of all stashes, newest first.
pub fn all(repository: &Repository<'_>) -> Result<Vec<String>> {
    let listed = repository.ask(&["stash", "list", "--no-show-signature", "--format=%H"], "")?;
    Ok(listed.lines().map(str::to_owned).collect())
}

/// The position of the stash that `git stash drop` takes by this name, with the newest at 0.
pub fn position_named(name: &str) -> Option<usize> {
    if name.is_empty() {
        return Some(0);
    }
    let in_braces = name.split_once("stash@{").and_then(|(_, rest)| rest.strip_suffix('}'));
    in_braces.unwrap_or(name).parse::<u32>().ok().map(|position| position as usize)
}
