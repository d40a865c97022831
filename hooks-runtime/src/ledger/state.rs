//! The content of `intent-state.json`. It is kept as untyped JSON, so that keys we do not know
//! survive a rewrite.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Ledger;
use crate::settings::guard::{Guard, Prohibition, Texts};

pub type Object = Map<String, Value>;

const SCHEMA: &str = "session-intent-ledger.v1";
const DELTA_POLICY: &str = "agent-updates-when-intent-materially-changes";
const SNAPSHOT_KEYS: [&str; 14] = [
    "schema_version",
    "current_goal",
    "user_intent_summary",
    "constraints",
    "non_goals",
    "open_questions",
    "acceptance_criteria",
    "risk_flags",
    "consumer_hints",
    "conduct_feedback",
    "model_security_decision",
    "intake_status",
    "last_semantic_delta_status",
    "semantic_delta_policy",
];

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct State(Object);

impl State {
    /// `stored`, with defaults for the keys it lacks.
    pub fn new(ledger: &Ledger, stored: Object, now: &str) -> Self {
        let mut state = Self(object(json!({
            "platform": ledger.session.platform(),
            "session_id": ledger.session.id(),
            "created_at": now,
            "updated_at": now,
            "current_goal": "",
            "user_intent_summary": "",
            "last_intake_source": "",
            "constraints": [],
            "non_goals": [],
            "open_questions": [],
            "risk_flags": [],
            "acceptance_criteria": [],
            "decisions": [],
            "conduct_feedback": [],
            "consumer_hints": {},
            "model_security_decision": null,
            "intake_status": "pending",
            "last_semantic_delta_status": "not-provided",
        })));
        state.0.extend(stored);
        state.set("schema_version", SCHEMA);
        state.set("semantic_delta_policy", DELTA_POLICY);
        state
    }

    pub fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    /// A key that is missing, or holds no string, has the empty text.
    pub fn text(&self, key: &str) -> &str {
        self.get(key).as_str().unwrap_or("")
    }

    pub fn list(&self, key: &str) -> &[Value] {
        as_list(self.get(key))
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn list_mut(&mut self, key: &str) -> &mut Vec<Value> {
        list_in(&mut self.0, key)
    }

    pub fn active_decisions(&self) -> impl Iterator<Item = &Value> {
        self.list("decisions")
            .iter()
            .filter(|decision| decision.is_object() && decision["superseded"] != true)
    }

    pub fn snapshot(&self) -> Value {
        let mut snapshot: Object =
            SNAPSHOT_KEYS.iter().map(|&key| (key.to_owned(), self.get(key).clone())).collect();
        snapshot.insert("decision_count".into(), self.active_decisions().count().into());
        snapshot.into()
    }
}

/// Views any value as a list. A value that is not a list counts as one item, and `null` as none.
pub fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

/// The list under `key`. A value there that is missing or not a list is first turned into one.
pub fn list_in<'a>(object: &'a mut Object, key: &str) -> &'a mut Vec<Value> {
    let slot = object.entry(key).or_insert(Value::Null);
    if !slot.is_array() {
        *slot = as_list(slot).into();
    }
    slot.as_array_mut().expect("it was just made a list")
}

/// The fields of an object; any other value has none.
pub fn object(value: Value) -> Object {
    match value {
        Value::Object(fields) => fields,
        _ => Object::new(),
    }
}

/// The text of a value: a string, trimmed, or a number in decimal. Blank text and other types give
/// `None`.
pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Like [`text_of`], for a field that may be left out.
pub fn text_or_empty(value: &Value) -> String {
    text_of(value).unwrap_or_default()
}

pub fn entry_with_id<'a>(entries: &'a mut [Value], id: &str) -> Option<&'a mut Object> {
    entries.iter_mut().find(|entry| entry["id"] == id)?.as_object_mut()
}

/// The prohibition that a stored entry or one in a delta stands for.
pub(super) fn prohibition_in(entry: &Value) -> Option<Prohibition> {
    let command = Texts(text_of(&entry["command"]).into_iter().collect());
    let edit = Texts(text_of(&entry["edit"]).into_iter().collect());
    Some(Prohibition {
        constraint: text_of(&entry["constraint"])?,
        guard: Guard { command, edit, ..Guard::default() },
    })
}
