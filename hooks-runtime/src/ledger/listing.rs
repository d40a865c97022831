//! A table of sessions, with one row for each ledger.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::Ledger;
use crate::base::problem::{Problem, Result};
use crate::base::text::{printable, shortened};

const GOAL_CHARS: usize = 60;

#[derive(Serialize)]
pub struct Listing {
    root: String,
    /// The newest comes first.
    sessions: Vec<Row>,
    /// Why each ledger that could not be read was left out.
    #[serde(skip)]
    pub skipped: Vec<Problem>,
}

#[derive(Serialize)]
struct Row {
    platform: String,
    session_id: String,
    updated_at: String,
    current_goal: String,
    unmet_criteria: usize,
}

impl Listing {
    pub fn of(root: &Path, ledgers: &[Ledger]) -> Self {
        let mut sessions = Vec::new();
        let mut skipped = Vec::new();
        for ledger in ledgers {
            match Row::of(ledger) {
                Ok(row) => sessions.push(row),
                Err(problem) => skipped.push(problem),
            }
        }
        sessions.sort_by(|one, other| other.updated_at.cmp(&one.updated_at));
        Self { root: root.display().to_string(), sessions, skipped }
    }
}

impl Row {
    fn of(ledger: &Ledger) -> Result<Self> {
        let state = ledger.read()?;
        Ok(Self {
            platform: ledger.session.platform().to_owned(),
            session_id: ledger.session.id().to_owned(),
            updated_at: state.text("updated_at").to_owned(),
            current_goal: state.text("current_goal").to_owned(),
            unmet_criteria: ledger.unmet_criteria()?.len(),
        })
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(longest) = self.sessions.iter().map(|row| row.session_id.len()).max() else {
            return write!(formatter, "No ledgers in {}.", self.root);
        };
        let width = longest.max("SESSION".len());
        write!(formatter, "{:20}  PLATFORM  {:width$}  UNMET  GOAL", "UPDATED", "SESSION")?;
        for Row { platform, session_id, updated_at, current_goal, unmet_criteria } in &self.sessions
        {
            let goal = shortened(&printable(current_goal), GOAL_CHARS);
            let line = format!(
                "{updated_at:20}  {platform:8}  {session_id:width$}  {unmet_criteria:>5}  {goal}"
            );
            write!(formatter, "\n{}", line.trim_end())?;
        }
        Ok(())
    }
}
