//! Decisions, which are superseded rather than removed.

use serde_json::{Value, json};

use super::Merge;
use crate::base::text;
use crate::ledger::ids;
use crate::ledger::state::{Object, as_list, entry_with_id, object, words};

const KEY: &str = "decisions";

pub fn supersede(merge: &mut Merge, key: &str, value: &Value) {
    let given = merge.delta.get(KEY).and_then(Value::as_array);
    let successor = given.into_iter().flatten().find_map(|item| id_of(item, merge.state.list(KEY)));
    for item in as_list(value) {
        let Some(id) = words(item) else {
            merge.ignored(&format!("an item of {key}"), "a decision's id");
            continue;
        };
        let stored = merge.state.list_mut(KEY);
        let id = if id.is_ascii() { id } else { ids::DECISION.given(&id) };
        if let Some(entry) = entry_with_id(stored, &id) {
            entry.extend(object(json!({"superseded": true, "superseded_at": merge.now})));
            entry.extend(successor.clone().map(|id| ("superseded_by".to_owned(), id.into())));
            continue;
        }
        let advice = text::nearest(&id, stored.iter().filter_map(|entry| entry["id"].as_str()))
            .map_or(String::new(), |nearest| format!(" Did you mean {nearest:?}?"));
        merge.warnings.push(format!("no earlier decision has the id {id:?} to supersede.{advice}"));
    }
}

pub fn apply(merge: &mut Merge, key: &str, value: &Value) {
    let Some(items) = value.as_array() else { return merge.ignored(key, "a list") };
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
    let is_ours = |name: &str| ["id", "summary", "created_at"].contains(&name);
    entry.extend(object(item.clone()).into_iter().filter(|(name, _)| !is_ours(name)));
    entry.extend(summary_of(item).map(|summary| ("summary".to_owned(), summary.into())));
    let is_superseded = item["superseded"] == true;
    entry.extend(object(json!({"superseded": is_superseded, "updated_at": now})));
    if !is_superseded {
        entry.remove("superseded_at");
        entry.remove("superseded_by");
    }
}

fn summary_of(item: &Value) -> Option<String> {
    words(if item.is_string() { item } else { &item["summary"] })
}

fn id_of(item: &Value, stored: &[Value]) -> Option<String> {
    match words(&item["id"]) {
        Some(id) => Some(ids::DECISION.given(&id)),
        None => Some(ids::DECISION.derived(&summary_of(item)?.to_lowercase(), stored)),
    }
}
