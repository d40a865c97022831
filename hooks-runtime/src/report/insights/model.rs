//! What `insights` is asked, and what it answers. The JSON form must only ever gain keys.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::instincts::{Instinct, QualitySummary};
use super::lessons::Lesson;
use crate::ledger::LedgerFile;
use crate::settings::guard::Action;

pub struct Question {
    /// The state root of each checkout.
    pub roots: Vec<PathBuf>,
    pub window: usize,
    pub min_count: u64,
    pub intent: Option<LedgerFile>,
}

#[derive(Debug, Serialize)]
pub struct Insights {
    pub window: usize,
    /// How many rows of the trace were looked at.
    pub event_count: usize,
    pub quality_summary: QualitySummary,
    pub instincts: Vec<Instinct>,
    pub intent_context: Option<Value>,
    pub session_count: usize,
    /// The corrections and prohibitions that recur, the most frequent first.
    pub corrections: Vec<Lesson>,
    pub guards: Vec<GuardUse>,
    pub proofs: Vec<ProofCost>,
    /// The tier 2 rules that no session has triggered or read.
    pub unused_rules: Vec<String>,
    #[serde(skip)]
    pub is_trace_on: bool,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct GuardUse {
    pub guard: String,
    pub action: Action,
    pub count: u64,
    pub session_count: usize,
}

/// This covers the runs that the receipts still remember.
#[derive(Debug, Serialize)]
pub struct ProofCost {
    pub name: String,
    pub runs: usize,
    pub failures: usize,
    /// The time of all those runs together.
    pub seconds: f64,
}
