//! The parts of a ledger that `report` and `insights` show.

use std::path::Path;

use serde_json::Value;

use super::Ledger;
use super::recap::describe;
use super::state::{Object, State};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, files, limits};
use crate::project::sessions::STATE_FILE;
use crate::session::{Session, UNKNOWN};
use crate::settings::guard::Prohibition;

const CONTEXT_KEYS: [&str; 10] = [
    "schema_version",
    "current_goal",
    "user_intent_summary",
    "constraints",
    "non_goals",
    "open_questions",
    "decision_count",
    "risk_flags",
    "consumer_hints",
    "conduct_feedback",
];

#[derive(Debug, Default)]
pub struct Intent {
    pub goal: String,
    pub constraints: Vec<String>,
    pub prohibitions: Vec<Prohibition>,
    /// The constraints and the admitted criteria that were taken out and not recorded again. It is the agent
    /// that takes them out, so only the user can tell whether that was right.
    pub withdrawn: Vec<String>,
}

impl Ledger {
    /// Each constraint and admitted criterion that was ever taken out, oldest first.
    pub fn withdrawals(&self) -> Result<Vec<String>> {
        let state = self.read()?;
        let is_users = |record: &&Value| {
            (record["from"] == "constraints" || record["from"] == "acceptance_criteria")
                && record["entry"]["admitted"] != false
        };
        Ok(state
            .list("withdrawn")
            .iter()
            .filter(is_users)
            .map(|record| describe(&record["entry"]))
            .collect())
    }

    pub fn intent(&self) -> Result<Intent> {
        let state = self.read()?;
        let texts = |key| Vec::from_iter(state.list(key).iter().map(describe));
        let mut withdrawn = Vec::new();
        for key in ["constraints", "acceptance_criteria"] {
            let entries = state
                .list("withdrawn")
                .iter()
                .filter(|it| it["from"] == key)
                .map(|it| &it["entry"]);
            for text in entries.filter(|entry| entry["admitted"] != false).map(describe) {
                if !texts(key).contains(&text) && !withdrawn.contains(&text) {
                    withdrawn.push(text);
                }
            }
        }
        let (goal, prohibitions) = (state.text("current_goal").to_owned(), state.prohibitions());
        Ok(Intent { goal, constraints: texts("constraints"), prohibitions, withdrawn })
    }
}

/// A state file that was named by its path, and may lie anywhere.
pub struct LedgerFile(pub(super) State);

impl LedgerFile {
    /// A session's folder stands for the state file in it.
    pub fn read(path: &Path) -> Result<Self> {
        let path = &if path.is_dir() { path.join(STATE_FILE) } else { path.to_owned() };
        let unusable = |cause| {
            Problem::in_file(path, cause, format!("It is ignored. Name a session's {STATE_FILE}."))
        };
        let bytes = files::read_bytes(path, limits::STATE_BYTES)?
            .ok_or_else(|| unusable("there is no such file"))?;
        let fields: Object = serde_json::from_str(&files::decode(path, bytes)?)
            .map_err(|_| unusable("this is not a ledger"))?;
        Ok(Self(State::new(
            &Ledger::of(&Session::new(path, UNKNOWN, UNKNOWN)),
            fields,
            &clock::utc_now(),
        )))
    }

    pub fn has_goal(&self) -> bool {
        !self.0.text("current_goal").is_empty()
    }

    /// What `insights` gives as its `intent_context`.
    pub fn context(&self) -> Value {
        let snapshot = self.0.snapshot();
        CONTEXT_KEYS.into_iter().map(|key| (key, snapshot[key].clone())).collect()
    }
}
