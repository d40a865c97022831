//! What a session remembers of its proofs and of its stops.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::session::state::TurnChange;
use crate::session::turn::TurnDiff;
use crate::settings::{Check, CheckId, CheckKind, Source};
use crate::worktree::scope::Scope;
use crate::worktree::snapshot::Snapshot;
use crate::worktree::{Diff, Worktree};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProofMemory {
    /// The proofs whose files this session has changed, each as its checkout's digest and its name.
    owed: BTreeSet<String>,
    /// The failures that the user has been told of, each with a digest of its wording.
    pub told_failures: Vec<(CheckId, String)>,
    /// An interrupted turn left changes to this one that no proof has seen.
    inherits_changes: bool,
    /// What has blocked a stop of this turn.
    pub blocked_by: Vec<Block>,
    /// A digest of each finding that sends the agent back only once in a session, such as a switched-off test.
    pub sent_back_for: BTreeSet<String>,
    /// What this turn's blocked stops have to tell of files that changed while a proof ran.
    pub rewrites: BTreeSet<String>,
}

/// The last time that a failure blocked a stop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub id: CheckId,
    /// A digest of what the failure was about.
    pub basis: String,
}

impl ProofMemory {
    pub fn owe(&mut self, root: &Path, proof_name: &str) {
        self.owed.insert(key(root, proof_name));
    }

    pub fn owes_any(&self) -> bool {
        !self.owed.is_empty()
    }

    /// Owes the proofs that depend on what an interrupted turn has changed.
    pub fn inherit(&mut self, root: &Path, proofs: &[Check], diff: &Diff, now: &Snapshot) {
        for proof in proofs {
            let scope = Scope::of(&proof.paths, now);
            if diff.names().any(|name| scope.covers(name)) {
                self.owe(root, &proof.name);
                self.inherits_changes = true;
            }
        }
    }

    /// Whether a stop has any reason to look at the proofs.
    pub fn is_concerned_by(&self, turn: &TurnDiff) -> bool {
        turn.has_changes || self.inherits_changes || !turn.diff.is_empty()
    }

    /// The proofs that must have a fresh pass: those whose files the session has changed.
    pub fn due<'p>(
        &self,
        proofs: &'p [Check],
        turn: &TurnDiff,
        worktree: &Worktree<'_>,
    ) -> Vec<&'p Check> {
        let root = &worktree.project.root;
        proofs
            .iter()
            .filter(|proof| {
                self.owed.contains(&key(root, &proof.name))
                    || turn.may_touch(&proof.paths, worktree)
            })
            .collect()
    }

    /// The wording in which the user was told of this failure.
    pub fn told_wording(&self, id: &CheckId) -> Option<&str> {
        self.told_failures.iter().find(|(told, _)| told == id).map(|(_, wording)| wording.as_str())
    }

    pub fn note_told(&mut self, id: &CheckId, wording: String) {
        self.told_failures.retain(|(told, _)| told != id);
        self.told_failures.push((id.clone(), wording));
    }

    pub fn last_block_by(&self, id: &CheckId) -> Option<&Block> {
        self.blocked_by.iter().find(|block| block.id == *id)
    }

    /// Whether a proof was failing when the turn began, and the user knew, or has blocked a stop since.
    pub fn has_red_proof(&self) -> bool {
        let told = self.told_failures.iter().map(|(id, _)| id);
        let mut ids = told.chain(self.blocked_by.iter().map(|block| &block.id));
        ids.any(|id| id.source == Source::Check(CheckKind::Proof))
    }

    pub fn note_block(&mut self, blocking: Vec<Block>) {
        self.blocked_by.retain(|earlier| blocking.iter().all(|new| new.id != earlier.id));
        self.blocked_by.extend(blocking);
    }

    pub fn note_prompt(&mut self, change: TurnChange) {
        self.blocked_by.clear();
        if change == TurnChange::Begun {
            self.rewrites.clear();
        }
    }

    pub fn end_turn(&mut self) {
        self.inherits_changes = false;
        self.blocked_by.clear();
        self.rewrites.clear();
    }

    /// What is left when the session has to begin again in the middle of a turn.
    pub fn after_new_beginning(self) -> Self {
        Self {
            inherits_changes: self.inherits_changes,
            blocked_by: self.blocked_by,
            rewrites: self.rewrites,
            ..Self::default()
        }
    }
}

fn key(root: &Path, proof_name: &str) -> String {
    format!("{} {proof_name}", text::path_digest(root))
}
