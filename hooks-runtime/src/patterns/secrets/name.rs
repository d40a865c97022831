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
        let is = |listed: &str| word.eq_ignore_ascii_case(listed);
        let tail = leading(&after[..after.floor_char_boundary(LONGEST_PART)], "_-");
        let is_plural = tail.starts_with(['s', 'S']) && words(tail).next()?.len() == 1;
        if !is_plural && !is_break(word, tail) {
            return None;
        }
        let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte);
        let length = before.bytes().rev().take(LONGEST_PART).take_while(belongs).count();
        let head = &before[before.len() - length..];
        let stem = before.strip_suffix(['_', '-', '.', ' ']).unwrap_or(before);
        let is_key_of = |sorts: &[&str]| is("key") && sorts.iter().any(|it| ends_with(stem, it));
        let class = if is_key_of(CHOSEN_KEYS) {
            Class::Chosen
        } else if is_key_of(ISSUED_KEYS) || is("token") || is("credential") {
            Class::Issued
        } else if is("key") || is("auth") {
            // A lone `key` is most often that of a map or a cache.
            let is_compound = words(head).next().is_some();
            let counts = if is("key") { is_compound || word == "KEY" } else { tail.is_empty() };
            (counts && is_break(head, word)).then_some(Class::Vague)?
        } else if (is("pass") || is("pwd")) && !head.ends_with(['_', '-']) {
            if is("pwd") || is_break(head, word) { Class::Doubtful } else { Class::Vague }
        } else {
            Class::Chosen
        };
        let class = match tail {
            "" => class,
            "s" | "S" if is("credential") => class,
            _ if is_plural || class == Class::Vague => Class::Vague,
            _ => Class::Doubtful,
        };
        Some(Self { head, tail, word, class })
    }

    /// Each reading of the whole of `name`, one for each of `WORDS` in it.
    pub fn readings(name: &'a str) -> impl Iterator<Item = Self> {
        let places = name.char_indices().flat_map(|(at, _)| WORDS.iter().map(move |it| (at, it)));
        places.filter_map(|(at, listed)| {
            let (word, after) = name[at..].split_at_checked(listed.len())?;
            let reading =
                word.eq_ignore_ascii_case(listed).then(|| Self::around(&name[..at], word, after));
            reading.flatten().filter(|reading| reading.tail == after)
        })
    }

    pub fn is_password(&self) -> bool {
        self.word.starts_with(['p', 'P'])
    }

    pub fn is_in_capitals(&self) -> bool {
        !self.word.contains(|c: char| c.is_ascii_lowercase())
    }

    /// Whether the rest of the name shows that even a random value is no secret.
    pub fn is_harmless(&self) -> bool {
        let among = |list: &[&str], word: &str| list.iter().any(|it| it.eq_ignore_ascii_case(word));
        let own_head = self.head.rsplit(['.', ':']).next().unwrap_or_default();
        let is_index = words(own_head).last().is_some_and(|last| among(INDEXES, last));
        (is_index && among(&["key", "token"], self.word))
            || words(self.tail).last().is_some_and(|last| among(ABOUT, last))
            || words(own_head).chain(words(self.tail)).any(|word| among(HARMLESS, word))
    }
}

fn ends_with(text: &str, word: &str) -> bool {
    let end = text.len().checked_sub(word.len()).and_then(|start| text.get(start..));
    end.is_some_and(|end| end.eq_ignore_ascii_case(word))
}

/// Whether `left` and `right`, written together, are separate words.
fn is_break(left: &str, right: &str) -> bool {
    let (Some(last), Some(first)) = (left.bytes().last(), right.bytes().next()) else {
        return true;
    };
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
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let length = (1..=rest.len()).find(|&at| is_break(&rest[..at], &rest[at..]))?;
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}
