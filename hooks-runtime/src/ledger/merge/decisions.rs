//! Decisions, which are superseded rather than removed.

use serde_json::{Value, json};

use super::Merge;
use crate::base::text;
use crate::ledger::ids;
use crate::ledger::state::{Object, as_list, entry_with_id, object, text_of};

const KEY: &str = "decisions";

pub fn supersede(merge: &mut Merge, key: &str, value: &Value) {
    // The first decision of the same delta takes their place.
    let successor = match merge.delta.get(KEY) {
        Some(Value::Array(given)) => {
            given.iter().find_map(|item| id_of(item, merge.state.list(KEY)))
        }
        _ => None,
    };
    for item in as_list(value) {
        match text_of(item) {
            Some(id) => retire(merge, id, successor.as_deref()),
            None => merge.ignored(&format!("an item of {key}"), "a decision's id"),
        }
    }
}

fn retire(merge: &mut Merge, id: String, successor: Option<&str>) {
    let id = if id.is_ascii() { id } else { ids::DECISION.given(&id) };
    let stored = merge.state.list_mut(KEY);
    if let Some(entry) = entry_with_id(stored, &id) {
        entry.insert("superseded".into(), true.into());
        entry.insert("superseded_at".into(), merge.now.into());
        if let Some(successor) = successor {
            entry.insert("superseded_by".into(), successor.into());
        }
        return;
    }

    let mut warning = format!("no earlier decision has the id {id:?} to supersede.");
    let known_ids = stored.iter().filter_map(|entry| entry["id"].as_str());
    if let Some(nearest) = text::nearest(&id, known_ids) {
        warning += &format!(" Did you mean {nearest:?}?");
    }
    merge.warnings.push(warning);
}

pub fn apply(merge: &mut Merge, key: &str, value: &Value) {
    let Some(items) = value.as_array() else {
        merge.ignored(key, "a list");
        return;
    };
    for item in items {
        let Some(id) = id_of(item, merge.state.list(key)) else {
            merge.ignored("a decision", r#"a text, or an object with an "id" or a "summary""#);
            continue;
        };
        let stored = merge.state.list_mut(key);
        if entry_with_id(stored, &id).is_none() {
            stored.push(json!({"id": id, "summary": "", "created_at": merge.now}));
        }
        if let Some(entry) = entry_with_id(stored, &id) {
            update(entry, item, merge.now);
        }
    }
}

fn update(entry: &mut Object, item: &Value, now: &str) {
    for (name, value) in object(item.clone()) {
        if !matches!(name.as_str(), "id" | "summary" | "created_at") {
            entry.insert(name, value);
        }
    }
    if let Some(summary) = summary_of(item) {
        entry.insert("summary".into(), summary.into());
    }
    entry.insert("updated_at".into(), now.into());

    let is_superseded = item["superseded"] == true;
    entry.insert("superseded".into(), is_superseded.into());
    if !is_superseded {
        entry.remove("superseded_at");
        entry.remove("superseded_by");
    }
}

fn summary_of(item: &Value) -> Option<String> {
    text_of(if item.is_string() { item } else { &item["summary"] })
}

fn id_of(item: &Value, stored: &[Value]) -> Option<String> {
    match text_of(&item["id"]) {
        Some(id) => Some(ids::DECISION.given(&id)),
        None => Some(ids::DECISION.derived(&summary_of(item)?.to_lowercase(), stored)),
    }
}
