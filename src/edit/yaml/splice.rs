//! The edits to a YAML file's text. Each returns `None` for a layout that it cannot handle.

use serde_yaml::{Mapping, Value};
use yaml_edit::YamlNode as Node;

use super::tree::{Member, extent, is_block, is_flow, node_at, scalars};
use crate::edit::{Document, Step, leading_newline, strip_newline};

pub fn write(document: &mut Document, path: &[Step], new: &Value) -> Option<()> {
    let Some((last, parent)) = path.split_last() else {
        return write_first_data(document, new);
    };
    let container =
        node_at(document, parent).filter(|node| node.is_mapping() || node.is_sequence());
    let Some(member) = Member::at(document, path) else {
        let Step::Key(key) = *last else { return None };
        let entry = Mapping::from_iter([(key.into(), new.clone())]).into();
        return match container {
            Some(container) => append(document, &container, &entry),
            None => write(document, parent, &entry),
        };
    };

    let is_inline = container.as_ref().is_some_and(is_flow);
    let is_nested = new.is_mapping() || new.is_sequence();
    if member.value.is_empty() && is_nested && !is_inline {
        let end = document.line_end(member.value.end);
        let lines = block_lines(new, document.column(member.start) + 2)?;
        document.splice(end..end, &lines);
        return Some(());
    }

    // JSON is YAML too, and fits on one line in any place.
    let text = match one_plain_line(new) {
        Some(plain) if !is_inline && !is_nested => plain,
        _ => serde_json::to_string(new).ok()?,
    };
    if let Some(block) = node_at(document, path).filter(is_block)
        && let Some(after_colon) = member.after_colon
    {
        return replace_block(document, &block, after_colon, &text);
    }
    let space = if member.value.is_empty() { " " } else { "" };
    document.splice(member.value, &format!("{space}{text}"));
    Some(())
}

/// Writes into a file that holds no data, though it may hold comments.
fn write_first_data(document: &mut Document, new: &Value) -> Option<()> {
    let end = document.text.len();
    let lines = block_lines(new, 0)?;
    let is_on_a_new_line = end == 0 || document.text.ends_with('\n');
    let text = if is_on_a_new_line { format!("{}\n", lines.trim_start()) } else { lines };
    document.splice(end..end, &text);
    Some(())
}

/// Puts `text`, exactly as it is, in the place of the value at `path`.
pub fn overwrite(document: &mut Document, path: &[Step], text: &str) -> Option<()> {
    let range = Member::at(document, path)?.value;
    document.text.replace_range(range, text);
    Some(())
}

pub fn push(document: &mut Document, path: &[Step], item: &Value) -> Option<()> {
    let list = Value::Sequence(vec![item.clone()]);
    match node_at(document, path) {
        Some(node @ Node::Sequence(_)) => append(document, &node, &list),
        _ => write(document, path, &list),
    }
}

/// `key` is the last step of `path`. The prefix goes inside any quotes around it.
pub fn prefix_key(document: &mut Document, path: &[Step], key: &str, prefix: &str) -> Option<()> {
    let member_start = Member::at(document, path)?.start;
    let start = member_start + document.text[member_start..].find(key)?;
    document.splice(start..start, prefix);
    Some(())
}

/// Replaces a key's block value with `text`, which goes on the key's own line. Only the comments of
/// the old block are kept.
fn replace_block(
    document: &mut Document,
    block: &Node,
    after_colon: usize,
    text: &str,
) -> Option<()> {
    let range = extent(document, block)?;
    let lines = document.line_start(range.start)..document.line_end(range.end);

    // A `#` inside a value starts no comment, so the values are taken out first.
    let mut bare = document.text[..lines.end].to_owned();
    for scalar in scalars(document, block)?.into_iter().rev() {
        bare.replace_range(scalar, "");
    }
    let indentation = document.indentation_at(range.start);
    let mut comments = String::new();
    for line in bare[lines.start..].lines() {
        if let Some(hash) = line.find('#') {
            comments += &format!("\n{indentation}{}", &line[hash..]);
        }
    }

    document.splice(strip_newline(&document.text[..lines.start]).len()..lines.end, &comments);
    document.splice(after_colon..after_colon, &format!(" {text}"));
    Some(())
}

/// Appends to `container` the single member of `addition`, which is a container of the same kind.
fn append(document: &mut Document, container: &Node, addition: &Value) -> Option<()> {
    let last = Member::all(document, container)?.pop();
    if is_flow(container) {
        let json = serde_json::to_string(addition).ok()?;
        let member = json.get(1..json.len() - 1)?;
        match last {
            Some(last) => document.splice(last.value.end..last.value.end, &format!(", {member}")),
            None => {
                let inside = extent(document, container)?.start + 1;
                document.splice(inside..inside, member);
            }
        }
    } else {
        let last = last?;
        let end = document.line_end(last.value.end);
        let lines = block_lines(addition, document.column(last.start))?;
        document.splice(end..end, &lines);
    }
    Some(())
}

/// `value` as block YAML, if that takes only one line.
fn one_plain_line(value: &Value) -> Option<String> {
    let text = serde_yaml::to_string(value).ok()?;
    let mut lines = text.lines();
    match (lines.next(), lines.next()) {
        (Some(line), None) => Some(line.trim_start().to_owned()),
        _ => None,
    }
}

/// `value` as indented lines of block YAML, with a newline before each line instead of after it.
fn block_lines(value: &Value, indentation: usize) -> Option<String> {
    let text = serde_yaml::to_string(value).ok()?;
    Some(text.lines().map(|line| format!("\n{}{line}", " ".repeat(indentation))).collect())
}

pub fn cut(document: &mut Document, container: &Node, step: Step) -> Option<()> {
    let members = Member::all(document, container)?;
    let index = Member::position(&members, step)?;
    let member = &members[index];

    let line_start = document.line_start(member.start);
    let starts_its_line = document.text[line_start..member.start].trim().is_empty();
    let range = if is_flow(container) || !starts_its_line {
        match (members[..index].last(), members.get(index + 1)) {
            (Some(previous), _) => previous.value.end..member.value.end,
            (None, Some(next)) => member.start..next.start,
            (None, None) => member.start..member.value.end,
        }
    } else {
        let end = document.line_end(member.value.end);
        match line_start {
            0 => 0..end + leading_newline(&document.text[end..]),
            _ => strip_newline(&document.text[..line_start]).len()..end,
        }
    };
    document.splice(range, "");
    Some(())
}
