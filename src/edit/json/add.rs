//! Adds values, laid out like those around them.

use std::ops::Range;

use ghost_runtime::base::problem::Result;
use jsonc_parser::ast::Value as Node;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use super::{Replaced, find, is_hollow, members, parse, pointer, span};
use crate::edit::{CORRECT_IT, Document, Step, spell};

#[derive(Clone, Copy)]
enum Container {
    Object,
    List,
}

impl Container {
    fn matches(self, node: &Node) -> bool {
        match self {
            Self::Object => node.as_object().is_some(),
            Self::List => node.as_array().is_some(),
        }
    }

    fn empty(self) -> Value {
        match self {
            Self::Object => json!({}),
            Self::List => json!([]),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Object => "an object",
            Self::List => "a list",
        }
    }
}

/// How a new value is written.
#[derive(Clone, Copy)]
enum Layout<'a> {
    OneLine,
    Spread {
        /// That of the line on which the value starts.
        indentation: &'a str,
        /// What each level adds to it.
        unit: &'a str,
    },
}

/// Appends to the list at `path`, creating it if need be.
pub fn push(
    document: &mut Document,
    path: &[Step],
    item: &impl Serialize,
    replaced: &mut Replaced,
) -> Result<()> {
    ensure_container(document, path, Container::List, replaced)?;
    add_member(document, path, None, item)
}

/// Adds a top-level key.
pub fn insert(
    document: &mut Document,
    key: &str,
    item: &impl Serialize,
    replaced: &mut Replaced,
) -> Result<()> {
    ensure_container(document, &[], Container::Object, replaced)?;
    add_member(document, &[], Some(key), item)
}

pub fn replace(document: &mut Document, path: &[Step], item: &impl Serialize) -> Result<()> {
    let root = parse(document)?;
    let Some(range) = find(root.as_ref(), path).map(span) else { return Ok(()) };

    let layout = if is_one_line(document, range.clone()) {
        Layout::OneLine
    } else {
        let unit = indent_unit(document, root.as_ref());
        Layout::Spread { indentation: document.indentation_at(range.start), unit }
    };
    let text = render(item, layout);
    document.splice(range, &text);
    Ok(())
}

/// Makes sure that `path` leads through objects to the `wanted` container, and creates whatever is
/// missing.
fn ensure_container(
    document: &mut Document,
    path: &[Step],
    wanted: Container,
    replaced: &mut Replaced,
) -> Result<()> {
    let root = parse(document)?;
    let Some(node) = find(root.as_ref(), path) else {
        return create_container(document, path, wanted, replaced);
    };
    let range = span(node);
    let is_null = node.as_null_keyword().is_some();

    if !is_null && !wanted.matches(node) {
        let subject =
            if path.is_empty() { "the file".to_owned() } else { format!("`{}`", spell(path, ".")) };
        let cause = format!("{subject} must be {}", wanted.noun());
        return Err(document.problem_at(range.start, cause, CORRECT_IT));
    }

    let written = &document.text[range.clone()];
    if is_hollow(written) {
        replaced.insert(pointer(path), written.to_owned());
    }
    if is_null {
        document.splice(range, &wanted.empty().to_string());
    }
    Ok(())
}

fn create_container(
    document: &mut Document,
    path: &[Step],
    wanted: Container,
    replaced: &mut Replaced,
) -> Result<()> {
    let Some((last, parent)) = path.split_last() else {
        if document.exists {
            replaced.insert(pointer(path), String::new());
        }
        document.splice(0..0, "{}\n");
        return Ok(());
    };
    ensure_container(document, parent, Container::Object, replaced)?;
    add_member(document, parent, Some(&last.to_string()), &wanted.empty())
}

fn add_member(
    document: &mut Document,
    path: &[Step],
    key: Option<&str>,
    item: &impl Serialize,
) -> Result<()> {
    let root = parse(document)?;
    let root = root.as_ref();
    let Some(container) = find(root, path) else { return Ok(()) };
    let range = span(container);
    let last = members(container).pop();
    let inside = range.start + 1..range.end - 1;
    // The new member goes after any comment that follows the last member, since the comment belongs
    // to that member.
    let end = inside.start + document.text[inside.clone()].trim_end().len();
    let is_empty = end == inside.start;

    // An empty container shows no layout of its own, so it follows its parent's.
    let model = if is_empty {
        path.split_last().and_then(|(_, parent)| find(root, parent))
    } else {
        Some(container)
    };
    if model.is_some_and(|model| is_one_line(document, span(model))) {
        let is_spaced = root.is_some_and(|root| document.text[span(root)].contains("\": "));
        let space = if is_spaced { " " } else { "" };
        let member = label(key, space) + &render(item, Layout::OneLine);
        if is_empty {
            document.splice(inside, &member);
        } else {
            document.splice(end..end, &format!("{space}{member}"));
        }
    } else {
        let unit = indent_unit(document, root);
        let outer = document.indentation_at(range.start);
        let indentation = match &last {
            Some(last) if !is_one_line(document, range.start..last.start) => {
                document.indentation_at(last.start).to_owned()
            }
            _ => format!("{outer}{unit}"),
        };
        let layout = Layout::Spread { indentation: &indentation, unit };
        let member = label(key, " ") + &render(item, layout);
        if is_empty {
            document.splice(inside, &format!("\n{indentation}{member}\n{outer}"));
        } else {
            document.splice(end..end, &format!("\n{indentation}{member}"));
        }
    }

    if let Some(last) = last {
        document.splice(last.end..last.end, ",");
    }
    Ok(())
}

fn is_one_line(document: &Document, range: Range<usize>) -> bool {
    !document.text[range].contains('\n')
}

/// The indentation of the first top-level member, or else two spaces.
fn indent_unit<'a>(document: &'a Document, root: Option<&Node>) -> &'a str {
    let first = root.and_then(|root| members(root).into_iter().next());
    let found = first.map(|first| document.indentation_at(first.start));
    found.filter(|unit| !unit.is_empty()).unwrap_or("  ")
}

/// What stands before a member's value. An item of a list has no key, and so no label.
fn label(key: Option<&str>, space: &str) -> String {
    match key {
        Some(key) => format!("{}:{space}", json!(key)),
        None => String::new(),
    }
}

fn render(item: &impl Serialize, layout: Layout) -> String {
    const INFALLIBLE: &str = "our own values can always be written to memory as JSON";
    let Layout::Spread { indentation, unit } = layout else {
        return serde_json::to_string(item).expect(INFALLIBLE);
    };
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, formatter);
    item.serialize(&mut serializer).expect(INFALLIBLE);
    String::from_utf8_lossy(&bytes).replace('\n', &format!("\n{indentation}"))
}
