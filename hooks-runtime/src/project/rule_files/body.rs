//! The part of a rule file that is the team's own words.

use std::ops::Range;
use std::path::Path;

use super::front_matter::FrontMatter;
use super::generators;
use super::scope::FOLDER_FILES;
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
    let Some(block) = our_block(text) else { return text[start..].to_owned() };
    let before = &text[start.min(block.start)..block.start];
    let after = &text[start.max(block.end)..];
    format!("{before}{after}")
}

/// Each of its marks counts only at the start of a line.
pub(super) fn our_block(text: &str) -> Option<Range<usize>> {
    let begin = text.find(BLOCK_BEGIN)?;
    if begin > 0 && !text[..begin].ends_with('\n') {
        return None;
    }
    let mut ends = text[begin..].match_indices(BLOCK_END).map(|(at, _)| begin + at);
    let end = ends.find(|at| text[..*at].ends_with('\n'))?;
    Some(begin..end + BLOCK_END.len())
}

/// The text by which two rules are compared. Front matter, our block, a generator's comments, a title that is
/// only the file's name, line endings and empty lines make no difference.
pub fn of(text: &str) -> String {
    let (_, text) = FrontMatter::split(text);
    let text = without_our_block(text);
    let mut lines = generators::lines_without_comments(&text);
    lines.retain(|line| !line.is_empty());
    let title = lines.first().and_then(|line| line.strip_prefix("# "));
    if lines.len() > 1 && title.is_some_and(|title| FOLDER_FILES.contains(&title)) {
        lines.remove(0);
    }
    lines.join("\n")
}

/// A merge conflict in the file. Markers inside a code block may be an example, unless git is merging it.
pub fn conflict_in(path: &Path) -> Option<Problem> {
    let text = text_at(path);
    let anywhere = conflict::refuse_all_markers(path, &text).err()?;
    match conflict::refuse_markers(path, &text) {
        Err(outside_code) => Some(outside_code),
        Ok(()) if index::is_unmerged(path) => Some(anywhere),
        Ok(()) => None,
    }
}

pub fn is_only_our_block(text: &str) -> bool {
    text.contains(BLOCK_BEGIN) && of(text).is_empty()
}

/// The file's text, for a look at what it holds. One that cannot be read holds nothing, and the problem
/// is reported where the rule itself is loaded.
pub fn text_at(path: &Path) -> String {
    match files::read_text(path) {
        Ok(Some(text)) => text,
        Ok(None) | Err(_) => String::new(),
    }
}
