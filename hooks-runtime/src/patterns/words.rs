//! Whole-word search, and wildcards within a word.

/// This stands in a word for text that only running a script could give, such as a variable's.
pub const UNKNOWN: char = '…';

/// Whether `word` stands on its own in `text`. Only letters and digits join words, so `api` is in
/// `api_client` and not in `capital`.
pub fn occurs(text: &str, word: &str) -> bool {
    // Most words are absent, and `contains` finds that out sooner.
    if word.is_empty() || !text.contains(word) {
        return false;
    }
    text.match_indices(word).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + word.len()..];
        !run_together(before, word) && !run_together(word, after)
    })
}

fn run_together(left: &str, right: &str) -> bool {
    left.ends_with(joins) && right.starts_with(joins)
}

/// The pairs of neighbouring bytes in a text. It rules out most words at a glance, when hundreds are
/// looked for in that text.
pub struct Sieve {
    /// A pair's first byte chooses the row, and its second the bit.
    rows: [u64; 64],
}

impl Sieve {
    pub fn of(text: &str) -> Self {
        let mut rows = [0; 64];
        for [first, second] in text.as_bytes().array_windows() {
            rows[usize::from(first % 64)] |= 1 << (second % 64);
        }
        Self { rows }
    }

    /// Only `false` is certain.
    pub fn may_hold(&self, word: &[u8]) -> bool {
        word.array_windows()
            .all(|[first, second]| self.rows[usize::from(first % 64)] & (1 << (second % 64)) != 0)
    }
}

/// The first `chars` characters, less a word that they would cut in two.
pub fn whole_words_within(text: &str, chars: usize) -> &str {
    let start = crate::base::text::head(text, chars);
    if text[start.len()..].starts_with(joins) { start.trim_end_matches(joins) } else { start }
}

/// Whether `word` is `pattern`, in which each `*` stands for any text.
pub fn matches_wildcard(pattern: &str, word: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == word };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut between) = word.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        return false;
    };
    for piece in middle.split('*') {
        let Some((_, after)) = between.split_once(piece) else { return false };
        between = after;
    }
    true
}

/// Thai and the East Asian scripts put no spaces around words, so their characters join nothing.
fn joins(character: char) -> bool {
    character.is_alphanumeric()
        && !matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{2E80}'..='\u{D7FF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stand_on_their_own() {
        for (text, word) in [
            ("src/api/x.ts", "api"),
            ("api_client", "api"),
            ("capital api", "api"),
            ("a.sql", ".sql"),
            ("配置数据库", "数据"),
        ] {
            assert!(
                occurs(text, word) && Sieve::of(text).may_hold(word.as_bytes()),
                "{word} in {text}"
            );
        }
        for (text, word) in [("capital", "api"), ("apié", "api"), ("api2", "api"), ("x", "")] {
            assert!(!occurs(text, word), "{word} in {text}");
        }
    }

    #[test]
    fn a_wildcard_stands_for_any_text() {
        for pattern in ["a/b.c", "*", "a*", "*.c", "a*b*c", "*/*.*"] {
            assert!(matches_wildcard(pattern, "a/b.c"), "{pattern}");
        }
        for pattern in ["", "a", "b*", "*b", "a*c*b", "a/b*b.c"] {
            assert!(!matches_wildcard(pattern, "a/b.c"), "{pattern}");
        }
    }

    #[test]
    fn a_limit_does_not_make_a_word_end() {
        assert_eq!(whole_words_within("an apiary", 6), "an ");
        assert_eq!(whole_words_within("an api call", 6), "an api");
        assert_eq!(whole_words_within("an api call", 5), "an ");
    }
}
