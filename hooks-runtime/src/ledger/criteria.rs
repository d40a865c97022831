//! Acceptance criteria, as the rest of the runtime sees them.

use serde::Serialize;
use serde_json::Value;

use super::state::{State, words};

pub const INFERRED: &str = "inferred";
const ADMITTING_SOURCES: [&str; 3] = ["user-explicit", "previous-tool", "system-doc"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Criterion {
    pub id: String,
    pub summary: String,
    /// Someone other than the agent asked for this criterion, so the completion check must cover
    /// it.
    pub admitted: bool,
    pub met: bool,
}

impl Criterion {
    /// Reads a stored entry. Older entries have no `admitted` or `status`: they are admitted unless
    /// their source is inferred, and they count as unmet.
    pub(super) fn of(entry: &Value) -> Option<Self> {
        Some(Self {
            id: words(&entry["id"])?,
            summary: words(&entry["summary"]).unwrap_or_default(),
            admitted: entry["admitted"].as_bool().unwrap_or(source_of(entry) != INFERRED),
            met: entry["status"] == "met",
        })
    }

    pub fn is_due(&self) -> bool {
        self.admitted && !self.met
    }
}

pub fn source_of(entry: &Value) -> &'static str {
    let given = entry["source"].as_str().unwrap_or_default().trim();
    ADMITTING_SOURCES.into_iter().find(|source| *source == given).unwrap_or(INFERRED)
}

impl State {
    pub fn criteria(&self) -> Vec<Criterion> {
        self.list("acceptance_criteria").iter().filter_map(Criterion::of).collect()
    }
}
