//! Splices YAML, keeping comments and layout. An edit is kept only if the result parses to exactly
//! the intended data.

mod splice;
mod tree;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::settings::keys::Settings;
use serde_yaml::{Mapping, Value};
use tree::{Member, is_flow, node_at};

use super::{CORRECT_IT, Document, Step, keys, spell};

pub fn value(document: &Document) -> Result<Value> {
    // The config loader checks the text first, because `serde_yaml` alone does not limit depth or
    // aliases.
    ghost_runtime::settings::document::read_yaml(&document.path, &document.text, |_| Ok(()))?;
    serde_yaml::from_str(&document.text).map_err(|error| {
        let cause = format!("this is not valid YAML: {error}");
        let offset = error.location().map_or(0, |location| location.index());
        let offset = document.text.floor_char_boundary(offset);
        document.problem_at(offset, cause, CORRECT_IT)
    })
}

pub fn get<'v>(root: &'v Value, path: &[Step]) -> Option<&'v Value> {
    path.iter().try_fold(root, |value, step| match *step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    })
}

/// The source text of the value at `path`.
pub fn source(document: &Document, path: &[Step]) -> Option<String> {
    let member = Member::at(document, path)?;
    Some(document.text[member.value].to_owned())
}

/// Gives the key at `path` a value, adding any key that is missing on the way.
pub fn set(document: &mut Document, path: &[Step], new: &Value) -> Result<()> {
    checked(
        document,
        path,
        |slot| *slot = new.clone(),
        |document| splice::write(document, path, new),
    )
}

/// Writes dotted keys into a YAML config.
pub fn set_all(document: &mut Document, settings: &Settings) -> Result<()> {
    for (key, setting) in settings.iter() {
        let path = keys(key.split('.'));
        let new = serde_yaml::to_value(setting).map_err(|_| cannot_edit(document, &path))?;
        set(document, &path, &new)?;
    }
    Ok(())
}

/// Puts `text` in the place of an existing value.
pub fn set_source(document: &mut Document, path: &[Step], text: &str) -> Result<()> {
    // Text that is no value by itself passes the check only if it means null in its place.
    let new = serde_yaml::from_str(text).unwrap_or(Value::Null);
    checked(document, path, |slot| *slot = new, |document| splice::overwrite(document, path, text))
}

/// Appends to the list at `path`, creating it if need be.
pub fn push(document: &mut Document, path: &[Step], item: &Value) -> Result<()> {
    checked(
        document,
        path,
        |slot| push_item(slot, item),
        |document| splice::push(document, path, item),
    )
}

pub fn remove(document: &mut Document, path: &[Step]) -> Result<()> {
    let Some((last, parent)) = path.split_last() else { return Ok(()) };
    let is_inline = node_at(document, parent).is_some_and(|node| is_flow(&node));
    checked(
        document,
        parent,
        |slot| {
            // A block without members reads as null, whereas `[]` and `{}` stay what they are.
            if remove_member(slot, *last) == Some(0) && !is_inline {
                *slot = Value::Null;
            }
        },
        |document| splice::cut(document, &node_at(document, parent)?, *last),
    )
}

/// Renames the key at `path` in place, by putting `prefix` in front of it.
pub fn prefix_key(document: &mut Document, path: &[Step], prefix: &str) -> Result<()> {
    let Some((Step::Key(key), parent)) = path.split_last() else { return Ok(()) };
    checked(
        document,
        parent,
        |slot| rename_key(slot, key, format!("{prefix}{key}")),
        |document| splice::prefix_key(document, path, key, prefix),
    )
}

/// Makes one change twice, to the data at `path` and to the text, and keeps it only if the two agree.
fn checked(
    document: &mut Document,
    path: &[Step],
    change_data: impl FnOnce(&mut Value),
    change_text: impl FnOnce(&mut Document) -> Option<()>,
) -> Result<()> {
    let mut expected = value(document)?;
    change_data(slot(&mut expected, path).ok_or_else(|| cannot_edit(document, path))?);

    let mut edited = document.clone();
    change_text(&mut edited).ok_or_else(|| cannot_edit(document, path))?;

    if value(&edited) != Ok(expected) {
        return Err(cannot_edit(document, path));
    }
    *document = edited;
    Ok(())
}

fn cannot_edit(document: &Document, path: &[Step]) -> Problem {
    let cause = format!("`{}` is written in a way that cannot be edited safely", spell(path, "."));
    let next_step =
        "Write it as plain keys and lists, without anchors or tags, then run this again.";
    Problem::in_file(&document.path, cause, next_step)
}

/// The value at `path`. A key that is missing on the way is added.
fn slot<'v>(root: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    let mut value = root;
    for step in path {
        value = match *step {
            Step::Index(index) => value.get_mut(index)?,
            Step::Key(key) => {
                if value.is_null() {
                    *value = Mapping::new().into();
                }
                value.as_mapping_mut()?.entry(key.into()).or_insert(Value::Null)
            }
        };
    }
    Some(value)
}

fn push_item(list: &mut Value, item: &Value) {
    match list {
        Value::Sequence(items) => items.push(item.clone()),
        _ => *list = Value::Sequence(vec![item.clone()]),
    }
}

/// Returns how many members are left, or `None` if there was none at `step`.
fn remove_member(container: &mut Value, step: Step) -> Option<usize> {
    match (container, step) {
        (Value::Mapping(entries), Step::Key(key)) => {
            entries.shift_remove(key)?;
            Some(entries.len())
        }
        (Value::Sequence(items), Step::Index(index)) if index < items.len() => {
            items.remove(index);
            Some(items.len())
        }
        _ => None,
    }
}

fn rename_key(mapping: &mut Value, key: &str, new_key: String) {
    if let Some(entries) = mapping.as_mapping_mut() {
        let moved = entries.remove(key).unwrap_or(Value::Null);
        entries.insert(new_key.into(), moved);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{document, keys};

    #[test]
    fn a_key_is_set_in_every_layout() {
        for (before, after) in [
            ("a:\n  b: no  # why\n", "a:\n  b: true  # why\n"),
            (
                "a:\n    c: 1 # one\n\n# next\nz: 2\n",
                "a:\n    c: 1 # one\n    b: true\n\n# next\nz: 2\n",
            ),
            ("a: # none\r\nz: 2\r\n", "a: # none\r\n  b: true\r\nz: 2\r\n"),
            ("a:\n  b:\nz: 2\n", "a:\n  b: true\nz: 2\n"),
            ("z:\n- é\n- k: 1", "z:\n- é\n- k: 1\na:\n  b: true"),
            ("z: |\n  text\n# end\n", "z: |\n  text\na:\n  b: true\n# end\n"),
            ("# only\n", "# only\na:\n  b: true\n"),
            ("a:\n  b:\n  - 40\n  - 60\nz: 2\n", "a:\n  b: true\nz: 2\n"),
            (
                "a:\n  b: # key\n    k: # one\n    - '#x' # two\n    # three\n    - 2\n",
                "a:\n  b: true # key\n    # one\n    # two\n    # three\n",
            ),
            ("a: {}\n", "a: {\"b\":true}\n"),
            ("{\n  \"z\": [1]\n}\n", "{\n  \"z\": [1], \"a\":{\"b\":true}\n}\n"),
        ] {
            let mut file = document(before);
            set(&mut file, &keys(["a", "b"]), &true.into()).unwrap();
            assert_eq!(file.text, after);
        }
    }

    #[test]
    fn the_first_key_of_an_item_leaves_its_dash() {
        let mut file = document("a:\n- b: 1\n  c: 2\n");
        remove(&mut file, &[Step::Key("a"), Step::Index(0), Step::Key("b")]).unwrap();
        assert_eq!(file.text, "a:\n- c: 2\n");
    }

    #[test]
    fn an_edit_that_would_change_other_data_is_refused() {
        let text = "a: &shared\n  b: false\nz: *shared\n";
        let mut file = document(text);
        let problem = set(&mut file, &keys(["a", "b"]), &true.into()).unwrap_err();
        assert!(problem.cause.contains("`a.b`"), "{problem}");
        assert_eq!(file.text, text);
    }
}
