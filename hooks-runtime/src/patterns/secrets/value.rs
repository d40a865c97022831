//! Tells a secret from a variable, a placeholder, an identifier or an ordinary word.

use super::MARK;

/// For each letter from a to z, the letters that often follow it in the words of source code. These
/// pairs are 97% of the pairs in such words, and 40% of those in random letters.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvy", "aeilorsuy", "acehiklmorstuy", "adeilorsu", "abcdefgilmnopqrstvwxy",
    "aefilortuy", "aehilnorsu", "aeiortu", "abcdefglmnoprstvxz", "aeosuw", "eis", "adeilopstuy",
    "abeimopsu", "acdefgiklnostuvy", "abcdfgiklmnoprstuvw", "aeiloprstuy", "u",
    "acdefgiklmnoprstuvy", "acehiklopstuwy", "acdefhilmoprstuy", "abcdefgilmnprst", "aei",
    "aehinors", "ceipt", "npst", "e",
];
/// The marks that passwords have, and identifiers and paths do not.
const SYMBOLS: &[u8] = b"!@#$%^&*+?~";
/// The randomness from which a value counts as generated.
const GENERATED: i32 = 8;

/// Pieces of the values that are made up for documentation and tests, in lower case. The last is
/// the subject of the token that most articles on JWTs copy.
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    "example", "sample", "dummy", "fake", "your", "change", "placeholder", "redacted", "xxxxx",
    "...", "***", "00000000", "eyjzdwiioiixmjm0nty3odkwii",
];
/// Runs along the alphabet or the keyboard, which people type in place of a random value.
const RUNS: &[&str] = &["123456", "abcdef", "abc123", "qwerty", "deadbeef"];
/// The starts of values that look random, and are digests, are encrypted or are meant to be public.
const PUBLIC: &[&str] = &[
    "sha1-", "sha256-", "sha384-", "sha512-", "sha256:", "$2a$", "$2b$", "$2y$", "$5$", "$6$",
    "$apr1$", "$argon2", "{bcrypt}", "pbkdf2", "ENC[", "ENC(", "EJ[", "pk_", "arn:",
];
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "true", "false", "null", "nil", "none", "undefined", "yes", "no", "on", "off", "required",
    "optional", "enabled", "disabled", "always", "never", "auto", "include", "omit", "inherit",
    "string", "str", "hidden", "masked", "hashed", "encrypted", "env", "header", "prompt", "unset",
    "empty",
];

/// The ASCII letters, digits and `marks` that `text` starts with.
pub fn leading<'a>(text: &'a str, marks: &str) -> &'a str {
    let length = text
        .bytes()
        .take_while(|byte| byte.is_ascii_alphanumeric() || marks.as_bytes().contains(byte))
        .count();
    &text[..length]
}

/// Whether `value` is a literal, and not a variable, a placeholder or a setting such as `true`.
pub fn is_literal(value: &str) -> bool {
    let word = value.trim_end_matches(['.', ',', ';', ')']);
    word.contains(char::is_alphanumeric)
        && !is_variable(word)
        && !word.starts_with(['<', '{'])
        && !word.starts_with(MARK)
        && !SETTINGS.iter().any(|setting| word.eq_ignore_ascii_case(setting))
}

fn is_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else { return false };
    if name.starts_with(['{', '(']) {
        return true;
    }
    let is_name =
        leading(name, "_") == name && !name.starts_with(|first: char| first.is_ascii_digit());
    let is_upper_case = !name.contains(|character: char| character.is_ascii_lowercase());
    is_name && (is_upper_case || (name.contains('_') && !is_random(name)))
}

/// Whether `value` is unlike an ordinary word: it is at least six bytes long, and has a digit, a
/// symbol or a capital inside.
pub fn looks_made_up(value: &str) -> bool {
    let word = value.trim_end_matches(['.', ',', ';', ':', ')', '!', '?']);
    let has_digit_or_symbol = word
        .contains(|character: char| character.is_ascii_digit() || "!@#$%^&*+=".contains(character));
    let has_inner_capital = word.chars().skip(1).any(|character| character.is_ascii_uppercase())
        && word.contains(|character: char| character.is_ascii_lowercase());
    word.len() >= 6 && (has_digit_or_symbol || has_inner_capital)
}

/// Whether `value` consists of ordinary words, as `same-origin` does.
pub fn is_words(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_.".contains(&byte))
        && (value.len() < 6 || !is_random(value))
}

pub fn is_placeholder(value: &str) -> bool {
    holds_any(value, PLACEHOLDERS)
}

pub fn is_random(value: &str) -> bool {
    randomness(value) > 0
}

/// Whether `value` looks like the output of a random generator.
pub fn is_generated(value: &str) -> bool {
    let is_hex = value.len() >= 16
        && value.bytes().all(|byte| byte.is_ascii_hexdigit())
        && value.contains(char::is_numeric);
    (is_hex || randomness(value) >= GENERATED) && is_opaque(value)
}

/// Whether `value` is generated, or is what a person chooses to meet a password policy.
pub fn is_password(value: &str) -> bool {
    is_generated(value) || (meets_policy(value) && is_opaque(value))
}

fn meets_policy(value: &str) -> bool {
    let bytes = value.as_bytes();
    let has_symbol = bytes.iter().any(|byte| SYMBOLS.contains(byte));
    let ends_in_number = value.bytes().rev().take_while(u8::is_ascii_digit).count() >= 4;
    bytes.iter().any(u8::is_ascii_digit)
        && bytes.iter().any(u8::is_ascii_lowercase)
        && (has_symbol || (ends_in_number && leading(value, "") == value))
        && !holds_any(value, &["pass", "secret", "test"])
}

/// Whether `value` is long enough for a secret, and has no form that explains it in another way.
fn is_opaque(value: &str) -> bool {
    let is_contract_address = value.len() == 42 && value.starts_with("0x");
    let repeats_a_character = value.as_bytes().chunk_by(u8::eq).any(|run| run.len() >= 6);
    value.len() >= 8
        && value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\\\"'`".contains(&byte))
        && value.contains(char::is_alphabetic)
        && !(is_template(value) || is_expression(value) || is_path(value) || is_contract_address)
        && !(is_placeholder(value) || holds_any(value, RUNS) || repeats_a_character)
        && !PUBLIC.iter().any(|start| value.starts_with(start))
}

/// Whether a part of `value` is filled in later. A random password can hold the same marks, but not
/// around a name.
fn is_template(value: &str) -> bool {
    const FIELDS: [(&str, &str); 8] = [
        ("${", "}"),
        ("{{", "}}"),
        ("$(", ")"),
        ("%(", ")"),
        ("{", "}"),
        ("<", ">"),
        ("%", "%"),
        ("$", ""),
    ];
    for (open, close) in FIELDS {
        for (at, _) in value.match_indices(open) {
            let inside = value[at + open.len()..].trim_start_matches(['@', '$', '.']);
            let name = leading(inside, "_.-");
            let is_closed = !close.is_empty() && inside[name.len()..].starts_with(close);
            let is_word = name.len() >= 4 && randomness(name) <= -3;
            let is_whole = at == 0 && open.len() == 2 && inside.ends_with(close);
            if is_whole || (is_word && (is_closed || at == 0 || name.contains('_'))) {
                return true;
            }
        }
    }
    is_variable(value)
}

/// Whether `value` is a call, a subscript, a regex or a format string.
fn is_expression(value: &str) -> bool {
    let callee = leading(value, "_.:!");
    let is_call = value[callee.len()..].starts_with(['(', '[']) && randomness(callee) <= -2;
    let has_class =
        value.contains('[') && ["a-z", "A-Z", "0-9"].iter().any(|range| value.contains(range));
    let is_mostly_marks =
        5 * value.bytes().filter(u8::is_ascii_alphanumeric).count() < 2 * value.len();
    is_call || has_class || is_mostly_marks
}

fn is_path(value: &str) -> bool {
    let has_extension = value.rsplit_once('.').is_some_and(|(stem, extension)| {
        is_lower_case_word(extension) && leading(stem, "_-./") == stem
    });
    let folder = value.trim_start_matches(['/', '.', '~']).split_once('/');
    has_extension
        || value.contains("://")
        || folder.is_some_and(|(first, _)| is_lower_case_word(first) && is_words(first))
}

fn is_lower_case_word(word: &str) -> bool {
    word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn holds_any(value: &str, pieces: &[&str]) -> bool {
    let value = value.to_ascii_lowercase();
    pieces.iter().any(|piece| value.contains(piece))
}

/// The evidence that `value` is random rather than made of words. Each pair of neighbours adds
/// roughly the number of bits by which it is likelier in a random string than in an identifier.
/// Entropy would not do, because it is the same for both at these lengths.
fn randomness(value: &str) -> i32 {
    let pairs = value.as_bytes().array_windows();
    pairs.map(|&[left, right]| weight_of_pair(left, right)).fold(0, i32::saturating_add)
}

fn weight_of_pair(left: u8, right: u8) -> i32 {
    match (left, right) {
        (b'a'..=b'z', b'A'..=b'Z') => 2,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z') => {
            let followers = FOLLOWERS[usize::from(left.to_ascii_lowercase() - b'a')];
            if followers.as_bytes().contains(&right.to_ascii_lowercase()) { -1 } else { 3 }
        }
        (b'0'..=b'9', b'0'..=b'9') => 0,
        _ if left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric() => 2,
        _ if SYMBOLS.contains(&left) != SYMBOLS.contains(&right) => 2,
        (_, b'_' | b'-' | b'.') => -2,
        _ => 0,
    }
}
