//! Lists that keep their items in the order added. An item that is already there is not added
//! again.

use std::collections::HashSet;

use serde_json::Value;

use super::Merge;
use crate::ledger::state::{as_list, list_in, object, text_of};

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Text(String),
    Id(String),
    Content(String),
}

pub fn append(merge: &mut Merge, key: &str, value: &Value) {
    if !extend(merge.state.list_mut(key), value) {
        merge.ignored(&format!("an item of {key}"), "a text or an object");
    }
}

pub fn append_hints(merge: &mut Merge, key: &str, value: &Value) {
    let Some(given) = value.as_object() else {
        merge.ignored(key, "an object of lists");
        return;
    };
    let mut hints = object(merge.state.get(key).clone());
    for (consumer, items) in given {
        if !extend(list_in(&mut hints, consumer), items) {
            merge.ignored(&format!("an item of {key}"), "a text or an object");
        }
    }
    merge.state.set(key, hints);
}

/// Appends the items that `list` lacks. Returns whether every item had a type that a list can hold.
fn extend(list: &mut Vec<Value>, items: &Value) -> bool {
    let mut seen: HashSet<Identity> = list.iter().filter_map(identity).collect();
    for item in as_list(items) {
        if identity(item).is_some_and(|identity| seen.insert(identity)) {
            list.push(text_of(item).map_or_else(|| item.clone(), Value::String));
        }
    }
    !as_list(items).iter().any(|item| item.is_array() || item.is_boolean())
}

fn identity(item: &Value) -> Option<Identity> {
    if !item.is_object() {
        return text_of(item).map(Identity::Text);
    }
    Some(match item["id"].as_str().map(str::trim) {
        Some("") | None => Identity::Content(item.to_string()),
        Some(id) => Identity::Id(id.to_owned()),
    })
}
