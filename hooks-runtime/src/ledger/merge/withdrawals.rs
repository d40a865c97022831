//! Withdraws entries. A withdrawn entry moves to the state's `withdrawn` list, so nothing is lost.

use serde_json::{Value, json};

use super::Merge;
use crate::base::text;
use crate::ledger::ids;
use crate::ledger::state::{as_list, words};

pub fn apply(merge: &mut Merge, field: &str, names: &Value) {
    for name in as_list(names) {
        match names_of(name).first() {
            Some(name) => withdraw(merge, field, name),
            None => {
                merge.ignored(&format!("an entry to take out of {field}"), "its text or its id")
            }
        }
    }
}

fn withdraw(merge: &mut Merge, field: &str, name: &str) {
    let entries = merge.state.list_mut(field);
    let (lower, id) = (name.to_lowercase(), ids::CRITERION.given(name));
    let named = |is_name: &dyn Fn(&String) -> bool| {
        entries.iter().position(|entry| names_of(entry).iter().any(is_name))
    };
    let position = named(&|known| known == name)
        .or_else(|| named(&|known| known.to_lowercase() == lower))
        .or_else(|| entries.iter().position(|entry| entry["id"] == id.as_str()))
        .or_else(|| {
            // An id that fits two entries must not lift the wrong one.
            let has_id = |entry: &Value| {
                words(entry).is_some_and(|it| ids::of_text(&it).to_lowercase() == lower)
            };
            entries.iter().position(has_id).filter(|first| !entries[first + 1..].iter().any(has_id))
        });
    if let Some(position) = position {
        let record =
            json!({"from": field, "entry": entries.remove(position), "withdrawn_at": merge.now});
        return merge.state.list_mut("withdrawn").push(record);
    }
    let known: Vec<String> = entries.iter().flat_map(names_of).collect();
    let advice = text::nearest(name, known.iter().map(String::as_str))
        .map_or("The list is empty.".to_owned(), |nearest| format!("Did you mean {nearest:?}?"));
    merge.warnings.push(format!("{field} has no entry {name:?}, so none was taken out. {advice}"));
}

fn names_of(entry: &Value) -> Vec<String> {
    [entry, &entry["id"], &entry["summary"], &entry["text"]].into_iter().filter_map(words).collect()
}
