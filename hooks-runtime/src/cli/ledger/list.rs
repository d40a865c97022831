//! `ghost-runtime ledger list`.

use std::fmt;

use serde::Serialize;

use super::choice::SessionChoice;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::{printable, shortened};
use crate::ledger::Ledger;

const GOAL_CHARS: usize = 60;

#[derive(Serialize)]
pub struct Listing {
    root: String,
    sessions: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    platform: String,
    session_id: String,
    updated_at: String,
    current_goal: String,
    unmet_criteria: usize,
}

pub fn sessions(choice: &SessionChoice, environment: &Environment) -> Listing {
    let (root, ledgers) = choice.matching(environment);
    let mut sessions = Vec::new();
    for ledger in &ledgers {
        match row(ledger) {
            Ok(row) => sessions.push(row),
            Err(problem) => output::warnings(&[problem]),
        }
    }
    sessions.sort_by(|a, b| b.updated_at.cmp(&a.updated_at));
    Listing { root: root.display().to_string(), sessions }
}

fn row(ledger: &Ledger) -> Result<Row> {
    let overview = ledger.overview(&[])?;
    Ok(Row {
        current_goal: overview.snapshot["current_goal"].as_str().unwrap_or_default().to_owned(),
        platform: overview.platform,
        session_id: overview.session_id,
        updated_at: overview.updated_at.unwrap_or_default(),
        unmet_criteria: ledger.unmet_criteria()?.len(),
    })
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
