//! What has become of the commits that a session made.

use std::collections::HashSet;

use super::Worktree;
use super::history::one_on_each_line;
use super::snapshot::{Change, Version};
use crate::base::problem::Result;
use crate::base::process::RunFailure;

#[derive(Debug, Default)]
pub struct Commits {
    /// The id and the subject of each commit that a branch, a tag or `HEAD` still leads to.
    pub kept: Vec<String>,
    /// How many of those are not in the checked-out branch.
    pub elsewhere: usize,
    /// The changes in the latter, which the checkout does not show.
    pub changes_elsewhere: Vec<Change>,
}

impl Commits {
    pub fn look_up(worktree: &Worktree<'_>, ids: &[String]) -> Result<Self, RunFailure> {
        // The agent can write to the journal, and git would take any other text for a revision or an option.
        let mut kept: Vec<_> =
            ids.iter().map(String::as_str).filter(|id| is_commit_id(id)).collect();

        let outside = not_reached_from(worktree, &["HEAD"], &kept)?;
        let mut elsewhere = kept.clone();
        elsewhere.retain(|id| outside.contains(*id));

        let dropped =
            not_reached_from(worktree, &["--branches", "--tags", "--remotes"], &elsewhere)?;
        kept.retain(|id| !dropped.contains(*id));
        elsewhere.retain(|id| !dropped.contains(*id));

        Ok(Self {
            kept: with_subjects(worktree, &kept)?,
            elsewhere: elsewhere.len(),
            changes_elsewhere: changes_in(worktree, &elsewhere)?,
        })
    }
}

fn is_commit_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The commits that `ids` lead to, and that none of `ends` does.
fn not_reached_from(
    worktree: &Worktree<'_>,
    ends: &[&str],
    ids: &[&str],
) -> Result<HashSet<String>, RunFailure> {
    let listing = [&["rev-list", "--ignore-missing", "--stdin", "--not"], ends, &["--"]].concat();
    Ok(ask_about(worktree, &listing, ids)?.lines().map(str::to_owned).collect())
}

fn with_subjects(worktree: &Worktree<'_>, ids: &[&str]) -> Result<Vec<String>, RunFailure> {
    let listing =
        ["rev-list", "--ignore-missing", "--no-walk=unsorted", "--format=oneline", "--stdin", "--"];
    Ok(ask_about(worktree, &listing, ids)?.lines().map(str::to_owned).collect())
}

fn changes_in(worktree: &Worktree<'_>, ids: &[&str]) -> Result<Vec<Change>, RunFailure> {
    let listing = [
        "diff-tree",
        "--stdin",
        "-r",
        "-z",
        "--root",
        "--no-renames",
        "--relative",
        "--name-status",
        "--no-commit-id",
    ];
    let answer = ask_about(worktree, &listing, ids)?;
    let fields: Vec<_> = answer.split_terminator('\0').collect();

    let mut changes = Vec::new();
    for [status, name] in fields.as_chunks().0 {
        changes.push(Change {
            name: (*name).to_owned(),
            before: (*status != "A").then(Version::unknown),
            after: (*status != "D").then(Version::unknown),
        });
    }
    Ok(changes)
}

/// With no commit to ask about, git is not started.
fn ask_about(
    worktree: &Worktree<'_>,
    arguments: &[&str],
    ids: &[&str],
) -> Result<String, RunFailure> {
    if ids.is_empty() {
        return Ok(String::new());
    }
    worktree.ask_git(arguments, one_on_each_line(ids))
}
