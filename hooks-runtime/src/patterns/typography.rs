//! Undoes what a chat, a web page or a word processor does to a pattern that is copied from it.

/// Hyphens, dashes and the minus sign, none of which a program takes for `-`.
pub const DASHES: [char; 7] =
    ['\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{2015}', '\u{2212}'];
pub const CURLY_SINGLE_QUOTES: [char; 3] = ['‘', '’', '‚'];
pub const CURLY_DOUBLE_QUOTES: [char; 5] = ['“', '”', '„', '«', '»'];
/// These take no room on the screen.
pub const INVISIBLE: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// The text without the backticks or quotes that stand around the whole of it.
pub fn unwrapped(text: &str) -> &str {
    let text = text.trim_matches(is_blank);
    let kinds: [&[char]; 5] = [&['`'], &['"'], &['\''], &CURLY_SINGLE_QUOTES, &CURLY_DOUBLE_QUOTES];
    for marks in kinds {
        let inside = text.trim_matches(marks);
        if text.starts_with(marks) && text.ends_with(marks) && !inside.contains(marks) {
            return unwrapped(inside);
        }
    }
    text
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || INVISIBLE.contains(&character)
}

/// A name, such as a branch's or a tool's, as it would have been typed.
pub fn plain_name(text: &str) -> String {
    unwrapped(text).replace(DASHES, "-").replace(INVISIBLE, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marks_around_the_whole_text_are_dropped() {
        for (text, wanted) in [
            (" `a b` ", "a b"),
            ("```a```", "a"),
            ("“`a`”", "a"),
            ("'a' 'b'", "'a' 'b'"),
            ("a `b`", "a `b`"),
        ] {
            assert_eq!(unwrapped(text), wanted);
        }
    }
}
