//! Splices YAML, keeping comments and layout. An edit is kept only if the result parses to exactly
//! the intended data.

mod splice;
mod tree;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::settings::keys::Settings;
use serde_yaml::{Mapping, Value};
use splice::{append, cut, write};
use tree::{Member, is_flow, node_at};
use yaml_edit::YamlNode as Node;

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
    checked(document, path, |slot| *slot = new.clone(), |document| write(document, path, new))
}

/// Puts `text` in the place of an existing value.
pub fn set_source(document: &mut Document, path: &[Step], text: &str) -> Result<()> {
    let new: Value = serde_yaml::from_str(text).unwrap_or_default();
    checked(
        document,
        path,
        |slot| *slot = new,
        |document| {
            let range = Member::at(document, path)?.value;
            document.text.replace_range(range, text);
            Some(())
        },
    )
}

/// Appends to the list at `path`, creating it if need be.
pub fn push(document: &mut Document, path: &[Step], item: &Value) -> Result<()> {
    let expect = |slot: &mut Value| match slot {
        Value::Sequence(items) => items.push(item.clone()),
        _ => *slot = Value::Sequence(vec![item.clone()]),
    };
    let list = Value::Sequence(vec![item.clone()]);
    checked(document, path, expect, |document| match node_at(document, path) {
        Some(node @ Node::Sequence(_)) => append(document, &node, &list),
        _ => write(document, path, &list),
    })
}

pub fn remove(document: &mut Document, path: &[Step]) -> Result<()> {
    let Some((last, parent)) = path.split_last() else { return Ok(()) };
    let is_inline = node_at(document, parent).is_some_and(|node| is_flow(&node));
    let expect = |slot: &mut Value| {
        let left = match (&mut *slot, *last) {
            (Value::Mapping(entries), Step::Key(key)) => {
                entries.shift_remove(key).map(|_| entries.len())
            }
            (Value::Sequence(items), Step::Index(index)) if index < items.len() => {
                items.remove(index);
                Some(items.len())
            }
            _ => None,
        };
        if left == Some(0) && !is_inline {
            *slot = Value::Null;
        }
    };
    checked(document, parent, expect, |document| cut(document, &node_at(document, parent)?, *last))
}

/// Renames the key at `path` in place, by putting `prefix` in front of it.
pub fn prefix_key(document: &mut Document, path: &[Step], prefix: &str) -> Result<()> {
    let Some((Step::Key(key), parent)) = path.split_last() else { return Ok(()) };
    let expect = |slot: &mut Value| {
        if let Some(entries) = slot.as_mapping_mut() {
            let moved = entries.remove(key).unwrap_or_default();
            entries.insert([prefix, key].concat().into(), moved);
        }
    };
    checked(document, parent, expect, |document| {
        let start = Member::at(document, path)?.start;
        let start = start + document.text[start..].find(key)?;
        document.splice(start..start, prefix);
        Some(())
    })
}

fn checked(
    document: &mut Document,
    path: &[Step],
    expect: impl FnOnce(&mut Value),
    edit: impl FnOnce(&mut Document) -> Option<()>,
) -> Result<()> {
    let mut expected = value(document)?;
    let mut edited = document.clone();
    let is_done = slot(&mut expected, path).map(expect).and_then(|()| edit(&mut edited)).is_some();
    if !is_done || value(&edited).ok() != Some(expected) {
        let cause =
            format!("`{}` is written in a way that cannot be edited safely", spell(path, "."));
        let next_step =
            "Write it as plain keys and lists, without anchors or tags, then run this again.";
        return Err(Problem::in_file(&document.path, cause, next_step));
    }
    *document = edited;
    Ok(())
}

fn slot<'v>(root: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |value, step| match *step {
        Step::Index(index) => value.get_mut(index),
        Step::Key(key) => {
            if value.is_null() {
                *value = Mapping::new().into();
            }
            Some(value.as_mapping_mut()?.entry(key.into()).or_insert(Value::Null))
        }
    })
}

/// Writes dotted keys into a YAML config.
pub fn set_all(document: &mut Document, settings: &Settings) -> Result<()> {
    settings.iter().try_for_each(|(key, value)| {
        set(document, &keys(key.split('.')), &serde_yaml::to_value(value).unwrap_or_default())
    })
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
