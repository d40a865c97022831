//! How a checkout stood at one moment, to compare it with later.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use serde::{Deserialize, Serialize};

use super::Worktree;
use super::history::Mark;
use super::snapshot::Snapshot;
use crate::base::problem::Result;
use crate::base::threads::result_of;

/// The identities of the hits in each uncommitted file, by a key for its content. Git cannot give such content
/// back once the turn has changed it.
pub type KnownHits = BTreeMap<String, Vec<String>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// It can be large, and is saved as its own text.
    #[serde(skip)]
    pub files: Arc<Snapshot>,
    /// It is `None` outside git.
    pub mark: Option<Mark>,
    pub known_hits: KnownHits,
}

impl Baseline {
    pub fn now(worktree: &Worktree<'_>) -> Result<Self> {
        // Both wait for git.
        thread::scope(|scope| {
            let marking = scope.spawn(|| worktree.mark());
            let files = worktree.snapshot()?;
            let mark = result_of(marking);
            Ok(Self { files, mark, known_hits: KnownHits::new() })
        })
    }

    /// Adds a later baseline's notes, so that this one stands for both.
    pub fn absorb(&mut self, later: Self) {
        self.mark = self.mark.take().or(later.mark);
        self.known_hits.extend(later.known_hits.into_iter().filter(|(_, hits)| !hits.is_empty()));
    }
}
