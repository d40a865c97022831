//! The diff of a planned change. It has no context lines, because settings files hold other
//! people's secrets.

use std::fmt::Write;

use similar::{DiffTag, TextDiff};

use super::{Action, Care, Change, Stage};

impl Change {
    /// The change as a diff, or `None` for a private file and for anything that is not a text file.
    pub fn diff(&self) -> Option<String> {
        let Action::File { before, after, care } = &self.action else { return None };
        if *care == Care::Private {
            return None;
        }
        let [old, new] =
            [before, after].map(|bytes| std::str::from_utf8(bytes.as_deref().unwrap_or_default()));
        let (old, new): (Vec<_>, Vec<_>) =
            (old.ok()?.lines().collect(), new.ok()?.lines().collect());
        let label =
            |side: &Option<_>| if side.is_some() { self.name.as_str() } else { "/dev/null" };
        let mut text = format!("--- {}\n+++ {}\n", label(before), label(after));
        for operation in TextDiff::configure().diff_slices(&old, &new).ops() {
            let (tag, from, to) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            let _ = writeln!(
                text,
                "@@ -{},{} +{},{} @@",
                from.start + 1,
                from.len(),
                to.start + 1,
                to.len()
            );
            let (removed, added) = (old[from].join("\n"), new[to].join("\n"));
            // Changes to our own config are shown as whole lines, which read better. In other files
            // only the part of a line that changed is shown, where that is possible.
            let is_shared = tag == DiffTag::Replace && self.stage != Stage::Config;
            let lines = match is_shared.then(|| splice(&removed, &added)).flatten() {
                Some(splice) => vec![splice],
                None if tag == DiffTag::Insert => vec![("+", added)],
                None if tag == DiffTag::Delete => vec![("-", removed)],
                None => vec![("-", removed), ("+", added)],
            };
            for (sign, lines) in lines {
                lines.split('\n').for_each(|line| text.extend([sign, line, "\n"]));
            }
        }
        Some(text)
    }
}

/// If one side is the other with text inserted, as when a line gains a comma or an entry, returns
/// the diff's sign and the inserted text, with `…` for what is unchanged.
fn splice(old: &str, new: &str) -> Option<(&'static str, String)> {
    let (sign, short, long) = if old.len() < new.len() { ("+", old, new) } else { ("-", new, old) };
    let (mut short, long) = (tokens(short), tokens(long));
    // A `null` is ignored, so that replacing it with our value still counts as an insertion.
    short.retain(|token| *token != "null");
    let mut shown = String::new();
    for operation in TextDiff::configure().diff_slices(&short, &long).ops() {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, ..) => shown.push('…'),
            (DiffTag::Insert, _, range) => shown.extend(long[range].iter().copied()),
            _ => return None,
        }
    }
    Some((sign, shown))
}

fn tokens(text: &str) -> Vec<&str> {
    let is_punctuation = |character| ",:[]{} \n".contains(character);
    let pieces = text.split_inclusive(is_punctuation).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.trim_end_matches(is_punctuation).len());
        [word, mark]
    });
    pieces.filter(|token| !token.is_empty()).collect()
}
