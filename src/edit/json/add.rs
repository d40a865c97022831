//! Adds values, laid out like those around them.

use std::ops::Range;

use ghost_runtime::base::problem::Result;
use jsonc_parser::ast::Value as Node;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use super::{Replaced, find, is_hollow, members, parse, pointer, span};
use crate::edit::{CORRECT_IT, Document, Step, spell};

/// Makes sure that `path` leads through objects to a container of the same type as `empty`, and
/// creates whatever is missing.
fn open(
    document: &mut Document,
    path: &[Step],
    empty: &Value,
    replaced: &mut Replaced,
) -> Result<()> {
    let root = parse(document)?;
    let found = find(root.as_ref(), path).map(|node| {
        let fits = matches!(
            (node, empty),
            (Node::Object(_), Value::Object(_)) | (Node::Array(_), Value::Array(_))
        );
        (span(node), fits, node.as_null_keyword().is_some())
    });
    match (found, path.split_last()) {
        (Some((range, fits, is_null)), _) if fits || is_null => {
            if is_hollow(&document.text[range.clone()]) {
                replaced.insert(pointer(path), document.text[range.clone()].to_owned());
            }
            if is_null {
                document.splice(range, &empty.to_string());
            }
        }
        (Some((range, ..)), last) => {
            let subject = last.map_or("the file".to_owned(), |_| format!("`{}`", spell(path, ".")));
            let wanted = if empty.is_array() { "a list" } else { "an object" };
            let cause = format!("{subject} must be {wanted}");
            return Err(document.problem_at(range.start, cause, CORRECT_IT));
        }
        (None, Some((last, parent))) => {
            open(document, parent, &json!({}), replaced)?;
            add_member(document, parent, Some(&spell(&[*last], "")), empty)?;
        }
        (None, None) => {
            if document.exists {
                replaced.insert(pointer(path), String::new());
            }
            document.splice(0..0, "{}\n");
        }
    }
    Ok(())
}

/// Appends to the list at `path`, creating it if need be.
pub fn push(
    document: &mut Document,
    path: &[Step],
    item: &impl Serialize,
    replaced: &mut Replaced,
) -> Result<()> {
    open(document, path, &json!([]), replaced)?;
    add_member(document, path, None, item)
}

/// Adds a top-level key.
pub fn insert(
    document: &mut Document,
    key: &str,
    item: &impl Serialize,
    replaced: &mut Replaced,
) -> Result<()> {
    open(document, &[], &json!({}), replaced)?;
    add_member(document, &[], Some(key), item)
}

pub fn replace(document: &mut Document, path: &[Step], item: &impl Serialize) -> Result<()> {
    let root = parse(document)?;
    let Some(range) = find(root.as_ref(), path).map(span) else { return Ok(()) };
    let unit = indent_unit(document, root.as_ref());
    let indentation = document.indentation_at(range.start);
    let is_spread = document.text[range.clone()].contains('\n');
    let text = render(item, is_spread.then_some((indentation, &unit)));
    document.splice(range, &text);
    Ok(())
}

fn add_member(
    document: &mut Document,
    path: &[Step],
    key: Option<&str>,
    item: &impl Serialize,
) -> Result<()> {
    let root = parse(document)?;
    let Some(container) = find(root.as_ref(), path) else { return Ok(()) };
    let (range, last) = (span(container), members(container).pop());
    let text = &document.text;
    let is_one_line = |range: Range<usize>| !text[range].contains('\n');
    let inside = range.start + 1..range.end - 1;
    // The new member goes after any comment that follows the last member, since the comment belongs
    // to that member.
    let end = inside.start + text[inside.clone()].trim_end().len();
    let is_empty = end == inside.start;
    let is_inline = match path.split_last() {
        Some((_, parent)) if is_empty => {
            find(root.as_ref(), parent).map(span).is_some_and(is_one_line)
        }
        _ => !is_empty && is_one_line(range.clone()),
    };
    let unit = indent_unit(document, root.as_ref());
    let outer = document.indentation_at(range.start);
    let indentation = match &last {
        Some(last) if !is_one_line(range.start..last.start) => {
            document.indentation_at(last.start).to_owned()
        }
        _ => format!("{outer}{unit}"),
    };
    let space =
        if root.as_ref().map(span).is_some_and(|all| text[all].contains("\": ")) || !is_inline {
            " "
        } else {
            ""
        };
    let label = key.map(|key| format!("{}:{space}", json!(key))).unwrap_or_default();
    let member = label + &render(item, (!is_inline).then_some((&indentation, &unit)));
    match (is_empty, is_inline) {
        (true, true) => document.splice(inside, &member),
        (true, false) => document.splice(inside, &format!("\n{indentation}{member}\n{outer}")),
        (false, true) => document.splice(end..end, &format!("{space}{member}")),
        (false, false) => document.splice(end..end, &format!("\n{indentation}{member}")),
    }
    if let Some(last) = last {
        document.splice(last.end..last.end, ",");
    }
    Ok(())
}

fn indent_unit(document: &Document, root: Option<&Node>) -> String {
    let first = root.and_then(|root| members(root).into_iter().next());
    let found = first.map(|first| document.indentation_at(first.start));
    found.filter(|unit| !unit.is_empty()).unwrap_or("  ").to_owned()
}

/// Serialises `item` on one line, or over several if `spread` gives the current indentation and the
/// indentation of one level.
fn render(item: &impl Serialize, spread: Option<(&str, &str)>) -> String {
    let Some((indentation, unit)) = spread else {
        return serde_json::to_string(item).unwrap_or_default();
    };
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    // Our own values, written to memory, cannot fail to serialise.
    let _ = item.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter));
    String::from_utf8_lossy(&bytes).replace('\n', &format!("\n{indentation}"))
}
