//! Acceptance criteria, as the rest of the runtime sees them.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::state::{State, text_of, text_or_empty};
use crate::base::text::{printable, shortened};

/// In a stored criterion, this key holds its [`ProofLink`]s.
pub const PROOF_LINKS_KEY: &str = "proven_by";
const COMMAND_CHARS: usize = 200;
pub const INFERRED: &str = "inferred";
const ADMITTING_SOURCES: [&str; 3] = ["user-explicit", "previous-tool", "system-doc"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Criterion {
    pub id: String,
    pub summary: String,
    /// Someone other than the agent asked for this criterion, so the completion check must cover
    /// it.
    pub admitted: bool,
    /// The stored status, which is from the last stop or completion check.
    pub met: bool,
    /// The proofs that must all pass for it.
    pub proof_links: Vec<ProofLink>,
    /// A criterion with linked proofs is stale until its receipts have been looked at.
    pub state: CriterionState,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CriterionState {
    /// Its proofs have passed on the files as they are.
    Proven,
    Stale,
    Failed,
    /// A completion check says that it holds, and no receipt does.
    Attested,
    #[default]
    Open,
}

/// Binds a criterion to the receipts of one proof.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProofLink {
    /// The name of a proof in the config, or `None` for a command that the agent chose.
    pub proof: Option<String>,
    /// With its secrets redacted.
    pub command: String,
    /// The key of its receipts.
    pub definition: String,
    /// The key of the receipts of a declared proof, if the command runs some of its tests and nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<String>,
    /// The root of the project in which it ran.
    pub checkout: PathBuf,
    /// In microseconds since the Unix epoch.
    #[serde(rename = "tied_at")]
    pub linked_at: i64,
}

impl fmt::Display for CriterionState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Proven => "proven",
            Self::Stale => "stale",
            Self::Failed => "failed",
            Self::Attested => "only claimed",
            Self::Open => "open",
        })
    }
}

impl Criterion {
    /// Reads a stored entry. Older entries have no `admitted` or `status`: they are admitted unless
    /// their source is inferred, and they count as unmet.
    pub(super) fn of(entry: &Value) -> Option<Self> {
        // Links that are absent or cannot be read prove nothing.
        let proof_links =
            Vec::<ProofLink>::deserialize(&entry[PROOF_LINKS_KEY]).unwrap_or_default();
        let met = entry["status"] == "met";
        let state = if !proof_links.is_empty() {
            CriterionState::Stale
        } else if met {
            CriterionState::Attested
        } else {
            CriterionState::Open
        };
        Some(Self {
            id: text_of(&entry["id"])?,
            summary: text_or_empty(&entry["summary"]),
            admitted: entry["admitted"].as_bool().unwrap_or(source_of(entry) != INFERRED),
            met,
            proof_links,
            state,
        })
    }

    pub fn has_proofs(&self) -> bool {
        !self.proof_links.is_empty()
    }

    pub fn is_due(&self) -> bool {
        self.admitted && !self.met
    }

    /// Whether a completion check has to say something about it.
    pub fn needs_claim(&self) -> bool {
        self.admitted && self.state == CriterionState::Open
    }

    pub fn holds(&self) -> bool {
        matches!(self.state, CriterionState::Proven | CriterionState::Attested)
    }

    pub fn as_json(&self) -> Value {
        json!({"id": self.id, "summary": self.summary, "state": self.state, "command": self.command()})
    }

    /// What its proofs run. This is shown beside every result, since `true` passes too.
    pub fn command(&self) -> Option<String> {
        if !self.has_proofs() {
            return None;
        }
        let commands: Vec<_> = self
            .proof_links
            .iter()
            .map(|link| shortened(&printable(&link.command), COMMAND_CHARS))
            .collect();
        Some(commands.join("; "))
    }
}

pub fn source_of(entry: &Value) -> &'static str {
    let given = entry["source"].as_str().unwrap_or("").trim();
    ADMITTING_SOURCES.into_iter().find(|source| *source == given).unwrap_or(INFERRED)
}

impl State {
    pub fn criteria(&self) -> Vec<Criterion> {
        self.list("acceptance_criteria").iter().filter_map(Criterion::of).collect()
    }
}
