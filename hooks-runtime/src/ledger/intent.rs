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

/// The lists of which the user is told when an entry is withdrawn.
const BINDING_LISTS: [&str; 2] = ["constraints", "acceptance_criteria"];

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
        Ok(binding_withdrawals(&state).map(|record| describe(&record["entry"])).collect())
    }

    pub fn intent(&self) -> Result<Intent> {
        let state = self.read()?;
        Ok(Intent {
            goal: state.text("current_goal").to_owned(),
            constraints: state.list("constraints").iter().map(describe).collect(),
            prohibitions: state.prohibitions(),
            withdrawn: still_withdrawn(&state),
        })
    }
}

/// The records of withdrawn entries, without the criteria that only the agent had proposed.
fn binding_withdrawals(state: &State) -> impl Iterator<Item = &Value> {
    state.list("withdrawn").iter().filter(|record| {
        BINDING_LISTS.iter().any(|key| record["from"] == *key)
            && record["entry"]["admitted"] != false
    })
}

fn still_withdrawn(state: &State) -> Vec<String> {
    let mut withdrawn = Vec::new();
    for key in BINDING_LISTS {
        let standing: Vec<_> = state.list(key).iter().map(describe).collect();
        for record in binding_withdrawals(state).filter(|record| record["from"] == key) {
            let text = describe(&record["entry"]);
            if !standing.contains(&text) && !withdrawn.contains(&text) {
                withdrawn.push(text);
            }
        }
    }
    withdrawn
}

/// A state file that was named by its path, and may lie anywhere.
pub struct LedgerFile {
    pub(super) state: State,
}

impl LedgerFile {
    /// A session's folder stands for the state file in it.
    pub fn read(path: &Path) -> Result<Self> {
        let path = &if path.is_dir() { path.join(STATE_FILE) } else { path.to_owned() };
        let Some(bytes) = files::read_bytes(path, limits::STATE_BYTES)? else {
            return Err(unusable(path, "there is no such file"));
        };
        let fields: Object = serde_json::from_str(&files::decode(path, bytes)?)
            .map_err(|_| unusable(path, "this is not a ledger"))?;

        let nameless = Ledger::of(&Session::new(path, UNKNOWN, UNKNOWN));
        Ok(Self { state: State::new(&nameless, fields, &clock::utc_now()) })
    }

    pub fn has_goal(&self) -> bool {
        !self.state.text("current_goal").is_empty()
    }

    /// What `insights` gives as its `intent_context`.
    pub fn context(&self) -> Value {
        let snapshot = self.state.snapshot();
        CONTEXT_KEYS.into_iter().map(|key| (key, snapshot[key].clone())).collect()
    }
}

fn unusable(path: &Path, cause: &str) -> Problem {
    Problem::in_file(path, cause, format!("It is ignored. Name a session's {STATE_FILE}."))
}
