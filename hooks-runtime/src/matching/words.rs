//! Whole-word search.

/// Whether `word` stands on its own in `text`, starting and ending within the first `bytes`.
/// Only letters and digits join words, so `api` is in `api_client` and not in `capital`.
pub fn occurs_within(text: &str, word: &str, bytes: usize) -> bool {
    let (Some(first), Some(last)) = (word.chars().next(), word.chars().next_back()) else {
        return false;
    };
    let joined = |edge: char, neighbour: Option<char>| joins(edge) && neighbour.is_some_and(joins);
    let searched = &text[..text.floor_char_boundary(bytes)];
    searched.contains(word)
        && searched.match_indices(word).any(|(start, _)| {
            !joined(first, text[..start].chars().next_back())
                && !joined(last, text[start + word.len()..].chars().next())
        })
}

pub fn occurs(text: &str, word: &str) -> bool {
    occurs_within(text, word, text.len())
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
            assert!(occurs(text, word), "{word} in {text}");
        }
        for (text, word) in [("capital", "api"), ("apié", "api"), ("api2", "api"), ("x", "")] {
            assert!(!occurs(text, word), "{word} in {text}");
        }
    }

    #[test]
    fn a_limit_does_not_make_a_word_end() {
        assert!(!occurs_within("an apiary", "api", 6));
        assert!(occurs_within("an api call", "api", 6));
        assert!(!occurs_within("an api call", "api", 5));
    }
}
