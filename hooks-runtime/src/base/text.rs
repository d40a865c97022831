//! Small operations on text that several modules share.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::names;

const MAX_NAME_CHARS: usize = 120;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// A digest that is only long enough to tell our own records apart.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes)[..8])
}

/// The digest under which a path from a tool call is stored, since such text must not reach the disk.
pub fn path_digest(path: &Path) -> String {
    short_digest(path.as_os_str().as_encoded_bytes())
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut digits = vec![0; 2 * bytes.len()];
    for (pair, byte) in digits.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
    }
    String::from_utf8(digits).expect("hex digits are ASCII")
}

/// Turns outside text into one path component or id, by the ledger format's rule.
pub fn safe_name(text: &str, fallback: &str) -> String {
    let mut name = String::new();
    let mut in_replaced_run = false;
    for character in text.trim().chars() {
        let allowed = character.is_ascii_alphanumeric() || "_.=-".contains(character);
        if allowed {
            name.push(character);
        } else if !in_replaced_run {
            name.push('-');
        }
        in_replaced_run = !allowed;
    }
    match head(name.trim_matches(['.', '-']), MAX_NAME_CHARS) {
        "" => fallback.to_owned(),
        name => name.to_owned(),
    }
}

/// Like [`safe_name`], except that a name which is already its result passes unchanged. A name that was cut at
/// the length limit can end in `-` or `.`, which a second pass would strip.
pub fn safe_id(name: &str, fallback: &str) -> String {
    if name.len() == MAX_NAME_CHARS && safe_name(&format!("{name}x"), fallback) == name {
        return name.to_owned();
    }
    safe_name(name, fallback)
}

/// The text as one word of a shell command. No shell can take a NUL, so that is left out.
pub fn shell_word(text: &str) -> String {
    let text = text.replace('\0', "");
    shlex::try_quote(&text).map_or_else(|_| "''".to_owned(), |word| word.into_owned())
}

/// The first `count` characters.
pub fn head(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// The last `count` characters.
pub fn tail(text: &str, count: usize) -> &str {
    let start = text.char_indices().rev().take(count).last();
    &text[start.map_or(text.len(), |(start, _)| start)..]
}

/// At most `bytes` long, ending in an ellipsis if anything was left out.
pub fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// On one line and without control characters, so that stored text cannot act on a terminal or pose
/// as anything else. The marks that override the direction of writing go too.
pub fn printable(text: &str) -> String {
    let spaced =
        text.replace(|character: char| character.is_control() || sets_direction(character), " ");
    visible(&one_line(&spaced))
}

fn sets_direction(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with its lines and tabs, and with all that a terminal would act on spelled out. The spelling
/// is JSON's, so a JSON text keeps its meaning.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_layout = matches!(character, '\n' | '\t')
            || (character == '\r' && matches!(characters.peek(), None | Some('\n')));
        if character.is_control() && !is_layout {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else if names::byte_behind(character).is_some() {
            shown.push(char::REPLACEMENT_CHARACTER);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The text as Markdown code on one line, with a fence that nothing in it can close.
pub fn code_span(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let gap = if longest_run > 0 { " " } else { "" };
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// The part of `text` before the first of `ends`, or all of it.
pub fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split_once(ends).map_or(text, |(start, _)| start)
}

/// `list` has a space between its items. Such lists keep tables short.
pub fn is_among(word: &str, list: &str) -> bool {
    let word = word.as_bytes();
    let list = list.as_bytes();
    let Some(&last) = word.last() else { return false };
    if word.contains(&b' ') {
        return false;
    }

    // Every shell call asks this of dozens of lists, so only the places of the last byte are tried.
    memchr::memchr_iter(last, list).any(|at| {
        let (through, after) = list.split_at(at + 1);
        matches!(after, [] | [b' ', ..])
            && matches!(through.strip_suffix(word), Some([] | [.., b' ']))
    })
}

/// The number of the first line in `now` that differs from `before`. It is `None` if they are the same.
pub fn first_changed_line(before: &str, now: &str) -> Option<usize> {
    let same = before.lines().zip(now.lines()).take_while(|(old, new)| old == new).count();
    let count = now.lines().count();
    (same < count.max(before.lines().count())).then(|| (same + 1).min(count.max(1)))
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], count: usize) -> String {
    let (named, rest) = items.split_at(items.len().min(count));
    let named = named.iter().map(|item| printable(item.as_ref())).collect::<Vec<_>>().join(", ");
    if rest.is_empty() { named } else { format!("{named} and {} more", rest.len()) }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `count` characters and a mark of the cut.
pub fn shortened(text: &str, count: usize) -> String {
    let start = head(text, count);
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

/// The candidate that `typo` most resembles.
pub fn nearest<'a>(typo: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typo = head(typo, MAX_NAME_CHARS).to_lowercase();
    let scored =
        candidates.into_iter().map(|candidate| (candidate, strsim::jaro_winkler(&typo, candidate)));
    let (best, _) = scored.max_by(|(_, one), (_, other)| one.total_cmp(other))?;
    Some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn safe_names_cannot_leave_their_folder() {
        assert_eq!(safe_name(" ../AC 1/ß=x_y. ", "none"), "AC-1-=x_y");
        assert_eq!(safe_name("..", "none"), "none");
        assert_eq!(safe_name("a- b", "none"), "a--b");
        assert_eq!(safe_name(&"z".repeat(200), "none").len(), 120);
    }

    #[test]
    fn only_layout_reaches_a_terminal_as_it_is() {
        assert_eq!(visible("a\tb\r\nc\u{1b}[2J\u{9b}\rd"), "a\tb\r\nc\\u001b[2J\\u009b\\u000dd");
    }

    #[test]
    fn head_and_tail_count_characters() {
        assert_eq!(head("éàü", 2), "éà");
        assert_eq!(head("é", 5), "é");
        assert_eq!(tail("éàü", 2), "àü");
        assert_eq!(tail("é", 5), "é");
        assert_eq!(tail("é", 0), "");
    }

    #[test]
    fn only_a_whole_item_is_among_a_list() {
        for word in ["rm", "rmdir", "mv"] {
            assert!(is_among(word, "rm rmdir mv"), "{word}");
        }
        for word in ["", "m", "dir", "rmd", "rm rmdir"] {
            assert!(!is_among(word, "rm rmdir mv"), "{word}");
        }
    }

    #[test]
    fn nearest_finds_the_intended_key() {
        assert_eq!(nearest("Constrants", ["non_goals", "constraints"]), Some("constraints"));
    }
}
