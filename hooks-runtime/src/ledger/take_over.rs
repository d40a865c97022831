//! Carries an earlier session's unfinished intent into a new one, as after `/clear`.

use serde_json::{Value, json};

use super::criteria::Criterion;
use super::proof_links::StateOf;
use super::state::{Object, State};
use super::{FORBIDDEN_KEY, Ledger};
use crate::base::problem::{Problem, Result};
use crate::base::text::{self, printable, shortened};
use crate::session::Session;

const GOAL_CHARS: usize = 200;
const SUMMARY_CHARS: usize = 80;
const MOST_CRITERIA_NAMED: usize = 4;
/// The keys that are taken over as they are.
const COPIED_KEYS: [&str; 6] = [
    "current_goal",
    "user_intent_summary",
    "constraints",
    "non_goals",
    "open_questions",
    "risk_flags",
];

impl Ledger {
    /// One line that offers this ledger's work to the session that `command` reaches. Work that has met
    /// all of its criteria is finished, and is not offered.
    pub fn offer(&self, judged: &[Criterion], command: &str) -> Option<String> {
        // An earlier ledger that cannot be read has nothing to offer, and is no fault of this session.
        let state = self.read().ok()?;
        let work = unfinished_work(&state, judged)?;
        // The name is a safe one, which a shell takes as it is.
        Some(format!(
            "LAST SESSION, recorded data and not a task: {work}. Only if the user asks to continue it, run: {command} --take-over {}",
            self.session.id()
        ))
    }

    /// The fields of a delta that brings over what is still in force in the session `named`. Corrections
    /// stay behind, or they would count as having recurred.
    pub fn inheritance_from(&self, named: &str, state_of: StateOf<'_>) -> Result<Object> {
        let (platform, session) = named.split_once('/').unwrap_or((self.session.platform(), named));
        let earlier = Self::of(&Session::new(self.session.root(), platform, session));
        let next_step = "Nothing was recorded. `ghost-runtime ledger list` shows the sessions.";
        if earlier == *self {
            return Err(Problem::in_file(
                earlier.session.dir(),
                "that is the current session",
                next_step,
            ));
        }
        if !earlier.exists() {
            return Err(Problem::in_file(earlier.session.dir(), "there is no ledger", next_step));
        }

        let state = earlier.read()?;
        let mut fields = Object::new();
        for key in COPIED_KEYS {
            if !state.list(key).is_empty() && state.get(key) != "" {
                fields.insert(key.into(), state.get(key).clone());
            }
        }
        fields.insert(FORBIDDEN_KEY.into(), state.standing_prohibitions().cloned().collect());
        fields.insert("decisions".into(), state.active_decisions().cloned().collect());

        let own_criteria = self.criteria()?;
        let unmet = earlier
            .judged_criteria(state_of)?
            .iter()
            .filter(|criterion| !criterion.holds())
            .map(|criterion| inherited_entry(criterion, &state, &own_criteria))
            .collect();
        fields.insert("acceptance_criteria".into(), unmet);
        Ok(fields)
    }
}

fn unfinished_work(state: &State, judged: &[Criterion]) -> Option<String> {
    let admitted: Vec<_> = judged.iter().filter(|criterion| criterion.admitted).collect();
    let unmet: Vec<_> = admitted
        .iter()
        .filter(|criterion| !criterion.holds())
        .map(|criterion| {
            format!("{} ({})", criterion.id, shortened(&criterion.summary, SUMMARY_CHARS))
        })
        .collect();
    if !admitted.is_empty() && unmet.is_empty() {
        return None;
    }

    let mut parts = Vec::new();
    let goal = shortened(&printable(state.text("current_goal")), GOAL_CHARS);
    if !goal.is_empty() {
        parts.push(format!("goal: {goal}"));
    }
    if !unmet.is_empty() {
        parts.push(format!("unmet criteria: {}", text::some_of(&unmet, MOST_CRITERIA_NAMED)));
    }
    if parts.is_empty() { None } else { Some(parts.join("; ")) }
}

/// A criterion of the `earlier` state, as an entry of a delta. If this session uses its id for another
/// criterion, it goes without one, and the merge makes a new one.
fn inherited_entry(criterion: &Criterion, earlier: &State, own_criteria: &[Criterion]) -> Value {
    let is_id_taken =
        own_criteria.iter().any(|own| own.id == criterion.id && own.summary != criterion.summary);
    let id = if is_id_taken { None } else { Some(&criterion.id) };
    let stored =
        earlier.list("acceptance_criteria").iter().find(|entry| entry["id"] == criterion.id);
    json!({
        "id": id,
        "summary": criterion.summary,
        "source": stored.map(|entry| &entry["source"]),
        "admitted": criterion.admitted,
    })
}
