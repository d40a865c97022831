//! Reads and changes the syntax tree of `backlog.json`. The layout of what is added is `jsonc_parser`'s.

use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::base::problem::Result;
use crate::settings::document::{json_options, json_problem};

pub const TASKS: &str = "tasks";
pub const LAST: &str = "last_session";
pub const EARLIER: &str = "earlier_sessions";

pub fn parse(path: &Path, text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(text, &json_options()).map_err(|error| json_problem(path, &error))
}

pub fn value_of(object: &CstObject, key: &str) -> Option<CstNode> {
    object.get(key)?.value()
}

pub fn is_null(node: &CstNode) -> bool {
    node.as_null_keyword().is_some()
}

/// The handoffs as they are written, newest first.
pub fn handoff_nodes(root: &CstObject) -> Vec<CstNode> {
    let mut nodes = Vec::new();
    if let Some(last) = value_of(root, LAST) {
        nodes.push(last);
    }
    if root.get(EARLIER).is_some() {
        nodes.extend(list(root, EARLIER).elements());
    }
    nodes.retain(|node| !is_null(node));
    nodes
}

pub fn task_objects(root: &CstObject) -> Vec<CstObject> {
    list(root, TASKS).elements().iter().filter_map(CstNode::as_object).collect()
}

/// The list under `key`, made from a lone value if that is what is there.
pub fn list(root: &CstObject, key: &str) -> CstArray {
    if let Some(lone) = value_of(root, key).filter(is_lone_item) {
        set(root, key, CstInputValue::Array(vec![copy(&lone)]));
    }
    root.array_value_or_set(key)
}

/// Whether `value` stands for a list of one. `null` and `{}` stand for an empty one.
fn is_lone_item(value: &CstNode) -> bool {
    match value.as_object() {
        Some(object) => !object.properties().is_empty(),
        None => value.as_array().is_none() && !is_null(value),
    }
}

pub fn set(object: &CstObject, key: &str, value: CstInputValue) {
    if let Some(property) = object.get(key) {
        property.set_value(value);
    } else {
        object.append(key, value);
    }
}

/// An object from the texts of its properties. Git would put the conflict between two new tasks of several
/// lines inside one object, where keeping both sides gives one task with every key twice.
pub fn on_one_line(properties: &[String]) -> CstInputValue {
    // The text of a number is the only input that the editor writes as it is.
    CstInputValue::Number(format!("{{{}}}", properties.join(", ")))
}

/// The properties of `record` that are not null, in the order of `keys`.
pub fn filled_properties(record: &Value, keys: &[&str]) -> Vec<(String, CstInputValue)> {
    let filled = keys.iter().filter(|key| !record[key].is_null());
    filled.map(|key| ((*key).to_owned(), input(&record[key]))).collect()
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => CstInputValue::Object(
            entries.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
        Value::Null => CstInputValue::Null,
    }
}

/// Keeps the order of an object's keys and the spelling of a number, which a `Value` would not.
pub fn copy(node: &CstNode) -> CstInputValue {
    if let Some(object) = node.as_object() {
        return CstInputValue::Object(properties(&object));
    }
    if let Some(array) = node.as_array() {
        return CstInputValue::Array(array.elements().iter().map(copy).collect());
    }
    if let Some(number) = node.as_number_lit() {
        return CstInputValue::Number(number.to_string());
    }
    node.to_serde_value().map_or(CstInputValue::Null, |value| input(&value))
}

pub fn properties(object: &CstObject) -> Vec<(String, CstInputValue)> {
    let properties = object.properties().into_iter();
    properties
        .filter_map(|property| Some((property.decoded_name()?, copy(&property.value()?))))
        .collect()
}
