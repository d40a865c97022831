//! What `report` and `insights` count of a session. It holds names from the config, and nothing of a call.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::settings::guard::Action;

/// The tally is part of the state, which every hook reads, so it must stay small.
const MOST_GUARDS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// In the order of their first hits.
    pub guards: Vec<GuardHits>,
    /// The tier 2 rules that were triggered or read.
    pub rules: BTreeSet<String>,
    /// A trace has been written. This and the next tell a lost file from one that was never due.
    pub has_trace: bool,
    pub has_record: bool,
    /// A turn has taken a baseline.
    pub is_followed: bool,
    /// How many of the ledger's withdrawals the user has been told of.
    pub told_withdrawals: usize,
    /// The tally did not begin with the session, as the state was lost or made anew.
    pub is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GuardHits {
    /// The guard's name, or else its pattern.
    pub guard: String,
    pub action: Action,
    pub count: u64,
}

impl Tally {
    pub fn partial() -> Self {
        Self { is_partial: true, ..Self::default() }
    }

    pub fn count_hit(&mut self, guard: &str, action: Action) {
        let has_room = self.guards.len() < MOST_GUARDS;
        match self.guards.iter_mut().find(|it| it.guard == guard && it.action == action) {
            Some(hits) => hits.count = hits.count.saturating_add(1),
            None if has_room => {
                self.guards.push(GuardHits { guard: guard.into(), action, count: 1 })
            }
            None => {}
        }
    }
}
