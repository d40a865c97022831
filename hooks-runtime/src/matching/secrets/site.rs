//! What a rule is shown of a text, and what it answers.

use std::ops::Range;

/// How far a rule reads into a source line. The limit keeps the scan of a minified file linear.
pub const REACH: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin<'a> {
    /// Text that is about to be stored, and is redacted first.
    Note,
    /// A line of the file with this name.
    File(&'a str),
}

/// A place where a cue occurs.
pub struct Site<'a> {
    pub origin: Origin<'a>,
    pub before: &'a str,
    /// The cue as the text spells it.
    pub cue: &'a str,
    /// The cue as the table spells it.
    pub listed_cue: &'static str,
    pub after: &'a str,
}

/// What may be a secret.
pub struct Found {
    pub place: Range<usize>,
    pub is_convincing: bool,
}

impl Site<'_> {
    /// A find at `place`, which is counted from the end of the cue.
    pub fn found(&self, place: Range<usize>, is_convincing: bool) -> Option<Found> {
        let offset = self.before.len() + self.cue.len();
        Some(Found { place: offset + place.start..offset + place.end, is_convincing })
    }

    /// A find that consists of the cue and the next `length` bytes.
    pub fn found_with_cue(&self, length: usize, is_convincing: bool) -> Option<Found> {
        let start = self.before.len();
        Some(Found { place: start..start + self.cue.len() + length, is_convincing })
    }

    /// Whether the cue starts a word, in exactly the listed case.
    pub fn is_prefix(&self) -> bool {
        let follows_escape = self.before.ends_with("\\n");
        self.cue == self.listed_cue
            && (follows_escape || !self.before.ends_with(|c: char| c.is_ascii_alphanumeric()))
    }

    /// Whether `word` occurs, in any case, in the `distance` bytes before the cue.
    pub fn follows(&self, word: &str, distance: usize) -> bool {
        let near = &self.before.as_bytes()[self.before.len().saturating_sub(distance)..];
        near.windows(word.len()).any(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    }
}
