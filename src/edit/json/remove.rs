//! Removes values, with the commas and the space that came with them.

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
    let (range, members) = (span(container), members(container));
    let gap_after = |index: usize| {
        let end = members.get(index + 1).map_or(range.end - 1, |next| next.start);
        Gap::scan(&document.text, members[index].end..end)
    };
    let member = members[index].clone();
    let after = gap_after(index);
    let before = match index.checked_sub(1) {
        Some(previous) => gap_after(previous),
        None => Gap::scan(&document.text, range.start + 1..member.start),
    };
    if members.len() == 1 && !before.has_comment && !after.has_comment {
        let original = replaced.get(&pointer(parent)).filter(|text| is_hollow(text));
        return match (original, parent) {
            (Some(text), _) if !text.trim().is_empty() => {
                document.text.replace_range(range, text);
                Ok(())
            }
            (_, []) => {
                remove_root(document, range, original.is_some());
                Ok(())
            }
            _ => remove(document, parent, replaced),
        };
    }
    let text = &document.text;
    let stays_on_the_line =
        !text[member.end..].trim_start_matches([',', ' ', '\t']).starts_with(['\r', '\n']);
    let mut cuts = vec![match after.comma {
        // The cut runs up to the next member, which then starts where this one did.
        Some(_) if !after.has_comment && index + 1 < members.len() => {
            member.start..members[index + 1].start
        }
        _ if before.ends_in_line_comment && stays_on_the_line => member.clone(),
        _ => text[..member.start].trim_end().len()..member.end,
    }];
    let comma = after.comma.or(before.comma).filter(|comma| !cuts[0].contains(comma));
    cuts.extend(comma.map(|comma| comma..comma + 1));
    cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
    cuts.into_iter().for_each(|cut| document.splice(cut, ""));
    Ok(())
}

fn remove_root(document: &mut Document, range: Range<usize>, was_blank: bool) {
    let end = range.end + leading_newline(&document.text[range.end..]);
    let is_alone = is_hollow(&[&document.text[..range.start], &document.text[end..]].concat());
    if was_blank {
        document.splice(range.start..end, "");
    } else if is_alone {
        document.text.clear();
        document.exists = false;
    } else {
        document.splice(range, "{}");
    }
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
            rest = if let Some(after) = rest.strip_prefix(',') {
                gap.comma = Some(range.end - rest.len());
                after
            } else {
                gap.has_comment = true;
                let closer = if gap.ends_in_line_comment { "\n" } else { "*/" };
                rest.get(2..)
                    .and_then(|body| body.split_once(closer))
                    .map_or("", |(_, after)| after)
            }
            .trim_start();
        }
        gap
    }
}
