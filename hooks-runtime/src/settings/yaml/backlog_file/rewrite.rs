//! Puts a database's tasks and handoffs into `backlog.json`. The database has no place for keys of the
//! user's own, so they come from the file's earlier text.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde_json::json;

use super::tree::{self, EARLIER, LAST, TASKS};
use super::{BacklogFile, EMPTY, HANDOFF_KEYS, TASK_KEYS, require_room};
use crate::base::problem::Result;
use crate::settings::backlog::{Handoff, Task};

/// Turns a record into a text that is the same in both stores.
type Identity<T> = fn(&T) -> String;

/// The surest comes first. Two tasks may have one text, the database numbers a task whose id is no
/// number, and SQL may have changed a task's text.
const TASK_IDENTITIES: [Identity<Task>; 3] = [
    |task| json!([task.id, task.item, task.created]).to_string(),
    |task| json!([task.item, task.created]).to_string(),
    |task| json!([task.id, task.created]).to_string(),
];
const HANDOFF_IDENTITIES: [Identity<Handoff>; 2] = [
    |handoff| json!(handoff).to_string(),
    |handoff| json!([handoff.session_id, handoff.saved_at, handoff.topic]).to_string(),
];

pub fn rewritten(
    path: &Path,
    earlier: &str,
    tasks: &[Task],
    handoffs: &[Handoff],
) -> Result<String> {
    let earlier = if earlier.trim().is_empty() { EMPTY } else { earlier };
    let before = BacklogFile::parse(path, earlier)?;
    let parsed = tree::parse(path, earlier)?;
    let root = parsed.object_value_or_set();

    if tasks != before.tasks {
        replace_tasks(&root, &before.tasks, tasks);
    }
    if handoffs != before.handoffs {
        replace_handoffs(&root, &before.handoffs, handoffs);
    }
    require_room(path, parsed.to_string())
}

fn replace_tasks(root: &CstObject, before: &[Task], tasks: &[Task]) {
    let written = tree::task_objects(root);
    let mut objects = Vec::new();
    for (task, place) in tasks.iter().zip(places(tasks, before, &TASK_IDENTITIES)) {
        let old = place.and_then(|index| written.get(index).cloned());
        objects.push(with_own_keys(task, &TASK_KEYS, old));
    }
    tree::set(root, TASKS, CstInputValue::Array(objects));
}

fn replace_handoffs(root: &CstObject, before: &[Handoff], handoffs: &[Handoff]) {
    // New handoffs come first, so equal ones are paired from the oldest on.
    let written = oldest_first(&tree::handoff_nodes(root));
    let before = oldest_first(before);
    let handoffs = oldest_first(handoffs);

    let mut objects = Vec::new();
    for (handoff, place) in handoffs.iter().zip(places(&handoffs, &before, &HANDOFF_IDENTITIES)) {
        let old = place.and_then(|index| written.get(index)?.as_object());
        objects.push(with_own_keys(handoff, &HANDOFF_KEYS, old));
    }

    tree::set(root, LAST, objects.pop().unwrap_or(CstInputValue::Null));
    objects.reverse();
    tree::set(root, EARLIER, CstInputValue::Array(objects));
}

fn oldest_first<T: Clone>(newest_first: &[T]) -> Vec<T> {
    newest_first.iter().rev().cloned().collect()
}

/// For each of `records`, its index among the `earlier` ones. No index is given twice.
fn places<T>(records: &[T], earlier: &[T], identities: &[Identity<T>]) -> Vec<Option<usize>> {
    let mut places = vec![None; records.len()];
    let mut is_taken = vec![false; earlier.len()];
    for identity in identities {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (index, record) in earlier.iter().enumerate() {
            if !is_taken[index] {
                free.entry(identity(record)).or_default().push_back(index);
            }
        }
        for (record, place) in records.iter().zip(&mut places) {
            if place.is_none()
                && let Some(index) = free.get_mut(&identity(record)).and_then(VecDeque::pop_front)
            {
                *place = Some(index);
                is_taken[index] = true;
            }
        }
    }
    places
}

/// `record`, followed by the user's own keys from the `old` object.
fn with_own_keys(
    record: &impl serde::Serialize,
    known_keys: &[&str],
    old: Option<CstObject>,
) -> CstInputValue {
    let mut properties = tree::filled_properties(&json!(record), known_keys);
    if let Some(old) = old {
        let written = tree::properties(&old).into_iter();
        properties.extend(written.filter(|(key, _)| !known_keys.contains(&key.as_str())));
    }
    CstInputValue::Object(properties)
}
