//! The edits to a YAML file's text. Each returns `None` for a layout that it cannot handle.

use serde_yaml::{Mapping, Value};
use yaml_edit::YamlNode as Node;

use super::tree::{Member, extent, is_block, is_flow, node_at, scalars};
use crate::edit::{Document, Step, leading_newline, strip_newline};

pub fn write(document: &mut Document, path: &[Step], new: &Value) -> Option<()> {
    let Some((last, parent)) = path.split_last() else {
        // The path is empty only when the file holds no data, though it may hold comments.
        let (end, lines) = (document.text.len(), block_lines(new, 0)?);
        let is_on_a_new_line = end == 0 || document.text.ends_with('\n');
        let text = if is_on_a_new_line { format!("{}\n", lines.trim_start()) } else { lines };
        document.splice(end..end, &text);
        return Some(());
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
        let lines = block_lines(new, member.start - document.line_start(member.start) + 2)?;
        document.splice(end..end, &lines);
    } else {
        let plain = block_lines(new, 0)
            .filter(|text| !is_inline && !is_nested && text.lines().count() == 2);
        let text = plain.or_else(|| serde_json::to_string(new).ok())?;
        let space = if member.value.is_empty() { " " } else { "" };
        match node_at(document, path).filter(is_block).zip(member.after_colon) {
            Some((block, colon)) => replace_block(document, &block, colon, text.trim_start())?,
            None => document.splice(member.value, &format!("{space}{}", text.trim_start())),
        }
    }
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
    let mut bare = document.text[..lines.end].to_owned();
    for scalar in scalars(document, block)?.into_iter().rev() {
        bare.replace_range(scalar, "");
    }
    let indentation = document.indentation_at(range.start);
    let comments = bare[lines.start..].lines().filter_map(|line| line.get(line.find('#')?..));
    let comments: String = comments.map(|comment| format!("\n{indentation}{comment}")).collect();
    document.splice(strip_newline(&document.text[..lines.start]).len()..lines.end, &comments);
    document.splice(after_colon..after_colon, &format!(" {text}"));
    Some(())
}

/// Appends to `container` the single member of `addition`, which is a container of the same kind.
pub fn append(document: &mut Document, container: &Node, addition: &Value) -> Option<()> {
    let last = Member::all(document, container)?.pop();
    if is_flow(container) {
        let json = serde_json::to_string(addition).ok()?;
        let member = json.get(1..json.len() - 1)?;
        let (at, comma) = match last {
            Some(last) => (last.value.end, ", "),
            None => (extent(document, container)?.start + 1, ""),
        };
        document.splice(at..at, &format!("{comma}{member}"));
    } else {
        let last = last?;
        let end = document.line_end(last.value.end);
        document.splice(
            end..end,
            &block_lines(addition, last.start - document.line_start(last.start))?,
        );
    }
    Some(())
}

/// `value` as indented lines of block YAML, with a newline before each line instead of after it.
fn block_lines(value: &Value, indentation: usize) -> Option<String> {
    let text = serde_yaml::to_string(value).ok()?;
    Some(text.lines().map(|line| format!("\n{}{line}", " ".repeat(indentation))).collect())
}

pub fn cut(document: &mut Document, container: &Node, step: Step) -> Option<()> {
    let members = Member::all(document, container)?;
    let index = Member::position(&members, step)?;
    let (member, next) = (&members[index], members.get(index + 1));
    let line_start = document.line_start(member.start);
    let range = if is_flow(container) || !document.text[line_start..member.start].trim().is_empty()
    {
        match (index.checked_sub(1), next) {
            (Some(previous), _) => members[previous].value.end..member.value.end,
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
