//! Corrections of the agent's conduct, counted each time they recur.

use serde_json::{Value, json};

use super::Merge;
use crate::ledger::ids;
use crate::ledger::state::{as_list, words};

const TEXTS: [&str; 3] = ["summary", "corrective_rule", "failure_pattern"];
const COUNT: &str = "occurrence_count";
/// The fields that have two possible values, each as its name, its other value and its default.
const CHOICES: [(&str, &str, &str); 2] =
    [("source", "inferred", "user-explicit"), ("status", "encoded", "open")];

pub fn apply(merge: &mut Merge, key: &str, value: &Value) {
    for item in as_list(value) {
        let Some(id) = id_of(item, merge.state.list(key)) else {
            merge.ignored("a correction", r#"a text, or an object with a "corrective_rule""#);
            continue;
        };
        let item = match item {
            Value::String(text) => &json!({"summary": text, "corrective_rule": text}),
            _ => item,
        };
        let stored = merge.state.list_mut(key);
        match stored.iter_mut().find(|entry| entry["id"] == id) {
            Some(entry) => {
                let recurs = item.get(COUNT).is_some()
                    || TEXTS.iter().any(|field| words(&item[field]).is_some());
                let added = if recurs { occurrences(item) } else { 0 };
                entry[COUNT] = occurrences(entry).saturating_add(added).into();
                update(entry, item, merge.now);
            }
            None => {
                let mut entry =
                    json!({"id": id, COUNT: occurrences(item), "created_at": merge.now});
                update(&mut entry, item, merge.now);
                stored.push(entry);
            }
        }
    }
}

/// Merges `item` into the stored `entry`. A text that `item` gives for a field overwrites the
/// stored one. A field that is still empty then borrows the text of a related field.
fn update(entry: &mut Value, item: &Value, now: &str) {
    let [summary, rule, pattern] = TEXTS.map(|field| words(&item[field]));
    let borrowed = [rule.or(pattern), summary, None];
    for (field, borrowed) in TEXTS.into_iter().zip(borrowed) {
        let text = words(&item[field]).or_else(|| words(&entry[field])).or(borrowed);
        entry[field] = text.unwrap_or_default().into();
    }
    for (field, special, default) in CHOICES {
        let chosen = words(item.get(field).unwrap_or(&entry[field]));
        entry[field] = if chosen.as_deref() == Some(special) { special } else { default }.into();
    }
    entry["updated_at"] = now.into();
}

fn id_of(item: &Value, stored: &[Value]) -> Option<String> {
    if item.is_string() {
        return Some(ids::CONDUCT.derived(&words(item)?.to_lowercase(), stored));
    }
    if let Some(id) = words(&item["id"]) {
        return Some(ids::CONDUCT.given(&id));
    }
    let fields = ["corrective_rule", "summary", "failure_pattern"];
    Some(ids::CONDUCT.derived(&fields.iter().find_map(|field| words(&item[field]))?, stored))
}

/// How often a correction occurred. A count that is missing, invalid or below 1 is taken as 1.
pub fn occurrences(entry: &Value) -> u64 {
    let count = match &entry[COUNT] {
        Value::String(text) => text.trim().parse().ok(),
        number => number.as_u64().or_else(|| number.as_f64().map(|fraction| fraction as u64)),
    };
    count.unwrap_or(1).max(1)
}
