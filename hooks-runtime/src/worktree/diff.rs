//! What has changed in a checkout, by content.

use std::collections::{HashMap, HashSet};

use super::Worktree;
use super::baseline::Baseline;
use super::history::{History, Range};
use super::snapshot::{Change, Snapshot, Version};
use crate::base::problem::Result;
use crate::base::process::RunFailure;

#[derive(Debug, Default)]
pub struct Diff {
    pub before: Baseline,
    pub changes: Vec<Change>,
    pub span: Span,
}

/// What a diff lies across, which tells whose commits are in it.
#[derive(Debug, Default)]
pub enum Span {
    #[default]
    Turn,
    /// The user may have committed between them too, so these are the commits that the turns made.
    Turns(Vec<String>),
    Branch(Range),
}

impl Diff {
    pub fn between(before: Baseline, after: &Snapshot) -> Self {
        Self { changes: after.changes_since(&before.files), before, span: Span::Turn }
    }

    /// Between `commit`, or else the last one, and the present. It is empty outside git. Filters and line
    /// endings make a committed file differ from its checkout, so the earlier contents count as unknown.
    pub fn since_commit(worktree: &Worktree<'_>, commit: Option<&str>) -> Result<Self> {
        let names =
            names_since(worktree, commit).map_err(|failure| worktree.git_problem(&failure))?;
        if names.is_empty() {
            return Ok(Self::default());
        }
        let now = worktree.snapshot().ok();
        Ok(Self::since_unknown(names, now.as_deref()))
    }

    /// The files `names` have changed, and are as `now` shows. Without that, both sides are unknown.
    pub fn since_unknown(names: Vec<String>, now: Option<&Snapshot>) -> Self {
        let wanted: HashSet<_> = names.iter().map(String::as_str).collect();
        let mut present = HashMap::new();
        for file in now.iter().flat_map(|now| now.files()).filter(|file| wanted.contains(file.name))
        {
            present.insert(file.name, Version::from(file));
        }
        let mut changes = Vec::new();
        for name in names {
            let after = if now.is_some() {
                present.remove(name.as_str())
            } else {
                Some(Version::unknown())
            };
            changes.push(Change { name, before: Some(Version::unknown()), after });
        }
        Self { changes, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.changes.iter().map(|change| change.name.as_str())
    }

    /// Whether `HEAD` has moved, or a commit was made on another branch.
    pub fn has_new_history(&self, worktree: &Worktree<'_>) -> bool {
        self.before.mark.as_ref().is_some_and(|mark| mark.is_behind(worktree))
    }

    /// It is `None` if `HEAD` has surely not moved, which is found without starting git.
    pub fn history<'a>(
        &'a self,
        worktree: &'a Worktree<'a>,
    ) -> Result<Option<History<'a>>, RunFailure> {
        match &self.before.mark {
            Some(mark) if !mark.is_current(worktree) => {
                History::since(worktree, Some(mark)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Those of `names` that were written here. The others came with a checkout, a merge or a pull. If git fails,
    /// none is let off.
    pub fn written_among<'n>(
        &self,
        worktree: &Worktree<'_>,
        mut names: Vec<&'n str>,
    ) -> Vec<&'n str> {
        let Some(mark) = &self.before.mark else { return names };
        let Ok(uncommitted) = worktree.uncommitted() else { return names };
        let Ok(history) = History::since(worktree, Some(mark)) else { return names };
        let Ok(committed) = history.committed_files() else { return names };
        let mut written: HashSet<String> = uncommitted.into_iter().collect();
        written.extend(committed.into_iter().map(|file| file.name));
        names.retain(|name| {
            let mut folders = name.match_indices('/').map(|(slash, _)| &name[..slash]);
            written.contains(*name) || folders.any(|submodule| written.contains(submodule))
        });
        names
    }
}

fn names_since(worktree: &Worktree<'_>, commit: Option<&str>) -> Result<Vec<String>, RunFailure> {
    let mut names = worktree.uncommitted()?;
    if let Some(commit) = commit {
        let listing = ["diff-tree", "-r", "-z", "--name-only", "--relative", commit, "HEAD"];
        let committed = worktree.ask_git(&listing, "")?;
        names.extend(committed.split_terminator('\0').map(str::to_owned));
        names.sort_unstable();
        names.dedup();
    }
    Ok(names)
}
