//! Reminders: remarks that the model gets beside a prompt or a tool call, and the handoff that it owes at a stop.
//! None of them ever denies a call.

pub mod cross_check;
pub mod edits;
pub mod facts;
pub mod handoff;
pub mod prompts;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use facts::FactWatch;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReminderMemory {
    pub context: Reminded,
    edit_count: u64,
    /// Identifies the handoff that was newest when the session began, so that it is not taken for this session's own.
    inherited_handoff: Option<String>,
}

/// What the model has been reminded of in its present context.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reminded {
    has_failures: bool,
    pub has_cross_check: bool,
    pub facts: FactWatch,
    /// Digests of the pairs of files that Rule Zero has reported.
    overlaps: BTreeSet<String>,
}
