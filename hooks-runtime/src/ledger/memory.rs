//! What a session remembers of its dealings with the ledger.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LedgerMemory {
    /// How many of the ledger's withdrawals the user has been told of.
    pub(super) told_withdrawals: usize,
    /// When the newest proof was linked to a criterion, of those that a stop has let through.
    #[serde(rename = "ties_judged_until")]
    pub(super) links_judged_until: i64,
    /// The criteria that an earlier stop found proven, each with the time at which it got its proofs.
    pub(super) proven_earlier: BTreeMap<String, i64>,
    /// The model's present context holds the full explanation of the ledger.
    pub is_explained: bool,
    /// In this turn, the agent was sent back to give a completion block.
    pub has_asked_for_block: bool,
}

impl LedgerMemory {
    /// The ledger outlasts a cleared conversation, and so does what the user knows of it.
    pub fn after_clear(&self) -> Self {
        Self { told_withdrawals: self.told_withdrawals, ..Self::default() }
    }
}
