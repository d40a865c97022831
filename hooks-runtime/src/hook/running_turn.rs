//! The turn that is under way, for commands that must judge as its stop would.

use super::features::Features;
use super::manifest::Manifest;
use super::turn_settings::TurnSettings;
use crate::agents;
use crate::proofs::ProofMemory;
use crate::session::Session;
use crate::session::state::Saved;
use crate::session::turn::{Basis, TurnDiff};
use crate::settings::Check;
use crate::worktree::{Diff, Worktree};

pub struct RunningTurn {
    settings: TurnSettings,
    proofs: ProofMemory,
    changes: TurnDiff,
}

impl RunningTurn {
    /// `None` for a session that no hook follows.
    pub fn of(session: &Session, worktree: &Worktree<'_>) -> Option<Self> {
        let manifest = Manifest::load(session).found()?;
        let Saved { state, features, .. } = Features::load(session).found()?;
        if !state.has_worked && !features.ledger.is_explained {
            return None;
        }
        Some(Self {
            settings: TurnSettings::of_turn(session, &manifest, &state.turn),
            proofs: features.proofs,
            changes: TurnDiff::find(session, &state.turn, worktree, &agents::wiring_files()),
        })
    }

    /// What it has changed, if that is known exactly.
    pub fn into_diff(self) -> Option<Diff> {
        (self.changes.basis == Basis::Baseline).then_some(self.changes.diff)
    }

    /// The proofs whose files the session has changed, in this turn or in an earlier one.
    pub fn into_due_proofs(mut self, worktree: &Worktree<'_>) -> Vec<Check> {
        // A turn that has run no command has changed nothing but what it edited.
        if self.changes.basis == Basis::EditsOnly {
            self.changes.basis = Basis::Baseline;
        }
        self.proofs
            .due(&self.settings.proofs, &self.changes, worktree)
            .into_iter()
            .cloned()
            .collect()
    }
}
