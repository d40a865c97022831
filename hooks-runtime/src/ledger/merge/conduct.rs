//! Corrections of the agent's conduct, counted each time they recur.

use serde_json::{Value, json};

use super::Merge;
use crate::ledger::ids;
use crate::ledger::state::{as_list, text_of};

const TEXTS: [&str; 3] = ["summary", "corrective_rule", "failure_pattern"];
const COUNT: &str = "occurrence_count";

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
                    || TEXTS.iter().any(|field| text_of(&item[field]).is_some());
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
    let lent_to_summary =
        text_of(&item["corrective_rule"]).or_else(|| text_of(&item["failure_pattern"]));
    update_text(entry, item, "summary", lent_to_summary);
    update_text(entry, item, "corrective_rule", text_of(&item["summary"]));
    update_text(entry, item, "failure_pattern", None);

    let is_inferred = will_be(entry, item, "source", "inferred");
    entry["source"] = if is_inferred { "inferred" } else { "user-explicit" }.into();
    let is_encoded = will_be(entry, item, "status", "encoded");
    entry["status"] = if is_encoded { "encoded" } else { "open" }.into();
    entry["updated_at"] = now.into();
}

fn update_text(entry: &mut Value, item: &Value, field: &str, borrowed: Option<String>) {
    let text = text_of(&item[field]).or_else(|| text_of(&entry[field])).or(borrowed);
    entry[field] = text.as_deref().unwrap_or("").into();
}

/// Whether `field` is `value` in `item`, or in the stored `entry` if `item` does not give it.
fn will_be(entry: &Value, item: &Value, field: &str, value: &str) -> bool {
    text_of(item.get(field).unwrap_or(&entry[field])).as_deref() == Some(value)
}

fn id_of(item: &Value, stored: &[Value]) -> Option<String> {
    if item.is_string() {
        return Some(ids::CONDUCT.derived(&text_of(item)?.to_lowercase(), stored));
    }
    if let Some(id) = text_of(&item["id"]) {
        return Some(ids::CONDUCT.given(&id));
    }
    let wording = ["corrective_rule", "summary", "failure_pattern"]
        .iter()
        .find_map(|field| text_of(&item[field]))?;
    Some(ids::CONDUCT.derived(&wording, stored))
}

/// How often a correction occurred. A count that is missing, invalid or below 1 is taken as 1.
pub fn occurrences(entry: &Value) -> u64 {
    let count = match &entry[COUNT] {
        Value::String(text) => text.trim().parse().ok(),
        number => number.as_u64().or_else(|| number.as_f64().map(|fraction| fraction as u64)),
    };
    count.unwrap_or(1).max(1)
}
