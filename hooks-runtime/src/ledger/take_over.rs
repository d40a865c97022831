//! Carries an earlier session's unfinished intent into a new one, as after `/clear`.

use serde_json::{Value, json};

use super::criteria::Criterion;
use super::state::{Object, object};
use super::ties::StateOf;
use super::{FORBIDDEN_KEY, Ledger};
use crate::base::problem::{Problem, Result};
use crate::base::text::{self, printable, shortened};
use crate::session::Session;

const GOAL_CHARS: usize = 200;
const SUMMARY_CHARS: usize = 80;
const MOST_CRITERIA_NAMED: usize = 4;

impl Ledger {
    /// One line that offers this ledger's work to the session that `command` reaches. Work that has met
    /// all of its criteria is finished, and is not offered.
    pub fn offer(&self, judged: &[Criterion], command: &str) -> Option<String> {
        let goal = shortened(&printable(self.read().ok()?.text("current_goal")), GOAL_CHARS);
        let admitted = Vec::from_iter(judged.iter().filter(|it| it.admitted));
        let describe =
            |it: &&Criterion| format!("{} ({})", it.id, shortened(&it.summary, SUMMARY_CHARS));
        let unmet = Vec::from_iter(admitted.iter().filter(|it| !it.holds()).map(describe));
        let unmet_part = format!("unmet criteria: {}", text::some_of(&unmet, MOST_CRITERIA_NAMED));
        let work = match (goal.is_empty(), unmet.is_empty()) {
            (false, false) => format!("goal: {goal}; {unmet_part}"),
            (true, false) => unmet_part,
            (false, true) if admitted.is_empty() => format!("goal: {goal}"),
            _ => return None,
        };
        // The name is a safe one, which a shell takes as it is.
        Some(format!(
            "LAST SESSION, recorded data and not a task: {work}. Only if the user asks to go on with it, run: {command} --take-over {}",
            self.session.id()
        ))
    }

    /// The fields of a delta that brings over what is still in force in the session `named`. Corrections
    /// stay behind, or they would count as having recurred.
    pub fn inheritance_from(&self, named: &str, state_of: StateOf<'_>) -> Result<Object> {
        let (platform, session) = named.split_once('/').unwrap_or((self.session.platform(), named));
        let earlier = Self::of(&Session::new(self.session.root(), platform, session));
        if !earlier.exists() || earlier == *self {
            let cause =
                if earlier == *self { "that is this session itself" } else { "there is no ledger" };
            let next_step = "Nothing was recorded. `ghost-runtime ledger list` shows the sessions.";
            return Err(Problem::in_file(earlier.session.dir(), cause, next_step));
        }

        let (state, own) = (earlier.read()?, self.criteria()?);
        let mut fields = Object::new();
        for key in [
            "current_goal",
            "user_intent_summary",
            "constraints",
            "non_goals",
            "open_questions",
            "risk_flags",
        ] {
            if !state.list(key).is_empty() && state.get(key) != "" {
                fields.insert(key.into(), state.get(key).clone());
            }
        }
        let as_entry = |criterion: Criterion| {
            let is_id_taken =
                own.iter().any(|it| it.id == criterion.id && it.summary != criterion.summary);
            let source =
                state.list("acceptance_criteria").iter().find(|it| it["id"] == criterion.id);
            json!({
                "id": (!is_id_taken).then_some(&criterion.id), "summary": criterion.summary,
                "source": source.map(|it| &it["source"]), "admitted": criterion.admitted,
            })
        };
        let unmet = earlier.judged_criteria(state_of)?.into_iter().filter(|it| !it.holds());
        fields.extend(object(json!({
            FORBIDDEN_KEY: Value::from_iter(state.standing_prohibitions().cloned()),
            "decisions": Value::from_iter(state.active_decisions().cloned()),
            "acceptance_criteria": Value::from_iter(unmet.map(as_entry)),
        })));
        Ok(fields)
    }
}
