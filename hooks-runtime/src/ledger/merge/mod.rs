//! The rules by which a delta changes the state. Nothing here touches the disk.

mod conduct;
mod criteria;
mod decisions;
mod lists;
mod prohibitions;
#[cfg(test)]
mod tests;
mod withdrawals;

use serde_json::Value;

use super::state::{Object, State};
use super::{FORBIDDEN_KEY, security};

pub use conduct::occurrences;
pub use criteria::reopen;

type Rule = fn(&mut Merge, &str, &Value);

/// Each key of a delta with the function that merges it, in the order applied. Removals come before
/// additions, so that one delta can replace an entry.
const RULES: [(&str, Rule); 18] = [
    ("current_goal", replace_text),
    ("user_intent_summary", replace_text),
    ("resolved_questions", |merge, _, names| withdrawals::apply(merge, "open_questions", names)),
    ("withdrawn_constraints", prohibitions::withdraw_with_constraints),
    ("withdrawn_non_goals", |merge, _, names| withdrawals::apply(merge, "non_goals", names)),
    ("withdrawn_criteria", |merge, _, ids| withdrawals::apply(merge, "acceptance_criteria", ids)),
    ("constraints", lists::append),
    (FORBIDDEN_KEY, prohibitions::append),
    ("non_goals", lists::append),
    ("open_questions", lists::append),
    ("risk_flags", lists::append),
    ("consumer_hints", lists::append_hints),
    ("latest_scope", replace_object),
    ("acceptance_criteria", criteria::apply),
    ("supersedes", decisions::supersede),
    ("decisions", decisions::apply),
    ("conduct_feedback", conduct::apply),
    (security::DECISION_KEY, replace_security_decision),
];

pub fn keys<'a>() -> impl Iterator<Item = &'a str> {
    RULES.iter().map(|(key, _)| *key)
}

struct Merge<'a> {
    state: &'a mut State,
    delta: &'a Object,
    now: &'a str,
    warnings: Vec<String>,
}

impl Merge<'_> {
    fn ignored(&mut self, what: &str, needs: &str) {
        let warning = format!("{what} was ignored: it must be {needs}.");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

/// Merges `delta` into `state`. Returns a warning for each part of the delta that had no effect
/// because it was malformed or matched nothing.
pub fn apply(state: &mut State, delta: &Object, now: &str) -> Vec<String> {
    let mut merge = Merge { state, delta, now, warnings: Vec::new() };
    for (key, rule) in RULES {
        if let Some(value) = delta.get(key).filter(|value| !value.is_null()) {
            rule(&mut merge, key, value);
        }
    }
    merge.warnings
}

fn replace_text(merge: &mut Merge, key: &str, value: &Value) {
    match value.as_str().map(str::trim) {
        Some("") | None => merge.ignored(key, "a text that is not blank"),
        Some(text) => merge.state.set(key, text),
    }
}

fn replace_object(merge: &mut Merge, key: &str, value: &Value) {
    if value.is_object() {
        merge.state.set(key, value.clone());
    } else {
        merge.ignored(key, "an object");
    }
}

fn replace_security_decision(merge: &mut Merge, key: &str, value: &Value) {
    match security::normalized(value, merge.now) {
        Some(decision) => merge.state.set(key, decision),
        None => merge.ignored(key, r#"an object whose "decision" is "allow" or "block""#),
    }
}
