//! What has become of the commits that a session made.

use std::collections::HashSet;

use super::Worktree;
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
        // The agent can write to the record, and git would take any other text for a revision or an option.
        let mut kept = Vec::from_iter(
            ids.iter().filter(|id| id.len() >= 40 && id.bytes().all(|it| it.is_ascii_hexdigit())),
        );
        let ask = |arguments: &[&str], ids: &[&String]| match ids {
            [] => Ok(String::new()),
            ids => {
                let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
                worktree.ask_git(arguments, input)
            }
        };
        let beyond = |ends: &[&str], ids: &[&String]| {
            let listing =
                [&["rev-list", "--ignore-missing", "--stdin", "--not"], ends, &["--"]].concat();
            ask(&listing, ids)
                .map(|answer| answer.lines().map(str::to_owned).collect::<HashSet<_>>())
        };

        let outside = beyond(&["HEAD"], &kept)?;
        let mut elsewhere = Vec::from_iter(kept.iter().copied().filter(|id| outside.contains(*id)));
        let dropped = beyond(&["--branches", "--tags", "--remotes"], &elsewhere)?;
        [&mut kept, &mut elsewhere]
            .into_iter()
            .for_each(|ids| ids.retain(|id| !dropped.contains(*id)));

        let listing = [
            "rev-list",
            "--ignore-missing",
            "--no-walk=unsorted",
            "--format=oneline",
            "--stdin",
            "--",
        ];
        let kept = ask(&listing, &kept)?.lines().map(str::to_owned).collect();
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
        let answer = ask(&listing, &elsewhere)?;
        let fields = Vec::from_iter(answer.split_terminator('\0'));
        let mut changes_elsewhere = Vec::new();
        for [letter, name] in fields.as_chunks().0 {
            changes_elsewhere.push(Change {
                name: (*name).to_owned(),
                before: (*letter != "A").then(Version::unknown),
                after: (*letter != "D").then(Version::unknown),
            });
        }
        Ok(Self { kept, elsewhere: elsewhere.len(), changes_elsewhere })
    }
}
