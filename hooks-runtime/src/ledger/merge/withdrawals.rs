//! Withdraws entries. A withdrawn entry moves to the state's `withdrawn` list, so nothing is lost.

use serde_json::{Value, json};

use super::Merge;
use crate::base::text;
use crate::ledger::ids;
use crate::ledger::state::{as_list, text_of};

pub fn apply(merge: &mut Merge, field: &str, names: &Value) {
    for name in as_list(names) {
        match names_of(name).first() {
            Some(name) => withdraw(merge, field, name),
            None => {
                merge.ignored(&format!("an entry to remove from {field}"), "its text or its id")
            }
        }
    }
}

fn withdraw(merge: &mut Merge, field: &str, name: &str) {
    let entries = merge.state.list_mut(field);
    if let Some(position) = position_of(entries, name) {
        let entry = entries.remove(position);
        let record = json!({"from": field, "entry": entry, "withdrawn_at": merge.now});
        merge.state.list_mut("withdrawn").push(record);
        return;
    }

    let known: Vec<String> = entries.iter().flat_map(names_of).collect();
    let advice = match text::nearest(name, known.iter().map(String::as_str)) {
        Some(nearest) => format!("Did you mean {nearest:?}?"),
        None => "The list is empty.".to_owned(),
    };
    merge.warnings.push(format!("{field} has no entry {name:?}, so nothing was removed. {advice}"));
}

/// Finds the entry that `name` means. The closest kind of match is tried first.
fn position_of(entries: &[Value], name: &str) -> Option<usize> {
    let lower = name.to_lowercase();
    let stored_id = ids::CRITERION.given(name);
    position_by_name(entries, |known| known == name)
        .or_else(|| position_by_name(entries, |known| known.to_lowercase() == lower))
        .or_else(|| entries.iter().position(|entry| entry["id"] == stored_id))
        .or_else(|| position_by_text_id(entries, &lower))
}

fn position_by_name(entries: &[Value], is_wanted: impl Fn(&String) -> bool) -> Option<usize> {
    entries.iter().position(|entry| names_of(entry).iter().any(&is_wanted))
}

/// An id that fits two entries must not lift the wrong one, so it finds neither.
fn position_by_text_id(entries: &[Value], lower_id: &str) -> Option<usize> {
    let mut found = None;
    for (position, entry) in entries.iter().enumerate() {
        if text_of(entry).is_some_and(|text| ids::of_text(&text).to_lowercase() == lower_id) {
            if found.is_some() {
                return None;
            }
            found = Some(position);
        }
    }
    found
}

fn names_of(entry: &Value) -> Vec<String> {
    [entry, &entry["id"], &entry["summary"], &entry["text"]]
        .into_iter()
        .filter_map(text_of)
        .collect()
}
