//! What a name, such as `DB_PASSWORD` or `nextPageToken`, says about its value.

use super::value::leading;

/// A name can announce a secret only if it holds one of these.
#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "password", "passwd", "passphrase", "pass", "pwd", "secret", "token", "credential", "key",
    "auth",
];
const LONGEST_PART: usize = 48;

/// The words before `key` that make it a secret for certain.
const CHOSEN_KEYS: &[&str] = &["secret", "signing", "encryption", "master"];
const ISSUED_KEYS: &[&str] = &["api", "access", "private", "account"];
/// Words that show a value to be harmless, wherever they are in its name.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "public", "publishable", "hashed", "encrypted", "guid", "example", "fake", "dummy", "mock",
    "sample", "invalid",
];
/// The words directly before `key` or `token` that make it public, or an index.
#[rustfmt::skip]
const INDEXES: &[&str] = &[
    "pub", "site", "page", "continuation", "next", "cache", "idempotency", "partition", "row",
    "sort", "object", "gpg", "socket", "host", "unique",
];
/// Last words that show the value to be a fact about a secret, and not the secret.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "id", "ids", "uid", "uuid", "name", "ref", "arn", "url", "uri", "path", "file", "dir", "hash",
    "digest", "checksum", "sha", "md", "fingerprint", "address", "version", "type", "chars",
    "alphabet", "pattern", "regex", "re", "format", "prefix", "label",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A secret that a person may choose, so that even an ordinary word can be one.
    Chosen,
    /// A secret that a machine issues.
    Issued,
    /// A name such as `token_limit` or `PWD`, which is often an ordinary setting.
    Doubtful,
    /// A name such as `STRIPE_KEY` or `auth`, which counts only with a long generated value.
    Vague,
}

impl Class {
    /// The class that `word` has by itself and by the text `before` it.
    fn of_word(before: &str, word: &str, tail: &str) -> Option<Self> {
        let head = head_in(before);
        let is_key = word.eq_ignore_ascii_case("key");
        let is_pass = word.eq_ignore_ascii_case("pass");
        let has_separator = head.ends_with(['_', '-']);

        if is_key && ends_in_one_of(before, CHOSEN_KEYS) {
            Some(Self::Chosen)
        } else if (is_key && ends_in_one_of(before, ISSUED_KEYS))
            || is_listed(word, &["token", "credential"])
        {
            Some(Self::Issued)
        } else if is_key {
            // A lone `key` is most often that of a map or a cache.
            let is_compound = words(head).next().is_some();
            ((is_compound || word == "KEY") && is_break(head, word)).then_some(Self::Vague)
        } else if word.eq_ignore_ascii_case("auth") {
            (tail.is_empty() && is_break(head, word)).then_some(Self::Vague)
        } else if is_pass && !has_separator && !is_break(head, word) {
            Some(Self::Vague)
        } else if (is_pass || word.eq_ignore_ascii_case("pwd")) && !has_separator {
            Some(Self::Doubtful)
        } else {
            Some(Self::Chosen)
        }
    }
}

pub struct Name<'a> {
    /// The parts before and after the word from `WORDS`.
    pub head: &'a str,
    pub tail: &'a str,
    word: &'a str,
    pub class: Class,
}

impl<'a> Name<'a> {
    /// The name around `word`, which is one of `WORDS`, if it can announce a secret.
    pub fn around(before: &'a str, word: &'a str, after: &'a str) -> Option<Self> {
        let tail = leading(&after[..after.floor_char_boundary(LONGEST_PART)], "_-");
        let is_plural = tail.starts_with(['s', 'S']) && words(tail).next()?.len() == 1;
        if !is_plural && !is_break(word, tail) {
            return None;
        }

        // More words after it make the name less certain.
        let class = match Class::of_word(before, word, tail)? {
            class if tail.is_empty() => class,
            class if matches!(tail, "s" | "S") && word.eq_ignore_ascii_case("credential") => class,
            Class::Vague => Class::Vague,
            _ if is_plural => Class::Vague,
            _ => Class::Doubtful,
        };
        Some(Self { head: head_in(before), tail, word, class })
    }

    /// Each reading of the whole of `name`, one for each of `WORDS` in it.
    pub fn readings(name: &'a str) -> impl Iterator<Item = Self> {
        name.char_indices().flat_map(move |(at, _)| {
            WORDS.iter().filter_map(move |listed| Self::whole_with_word_at(name, at, listed))
        })
    }

    fn whole_with_word_at(name: &'a str, at: usize, listed: &str) -> Option<Self> {
        let (word, after) = name[at..].split_at_checked(listed.len())?;
        if !word.eq_ignore_ascii_case(listed) {
            return None;
        }
        Self::around(&name[..at], word, after).filter(|reading| reading.tail == after)
    }

    pub fn is_password(&self) -> bool {
        self.word.starts_with(['p', 'P'])
    }

    pub fn is_in_capitals(&self) -> bool {
        !self.word.contains(|character: char| character.is_ascii_lowercase())
    }

    /// Whether the rest of the name shows that even a random value is no secret.
    pub fn is_harmless(&self) -> bool {
        let own_head = self.head.rsplit(['.', ':']).next().unwrap_or(self.head);
        let is_index = words(own_head).last().is_some_and(|last| is_listed(last, INDEXES));
        (is_index && is_listed(self.word, &["key", "token"]))
            || words(self.tail).last().is_some_and(|last| is_listed(last, ABOUT))
            || words(own_head).chain(words(self.tail)).any(|word| is_listed(word, HARMLESS))
    }
}

fn is_listed(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The end of `before` that belongs to the name.
fn head_in(before: &str) -> &str {
    let backwards = before.bytes().rev().take(LONGEST_PART);
    let length =
        backwards.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte)).count();
    &before[before.len() - length..]
}

/// Whether `text` ends in a word of the `list`, with or without a separator after it.
fn ends_in_one_of(text: &str, list: &[&str]) -> bool {
    let stem = text.strip_suffix(['_', '-', '.', ' ']).unwrap_or(text);
    list.iter().any(|word| ends_with(stem, word))
}

fn ends_with(text: &str, word: &str) -> bool {
    let end = text.len().checked_sub(word.len()).and_then(|start| text.get(start..));
    end.is_some_and(|end| end.eq_ignore_ascii_case(word))
}

/// Whether `left` and `right`, written together, are separate words.
fn is_break(left: &str, right: &str) -> bool {
    let Some(last) = left.bytes().last() else { return true };
    let Some(first) = right.bytes().next() else { return true };
    let starts_word =
        last.is_ascii_lowercase() || right.as_bytes().get(1).is_some_and(u8::is_ascii_lowercase);
    !last.is_ascii_alphabetic()
        || !first.is_ascii_alphabetic()
        || (first.is_ascii_uppercase() && starts_word)
}

/// The words of a name in snake, kebab or camel case.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|character: char| !character.is_ascii_alphabetic());
        let length = (1..=rest.len()).find(|&at| is_break(&rest[..at], &rest[at..]))?;
        let word = &rest[..length];
        rest = &rest[length..];
        Some(word)
    })
}
