//! The list of stashes.

use super::repository::Repository;
use crate::base::problem::Result;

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
