//! Ids for ledger entries. The file format allows only ASCII in an id, so a hash is appended where
//! dropping the other characters could make two ids alike.

use serde_json::Value;

use crate::base::text;

const MAX_CHARS: usize = 120;
const HASH_CHARS: usize = 8;
const TEXT_HASH_CHARS: usize = 5;
const PUNCTUATION: [char; 10] = ['.', ',', ';', ':', '!', '?', '\'', '"', '(', ')'];
const LAST_LATIN_LETTER: char = '\u{24f}';

/// A kind of entry that has ids.
pub struct Kind {
    /// The word that starts the id when the text has no character that an id can hold.
    pub noun: &'static str,
    /// The fields from which an entry's id may have been made.
    pub wordings: &'static [&'static str],
}

pub const CRITERION: Kind = Kind { noun: "criterion", wordings: &["summary"] };
pub const DECISION: Kind = Kind { noun: "decision", wordings: &["summary"] };
pub const CONDUCT: Kind =
    Kind { noun: "conduct", wordings: &["corrective_rule", "failure_pattern"] };

impl Kind {
    /// The stored form of an id that the caller chose.
    pub fn given(&self, id: &str) -> String {
        if needs_other_script(id) { self.hashed(id) } else { text::safe_id(id, self.noun) }
    }

    /// Makes an id from the wording of an entry that came without one. The same wording gives the
    /// id of the same stored entry again, and a different wording never does.
    pub fn derived(&self, wording: &str, stored: &[Value]) -> String {
        let plain = text::safe_id(wording, self.noun);
        let rivals = self.wordings_behind(&plain, stored);
        let hashed = self.hashed(wording);
        let is_ambiguous = !rivals.is_empty()
            || plain.len() == MAX_CHARS
            || needs_other_script(wording)
            || stored.iter().any(|entry| entry["id"] == hashed.as_str());
        if is_ambiguous && !rivals.contains(&essence(wording)) { hashed } else { plain }
    }

    /// The essence of each wording from which the stored entry with this `id` may have got it.
    fn wordings_behind(&self, id: &str, stored: &[Value]) -> Vec<String> {
        let Some(holder) = stored.iter().find(|entry| entry["id"] == id) else { return Vec::new() };
        self.wordings
            .iter()
            .filter_map(|field| holder[field].as_str())
            .filter(|wording| {
                text::safe_id(&wording.to_lowercase(), self.noun).eq_ignore_ascii_case(id)
            })
            .map(essence)
            .collect()
    }

    fn hashed(&self, wording: &str) -> String {
        let hash = text::sha256_hex(essence(wording));
        let stem = text::safe_id(wording, self.noun);
        let stem = text::head(&stem, MAX_CHARS - HASH_CHARS - 1).trim_end_matches(['.', '-']);
        format!("{stem}-{}", text::head(&hash, HASH_CHARS))
    }
}

/// The id of a constraint or a non-goal that is stored as bare text. It comes from the text, since a
/// position would name another entry after each withdrawal.
pub fn of_text(text: &str) -> String {
    match text.split_once('=') {
        Some((chosen, _)) if !chosen.is_empty() && text::safe_id(chosen, "") == chosen => {
            chosen.to_owned()
        }
        _ => format!("c{}", text::head(&text::sha256_hex(text), TEXT_HASH_CHARS)),
    }
}

fn needs_other_script(wording: &str) -> bool {
    !wording.contains(|character: char| character.is_ascii_alphanumeric())
        || wording.contains(|letter: char| letter > LAST_LATIN_LETTER && letter.is_alphanumeric())
}

/// The wording without case, spacing and the punctuation around its words.
fn essence(wording: &str) -> String {
    let lower = wording.to_lowercase();
    let words: Vec<_> =
        lower.split_whitespace().map(|word| word.trim_matches(PUNCTUATION)).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_cut_at_a_hyphen_is_stable() {
        let once = text::safe_id(&format!("{}-tail", "a".repeat(119)), "none");
        assert!(once.ends_with('-'));
        assert_eq!(text::safe_id(&once, "none"), once);
    }

    #[test]
    fn wordings_that_differ_only_in_dropped_characters_get_their_own_ids() {
        let stored = [json!({"id": "c-builds", "summary": "C++ builds"})];
        assert_eq!(CRITERION.derived("c++ builds!", &stored), "c-builds");
        assert!(CRITERION.derived("c# builds", &stored).starts_with("c-builds-"));
        assert_ne!(CRITERION.given("기준1"), CRITERION.given("조건1"));
    }

    #[test]
    fn an_entry_stored_under_the_bare_noun_is_found_again() {
        let stored = [json!({"id": "criterion", "summary": "테스트 통과"})];
        assert_eq!(CRITERION.derived("테스트 통과", &stored), "criterion");
        assert_ne!(CRITERION.derived("문서 갱신", &stored), "criterion");
    }
}
