//! Removes values, with the commas and the space that came with them.

use std::cmp::Reverse;
use std::ops::Range;

use ghost_runtime::base::problem::Result;

use super::{Replaced, child, find, is_hollow, members, parse, pointer, span};
use crate::edit::{Document, Step, leading_newline};

/// Removes the value at `path`. A container that this leaves empty is removed too, or restored to
/// the text that `replaced` has for it. A container that holds a comment stays.
pub fn remove(document: &mut Document, path: &[Step], replaced: &Replaced) -> Result<()> {
    let root = parse(document)?;
    let Some((last, parent)) = path.split_last() else { return Ok(()) };
    let Some(container) = find(root.as_ref(), parent) else { return Ok(()) };
    let Some((index, _)) = child(container, *last) else { return Ok(()) };
    let range = span(container);
    let members = members(container);

    let member = members[index].clone();
    let previous = members[..index].last();
    let next = members.get(index + 1);
    let gap_start = previous.map_or(range.start + 1, |previous| previous.end);
    let gap_end = next.map_or(range.end - 1, |next| next.start);
    let before = Gap::scan(&document.text, gap_start..member.start);
    let after = Gap::scan(&document.text, member.end..gap_end);

    if members.len() == 1 && !before.has_comment && !after.has_comment {
        return remove_emptied(document, parent, range, replaced);
    }

    let text = &document.text;
    let ends_its_line =
        text[member.end..].trim_start_matches([',', ' ', '\t']).starts_with(['\r', '\n']);
    let member_cut = if next.is_some() && after.comma.is_some() && !after.has_comment {
        // The cut runs up to the next member, which then starts where this one did.
        member.start..gap_end
    } else if before.ends_in_line_comment && !ends_its_line {
        // Without the line break, the rest of this line would become part of the comment.
        member
    } else {
        text[..member.start].trim_end().len()..member.end
    };

    let mut cuts = vec![member_cut.clone()];
    if let Some(comma) = after.comma.or(before.comma)
        && !member_cut.contains(&comma)
    {
        cuts.push(comma..comma + 1);
    }
    // The later cut goes first, so that the range of the other stays valid.
    cuts.sort_by_key(|cut| Reverse(cut.start));
    for cut in cuts {
        document.splice(cut, "");
    }
    Ok(())
}

/// Removes or restores the container at `path` and `range`, which is losing its only member.
fn remove_emptied(
    document: &mut Document,
    path: &[Step],
    range: Range<usize>,
    replaced: &Replaced,
) -> Result<()> {
    // Anyone can edit the record, so no data is taken from it.
    let original = replaced.get(&pointer(path)).filter(|text| is_hollow(text));
    if let Some(text) = original
        && !text.trim().is_empty()
    {
        document.text.replace_range(range, text);
        return Ok(());
    }
    if !path.is_empty() {
        return remove(document, path, replaced);
    }

    let end = range.end + leading_newline(&document.text[range.end..]);
    let surroundings = [&document.text[..range.start], &document.text[end..]].concat();
    let file_was_blank = original.is_some();
    if file_was_blank {
        document.splice(range.start..end, "");
    } else if is_hollow(&surroundings) {
        document.text.clear();
        document.exists = false;
    } else {
        document.splice(range, "{}");
    }
    Ok(())
}

/// What lies between two members: white space, comments and at most one comma.
#[derive(Default)]
struct Gap {
    comma: Option<usize>,
    has_comment: bool,
    ends_in_line_comment: bool,
}

impl Gap {
    fn scan(text: &str, range: Range<usize>) -> Self {
        let mut gap = Self::default();
        let mut rest = text[range.clone()].trim_start();
        while !rest.is_empty() {
            gap.ends_in_line_comment = rest.starts_with("//");
            if let Some(after) = rest.strip_prefix(',') {
                gap.comma = Some(range.end - rest.len());
                rest = after.trim_start();
            } else {
                gap.has_comment = true;
                rest = after_comment(rest).trim_start();
            }
        }
        gap
    }
}

/// What follows the comment with which `text` starts.
fn after_comment(text: &str) -> &str {
    let closer = if text.starts_with("//") { "\n" } else { "*/" };
    match text.get(2..).and_then(|body| body.split_once(closer)) {
        Some((_, after)) => after,
        None => "",
    }
}
