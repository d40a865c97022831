//! Programs that write one text into the rule file of each tool add comments, which differ from file to file.

use super::fences::{Fences, Line};

/// Any other comment may hold a rule. To keep one only repeats a text, and to drop one could lose that rule.
const SIGNS: [&str; 13] = [
    "generat",
    "source:",
    "do not edit",
    "don't edit",
    "do not modify",
    "overwritten",
    "managed by",
    "synced",
    "in sync",
    "copied from",
    "copy of",
    "mirror",
    "built from",
];
const MOST_LINES: usize = 200;

/// The lines of the text without trailing space, less the comments of that kind that have their lines to themselves.
pub fn lines_without_comments(text: &str) -> Vec<&str> {
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let mut kept = Vec::new();
    let mut fences = Fences::default();
    let mut rest = lines.as_slice();
    while let Some(first) = rest.first() {
        let length =
            if fences.classify(first) == Line::Prose { comment_length(rest) } else { None };
        let (taken, after) = rest.split_at(length.unwrap_or(1));
        if length.is_none() || !is_a_programs(&taken.join("\n")) {
            kept.extend(taken);
        }
        rest = after;
    }
    kept
}

/// The number of lines of the comment with which `lines` begin, if they do.
fn comment_length(lines: &[&str]) -> Option<usize> {
    let first = lines.first()?.trim_start();
    if first.starts_with("[//]: #") || first.starts_with("[comment]: ") {
        return Some(1);
    }
    if !first.starts_with("<!--") {
        return None;
    }
    // A comment that is never closed must not cost a search of the whole file.
    let mut inside = lines.iter().take(MOST_LINES).enumerate();
    let (last, after) = inside.find_map(|(at, line)| Some((at, line.split_once("-->")?.1)))?;
    after.is_empty().then_some(last + 1)
}

fn is_a_programs(comment: &str) -> bool {
    let words = comment.trim().trim_start_matches("<!--").trim_end_matches("-->").to_lowercase();
    let is_marker = words.split_whitespace().count() == 1 && words.is_ascii();
    is_marker || SIGNS.iter().any(|sign| words.contains(sign))
}
