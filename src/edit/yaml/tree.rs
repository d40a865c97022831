//! Finds where each key and value is in the text of a YAML file.

use std::ops::Range;

use yaml_edit::{YamlFile, YamlNode as Node};

use crate::edit::{Document, Step};

pub fn node_at(document: &Document, path: &[Step]) -> Option<Node> {
    let root = YamlFile::parse(&document.text).tree().document()?.as_mapping()?;
    path.iter().try_fold(Node::Mapping(root), |node, step| match *step {
        Step::Key(key) => node.get(key),
        Step::Index(index) => node.get_item(index),
    })
}

pub fn is_flow(node: &Node) -> bool {
    node.as_mapping().is_some_and(|mapping| mapping.is_flow_style())
        || node.as_sequence().is_some_and(|sequence| sequence.is_flow_style())
}

pub fn is_block(node: &Node) -> bool {
    (node.is_mapping() || node.is_sequence()) && !is_flow(node)
}

/// A key with its value, or an item of a list.
pub struct Member {
    key: Option<String>,
    /// The offset of the key, or of the item in a list. In a block list, it is that of the dash.
    pub start: usize,
    pub after_colon: Option<usize>,
    /// The value's range, without the comments and white space around it. For a key with no value,
    /// it is the empty range after the colon.
    pub value: Range<usize>,
}

impl Member {
    pub fn all(document: &Document, container: &Node) -> Option<Vec<Self>> {
        let mut members = Vec::new();
        match container {
            Node::Mapping(mapping) => {
                for entry in mapping.entries() {
                    members.push(Self::of_entry(document, &entry.key_node()?, entry.value_node())?);
                }
            }
            Node::Sequence(sequence) => {
                for item in sequence.values() {
                    members.push(Self::of_item(document, container, &item)?);
                }
            }
            _ => return None,
        }
        Some(members)
    }

    fn of_entry(document: &Document, key: &Node, value: Option<Node>) -> Option<Self> {
        let key_range = extent(document, key)?;
        let after_colon = key_range.end + document.text[key_range.end..].find(':')? + 1;
        let value = value.and_then(|value| extent(document, &value));
        Some(Self {
            key: key.as_scalar().map(|key| key.as_string()),
            start: key_range.start,
            after_colon: Some(after_colon),
            value: value.filter(|value| !value.is_empty()).unwrap_or(after_colon..after_colon),
        })
    }

    fn of_item(document: &Document, list: &Node, item: &Node) -> Option<Self> {
        let value = extent(document, item)?;
        let start =
            if is_flow(list) { value.start } else { document.text[..value.start].rfind('-')? };
        Some(Self { key: None, start, after_colon: None, value })
    }

    pub fn position(members: &[Self], step: Step) -> Option<usize> {
        match step {
            Step::Key(key) => members.iter().position(|member| member.key.as_deref() == Some(key)),
            Step::Index(index) => (index < members.len()).then_some(index),
        }
    }

    pub fn at(document: &Document, path: &[Step]) -> Option<Self> {
        let (last, parent) = path.split_last()?;
        let mut members = Self::all(document, &node_at(document, parent)?)?;
        Some(members.swap_remove(Self::position(&members, *last)?))
    }
}

/// Where `node` is written, without the white space after it.
pub fn extent(document: &Document, node: &Node) -> Option<Range<usize>> {
    if is_block(node) {
        let members = Member::all(document, node)?;
        return Some(members.first()?.start..members.last()?.value.end);
    }
    let range = node.byte_range();
    let start = range.start as usize;
    Some(start..start + document.text.get(start..range.end as usize)?.trim_end().len())
}

/// Where the values at or below `node` are written, in order.
pub fn scalars(document: &Document, node: &Node) -> Option<Vec<Range<usize>>> {
    let inner: Vec<Node> = match node {
        Node::Mapping(mapping) => {
            mapping.entries().filter_map(|entry| entry.value_node()).collect()
        }
        Node::Sequence(sequence) => sequence.values().collect(),
        _ => return Some(vec![extent(document, node)?]),
    };
    let mut found = Vec::new();
    for node in &inner {
        found.extend(scalars(document, node)?);
    }
    Some(found)
}
