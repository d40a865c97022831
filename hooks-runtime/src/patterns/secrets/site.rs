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
    pub fn found(&self, place: Range<usize>, is_convincing: bool) -> Found {
        let offset = self.before.len() + self.cue.len();
        Found { place: offset + place.start..offset + place.end, is_convincing }
    }

    /// A find that consists of the cue and the next `length` bytes.
    pub fn found_with_cue(&self, length: usize, is_convincing: bool) -> Found {
        let start = self.before.len();
        Found { place: start..start + self.cue.len() + length, is_convincing }
    }

    /// Whether the cue starts a word, in exactly the listed case.
    pub fn is_prefix(&self) -> bool {
        self.cue == self.listed_cue
            && (ends_in_escape(self.before)
                || !self.before.ends_with(|character: char| character.is_ascii_alphanumeric()))
    }

    /// Whether `word` occurs, in any case, in the `distance` bytes before the cue.
    pub fn follows(&self, word: &str, distance: usize) -> bool {
        let near = &self.before.as_bytes()[self.before.len().saturating_sub(distance)..];
        near.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
    }
}

/// Whether the last letter or digit of `text` belongs to an escape, as in a URL or a JSON log.
fn ends_in_escape(text: &str) -> bool {
    match text.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low]
        | [.., b'\\', b'x', high, low]
        | [.., b'\\', b'u', b'0', b'0', high, low] => {
            high.is_ascii_hexdigit() && low.is_ascii_hexdigit()
        }
        // A colour, such as `[1;31m`.
        [start @ .., b'm'] => {
            let before_numbers =
                start.iter().rev().take(20).find(|byte| !byte.is_ascii_digit() && **byte != b';');
            before_numbers == Some(&b'[')
        }
        _ => false,
    }
}
