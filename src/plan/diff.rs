//! The diff of a planned change. It has no context lines, because settings files hold other
//! people's secrets.

use similar::{DiffTag, TextDiff};

use super::{Action, Care, Change, Stage};

const NO_FILE: &str = "/dev/null";
const PUNCTUATION: [char; 8] = [',', ':', '[', ']', '{', '}', ' ', '\n'];

impl Change {
    /// The change as a diff, or `None` for a private file and for anything that is not a text file.
    pub fn diff(&self) -> Option<String> {
        let Action::File { before, after, care } = &self.action else { return None };
        if *care == Care::Private {
            return None;
        }
        let old = lines_of(before.as_deref())?;
        let new = lines_of(after.as_deref())?;

        let old_name = if before.is_some() { &self.name } else { NO_FILE };
        let new_name = if after.is_some() { &self.name } else { NO_FILE };
        let mut text = format!("--- {old_name}\n+++ {new_name}\n");
        for operation in TextDiff::configure().diff_slices(&old, &new).ops() {
            let (tag, from, to) = operation.as_tag_tuple();
            let header = format!(
                "@@ -{},{} +{},{} @@\n",
                from.start + 1,
                from.len(),
                to.start + 1,
                to.len()
            );
            let lines = match tag {
                DiffTag::Equal => continue,
                DiffTag::Insert => signed('+', &new[to].join("\n")),
                DiffTag::Delete => signed('-', &old[from].join("\n")),
                DiffTag::Replace => self.replacement(&old[from].join("\n"), &new[to].join("\n")),
            };
            text += &header;
            text += &lines;
        }
        Some(text)
    }

    /// Changes to our own config are shown as whole lines, which read better. In other files only the
    /// part of a line that changed is shown, where that is possible.
    fn replacement(&self, removed: &str, added: &str) -> String {
        if self.stage != Stage::Config
            && let Some(difference) = only_the_difference(removed, added)
        {
            return difference;
        }
        signed('-', removed) + &signed('+', added)
    }
}

/// An absent file has no lines. `None` for a file that is not text.
fn lines_of(content: Option<&[u8]>) -> Option<Vec<&str>> {
    let Some(bytes) = content else { return Some(Vec::new()) };
    Some(str::from_utf8(bytes).ok()?.lines().collect())
}

fn signed(sign: char, lines: &str) -> String {
    lines.split('\n').map(|line| format!("{sign}{line}\n")).collect()
}

/// If one side is the other with text inserted, as when a line gains a comma or an entry, returns
/// that text as lines of a diff, with `…` for what is unchanged.
fn only_the_difference(old: &str, new: &str) -> Option<String> {
    if old.len() < new.len() {
        Some(signed('+', &insertions(old, new)?))
    } else {
        Some(signed('-', &insertions(new, old)?))
    }
}

fn insertions(short: &str, long: &str) -> Option<String> {
    let long = tokens(long);
    let mut short = tokens(short);
    // A `null` is ignored, so that replacing it with our value still counts as an insertion.
    short.retain(|token| *token != "null");

    let mut shown = String::new();
    for operation in TextDiff::configure().diff_slices(&short, &long).ops() {
        match operation.tag() {
            DiffTag::Equal => shown.push('…'),
            DiffTag::Insert => shown += &long[operation.new_range()].concat(),
            DiffTag::Delete | DiffTag::Replace => return None,
        }
    }
    Some(shown)
}

/// The marks of punctuation, and the words between them.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for piece in text.split_inclusive(PUNCTUATION) {
        let (word, mark) = piece.split_at(piece.trim_end_matches(PUNCTUATION).len());
        tokens.extend([word, mark]);
    }
    tokens.retain(|token| !token.is_empty());
    tokens
}
