//! One pattern with `*`, `?`, `**` and `[…]`, as `globset` reads it. Every glob ends up here.

use std::cell::{Cell, OnceCell};
use std::str::Chars;

use globset::{Glob, GlobBuilder, GlobSet};
use regex_lite::Regex;

/// `globset`'s matcher is fast, but building it would take a good part of a hook's time. So a pattern
/// tries this many names with `regex_lite`, which is the other way round.
const FEW_NAMES: u32 = 100;
/// No name holds this character, so as a member of a class it adds nothing.
const NO_MEMBER: char = '\0';

const BAD_CLASS: &str = "invalid range pattern";
const BAD_ESCAPE: &str = "a backslash escapes only a wildcard or a mark";
const TOO_MANY_STARS: &str = "wildcards are either regular `*` or recursive `**`";
const STARS_WITHIN_NAME: &str = "recursive wildcards must form a single path component";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// This applies to ASCII letters only.
    pub ignores_case: bool,
    /// A wildcard also matches a `/`, as in `find -path`.
    pub crosses_folders: bool,
}

/// It matches a name as a whole, and takes braces for part of the name. Nothing is compiled until a
/// name has all of the pattern's fixed texts.
#[derive(Debug, Clone)]
pub struct Pattern {
    glob: Glob,
    ignores_case: bool,
    fixed_texts: Vec<String>,
    /// It has a `?` or a class, each of which stands for exactly one character.
    counts_characters: bool,
    names_tried: Cell<u32>,
    by_bytes: OnceCell<Option<GlobSet>>,
    by_characters: OnceCell<Option<Regex>>,
}

impl Pattern {
    /// The error says what is wrong with `text`.
    pub fn new(text: &str, options: Options) -> Result<Self, &'static str> {
        let glob = GlobBuilder::new(&for_globset(text)?)
            .case_insensitive(options.ignores_case)
            .literal_separator(!options.crosses_folders)
            .backslash_escape(true)
            .build()
            .map_err(|_| BAD_CLASS)?;
        Ok(Self {
            glob,
            ignores_case: options.ignores_case,
            fixed_texts: fixed_texts(text),
            counts_characters: text.contains(['?', '[']),
            names_tried: Cell::new(0),
            by_bytes: OnceCell::new(),
            by_characters: OnceCell::new(),
        })
    }

    pub fn matches(&self, name: &str) -> bool {
        if !self.may_match_within(name) {
            return false;
        }
        let tried = self.names_tried.get();
        self.names_tried.set(tried.saturating_add(1));

        // To `globset`, a `?` or a class is one byte, and so never matches a letter such as `é`.
        let needs_characters = self.counts_characters && !name.is_ascii();
        if (tried < FEW_NAMES || needs_characters)
            && let Some(regex) = self.by_characters.get_or_init(|| character_regex(&self.glob))
        {
            return regex.is_match(name);
        }
        // A glob that is too big to compile would need a longer name than any file has.
        let matcher = self.by_bytes.get_or_init(|| GlobSet::new([&self.glob]).ok());
        matcher.as_ref().is_some_and(|matcher| matcher.is_match(name))
    }

    /// If this is false, neither `path` nor any part of it matches.
    pub fn may_match_within(&self, path: &str) -> bool {
        self.fixed_texts.iter().all(|text| {
            if self.ignores_case {
                let mut windows = path.as_bytes().windows(text.len());
                windows.any(|window| window.eq_ignore_ascii_case(text.as_bytes()))
            } else {
                path.contains(text.as_str())
            }
        })
    }
}

/// Texts that every match holds. Whatever lies among classes and escapes is passed over.
fn fixed_texts(pattern: &str) -> Vec<String> {
    let (start, rest) = pattern.split_once(['[', '\\']).unwrap_or((pattern, ""));
    let end = rest.rsplit_once([']', '\\']).map_or(rest, |(_, end)| end);
    let texts = start.split(['*', '?', '/']).chain(end.split(['*', '?', '/']));
    texts.filter(|text| !text.is_empty()).map(str::to_owned).collect()
}

/// `globset`'s regex for `glob`, made to match characters in the place of bytes.
fn character_regex(glob: &Glob) -> Option<Regex> {
    let mut regex = glob.regex().replacen("(?-u)", "(?s)", 1);
    for character in glob.glob().matches(|character: char| !character.is_ascii()) {
        let bytes: String = character.bytes().map(|byte| format!("\\x{byte:02x}")).collect();
        regex = regex.replace(&bytes, character);
    }
    Regex::new(&regex).ok()
}

/// Escapes the braces, and settles the few forms that `globset` would refuse or misread.
fn for_globset(pattern: &str) -> Result<String, &'static str> {
    let mut spelled = String::with_capacity(pattern.len());
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' => spelled.extend(['\\', escaped(&mut rest)?]),
            '{' | '}' => spelled.extend(['\\', character]),
            '[' => spelled.push_str(&class(&mut rest)?),
            '*' if rest.as_str().starts_with("**") => {
                let after = rest.as_str().trim_start_matches('*');
                let stars = 1 + rest.as_str().len() - after.len();
                let begins_name = spelled.is_empty() || spelled.ends_with('/');
                let ends_name = after.is_empty() || after.starts_with('/');
                if stars > 4 {
                    return Err(TOO_MANY_STARS);
                }
                if !begins_name || !ends_name {
                    return Err(STARS_WITHIN_NAME);
                }
                spelled.push_str("**");
                rest = after.chars();
            }
            _ => spelled.push(character),
        }
    }
    Ok(spelled)
}

/// Reads the character that follows a backslash.
fn escaped(rest: &mut Chars<'_>) -> Result<char, &'static str> {
    rest.next().filter(|character| !character.is_alphanumeric()).ok_or(BAD_ESCAPE)
}

/// Reads a class from after its `[`. A range that runs backwards is empty and no mistake, since a
/// folder such as `[post-id]` has one.
fn class(rest: &mut Chars<'_>) -> Result<String, &'static str> {
    let mut spelled = String::from("[");
    if rest.as_str().starts_with(['!', '^']) {
        spelled.extend(rest.next());
    }

    let mut members = Vec::new();
    loop {
        match rest.next().ok_or(BAD_CLASS)? {
            ']' if !members.is_empty() => break,
            // A backslash before the last `]` of all is a member, as in `[\]`.
            '\\' if rest.as_str().rfind(']') != Some(0) => members.push(escaped(rest)?),
            member => members.push(member),
        }
    }

    // A dash that is a member goes last, where it cannot be taken for a range.
    let mut ending = "]";
    let mut members = members.as_slice();
    while let [first, others @ ..] = members {
        members = others;
        if let ['-', last, others @ ..] = others {
            members = others;
            if first <= last {
                spelled.extend([*first, '-', *last]);
            } else {
                spelled.push(NO_MEMBER);
            }
        } else if *first == '-' {
            spelled.push(NO_MEMBER);
            ending = "-]";
        } else {
            spelled.push(*first);
        }
    }
    Ok(spelled + ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        Pattern::new(text, Options::default()).unwrap()
    }

    #[test]
    fn the_answer_is_the_same_for_the_first_name_and_for_later_ones() {
        for (text, matching, other) in [
            ("caf?", "café", "cafés"),
            ("??", "日本", "é"),
            ("[а-я].md", "ж.md", "Ж.md"),
            ("[!é]", "è", "é"),
            ("é*", "été", "ete"),
            ("a?b", "a\nb", "a/b"),
            ("a[!x]b", "a.b", "a/b"),
            ("{{name}}/*", "{{name}}/a", "name/a"),
            ("[post-id]", "p", "t"),
            ("[a-c-e]", "-", "d"),
            ("[]a]", "]", "b"),
            (r"[\]]", "]", "b"),
            (r"\*\ a", "* a", "b a"),
            ("a/**/b", "a/b", "ab"),
            ("a/***/b", "a/x/y/b", "a/xb"),
            ("a/**", "a/x/y", "a"),
            ("a**b", "axb", "a/b"),
        ] {
            let pattern = pattern(text);
            for _ in 0..=FEW_NAMES {
                assert!(pattern.matches(matching), "{text}");
                assert!(!pattern.matches(other), "{text}");
            }
        }
    }

    #[test]
    fn nothing_is_compiled_for_a_name_that_lacks_a_fixed_text() {
        for ignores_case in [false, true] {
            let options = Options { ignores_case, ..Options::default() };
            let pattern = Pattern::new("src/**/[Tt]est*.rs", options).unwrap();
            assert!(!pattern.matches("src/a/test.py") && !pattern.matches("lib/test.rs"));
            assert!(pattern.by_characters.get().is_none() && pattern.by_bytes.get().is_none());
            assert_eq!(pattern.matches("SRC/a/test.RS"), ignores_case);
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, why) in [
            ("a[", BAD_CLASS),
            ("[!]", BAD_CLASS),
            (r"a\b", BAD_ESCAPE),
            ("a\\", BAD_ESCAPE),
            ("a***", STARS_WITHIN_NAME),
            ("*****", TOO_MANY_STARS),
        ] {
            assert_eq!(Pattern::new(text, Options::default()).unwrap_err(), why, "{text}");
        }
    }
}
