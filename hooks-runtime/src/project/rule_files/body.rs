//! The part of a rule file that is the team's own words.

use std::path::Path;

use super::front_matter::FrontMatter;
use crate::base::git::index;
use crate::base::problem::Problem;
use crate::base::{conflict, files};

/// The lines around the block that `init` adds to an agent's instructions.
pub const BLOCK_BEGIN: &str = "<!-- ghost-setup:begin -->";
pub const BLOCK_END: &str = "<!-- ghost-setup:end -->";

/// Every agent has our block from its own file, so it is no part of a rule.
pub fn without_our_block(text: &str) -> String {
    from_byte(text, 0)
}

/// What the team wrote from `start` on, which must be the start of a line.
pub fn from_byte(text: &str, start: usize) -> String {
    let block = || {
        let begin = text.find(BLOCK_BEGIN).filter(|at| *at == 0 || text[..*at].ends_with('\n'))?;
        let mut ends = text[begin..].match_indices(BLOCK_END).map(|(at, _)| begin + at);
        Some((begin, ends.find(|at| text[..*at].ends_with('\n'))? + BLOCK_END.len()))
    };
    let (begin, end) = block().unwrap_or_default();
    [&text[start.min(begin)..begin], &text[start.max(end)..]].concat()
}

/// The text by which two rules are compared. Front matter, our block, line endings and empty lines
/// make no difference.
pub fn of(text: &str) -> String {
    let text = without_our_block(FrontMatter::split(text).1);
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    Vec::from_iter(lines).join("\n")
}

/// A merge conflict in the file. Markers inside a code block may be an example, unless git is merging it.
pub fn conflict_in(path: &Path) -> Option<Problem> {
    let text = text_at(path);
    let any = conflict::refuse_all_markers(path, &text).err()?;
    conflict::refuse_markers(path, &text).err().or_else(|| index::is_unmerged(path).then_some(any))
}

pub fn is_only_our_block(text: &str) -> bool {
    text.contains(BLOCK_BEGIN) && of(text).is_empty()
}

/// The file's text, which is empty if it cannot be read.
pub fn text_at(path: &Path) -> String {
    files::read_text(path).ok().flatten().unwrap_or_default()
}
