//! Uncommitted work that was there before a turn, and gone after it.

use serde::{Deserialize, Serialize};

/// What a turn has lost in one checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    pub files: Vec<Loss>,
    /// More may be gone, as not all could be looked at.
    pub is_incomplete: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// As in a snapshot. A file outside the checkout has its whole path.
    pub name: String,
    pub remedy: Remedy,
    /// Digests of the lost content and of a few of its lines, which show when it is back.
    pub digest: Option<String>,
    pub lines: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// The point with this id has a copy.
    Undo(String),
    /// It was in the stash with this commit, which git keeps for some time after it is dropped.
    Stash(String),
    /// It was on a branch that ended at this commit, before a reset.
    Commit(String),
    /// No copy is kept, for this reason.
    None(String),
}

impl Losses {
    pub fn unknown() -> Self {
        Self { files: Vec::new(), is_incomplete: true }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.is_incomplete
    }

    pub fn add(&mut self, later: Self) {
        self.files.extend(later.files);
        self.is_incomplete |= later.is_incomplete;
    }
}
