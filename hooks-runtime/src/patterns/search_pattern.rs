//! Which lines a program such as `grep` selects. In any doubt, it is taken to select a line.

use std::iter::Peekable;
use std::str::Chars;

use fancy_regex::Regex;

use super::words::UNKNOWN;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Fixed,
    /// POSIX's basic regexes, with GNU's additions.
    Basic,
    Extended,
    /// Those of Perl, and of ripgrep, which are nearly the same.
    Perl,
}

#[derive(Debug, Clone)]
pub struct SearchPattern {
    /// A line is selected if any of them matches.
    pub texts: Vec<String>,
    /// Each line of these files is one more text.
    pub files: Vec<String>,
    pub dialect: Dialect,
    pub ignores_case: bool,
    pub whole_words: bool,
    pub whole_lines: bool,
    pub is_inverted: bool,
    /// A match may run over several lines.
    pub spans_lines: bool,
}

pub struct LineSelector {
    /// Without one, every line is selected.
    regex: Option<Regex>,
    is_inverted: bool,
}

impl LineSelector {
    pub const EVERY_LINE: Self = Self { regex: None, is_inverted: false };

    pub fn selects(&self, line: &str) -> bool {
        let Some(regex) = &self.regex else { return true };
        match regex.is_match(line) {
            Ok(is_match) => is_match != self.is_inverted,
            // The regex gave up, which leaves the line in doubt.
            Err(_) => true,
        }
    }
}

impl SearchPattern {
    /// The caller has added the lines of `files` to `texts`.
    pub fn compile(&self) -> LineSelector {
        let has_unknown_part = self.texts.iter().any(|text| text.contains(UNKNOWN));
        if has_unknown_part && self.is_inverted {
            return LineSelector::EVERY_LINE;
        }

        let mut branches = Vec::new();
        for text in self.texts.iter().flat_map(|text| text.split('\n')) {
            let translated = match self.dialect {
                Dialect::Fixed => fancy_regex::escape(text).into_owned(),
                Dialect::Basic | Dialect::Extended => from_posix(text, self.dialect),
                Dialect::Perl => text.to_owned(),
            };
            branches.push(format!("(?:{})", translated.replace(UNKNOWN, ".*")));
        }

        let either = branches.join("|");
        let bounded = if self.whole_lines {
            format!("^(?:{either})$")
        } else if self.whole_words {
            format!(r"(?:^|\W)(?:{either})(?:\W|$)")
        } else {
            either
        };
        let flags = if self.ignores_case { "(?mi)" } else { "(?m)" };
        match Regex::new(&format!("{flags}{bounded}")) {
            Ok(regex) => LineSelector { regex: Some(regex), is_inverted: self.is_inverted },
            // The program may understand a pattern that this engine does not.
            Err(_) => LineSelector::EVERY_LINE,
        }
    }
}

/// In a basic regex these are operators only after a backslash. In an extended one, only without.
const SWAPPED: &str = "(){}|+?";

fn from_posix(text: &str, dialect: Dialect) -> String {
    let is_basic = dialect == Dialect::Basic;
    let mut regex = String::new();
    let mut characters = text.chars().peekable();
    let mut is_at_start = true;
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        let character = escaped.unwrap_or(character);
        let is_operator = SWAPPED.contains(character) && escaped.is_some() == is_basic;
        match (character, escaped.is_some()) {
            _ if is_operator => regex.push(character),
            ('<' | '>', true) => regex.push_str(r"\b"),
            ('w' | 'W' | 's' | 'S' | 'b' | 'B' | '1'..='9', true) => {
                regex.extend(['\\', character])
            }
            // GNU's grep takes this for the letter, and BSD's for a digit.
            ('d', true) => regex.push_str("[d0-9]"),
            ('[', false) => copy_brackets(&mut characters, &mut regex),
            ('*', false) if !is_at_start => regex.push('*'),
            ('^', false) if is_at_start || !is_basic => regex.push('^'),
            ('$', false) if !is_basic || is_at_end(characters.clone()) => regex.push('$'),
            ('.', false) => regex.push('.'),
            _ => regex.push_str(&fancy_regex::escape(&character.to_string())),
        }
        is_at_start = is_operator && matches!(character, '(' | '|');
    }
    regex
}

fn is_at_end(mut rest: Peekable<Chars<'_>>) -> bool {
    matches!((rest.next(), rest.next()), (None, _) | (Some('\\'), Some(')' | '|')))
}

/// Between POSIX's brackets a backslash is a plain character, and so is a `]` that comes first.
fn copy_brackets(characters: &mut Peekable<Chars<'_>>, regex: &mut String) {
    regex.push('[');
    regex.extend(characters.next_if_eq(&'^'));
    if characters.next_if_eq(&']').is_some() {
        regex.push_str(r"\]");
    }
    while let Some(character) = characters.next() {
        match character {
            ']' => {
                regex.push(']');
                return;
            }
            '[' if characters.peek() == Some(&':') => {
                regex.push('[');
                regex.extend(characters.by_ref().take_while(|next| *next != ']'));
                regex.push(']');
            }
            '\\' | '[' | '&' | '~' => regex.extend(['\\', character]),
            _ => regex.push(character),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Basic, Extended, Fixed, Perl};
    use super::*;

    #[test]
    fn each_dialect_selects_its_lines() {
        for (dialect, text, selected, other) in [
            (Basic, r"KEY\|TOKEN", "TOKEN=1", "A=1"),
            (Basic, "a|b", "a|b", "a"),
            (Basic, "log(", "log(1)", "log"),
            (Basic, r"^A\{2\}=.*$", "AA=1", "BAA=1"),
            (Basic, "$x^", "a$x^", "x"),
            (Basic, "*a", "*a", "a"),
            (Basic, r"\<[[:upper:]\]\+\>", "x AB y", "xAB"),
            (Extended, r"(KEY|TOKEN)\(", "KEY(", "KEY"),
            (Extended, "[]a]+=", "]=", "b="),
            (Fixed, "a.b", "a.b", "axb"),
            (Perl, r"\d{3}(?=x)", "123x", "123y"),
            (Basic, "fn …(", "fn main(", "A=1"),
        ] {
            let pattern = SearchPattern {
                texts: vec![text.to_owned()],
                files: Vec::new(),
                dialect,
                ignores_case: false,
                whole_words: false,
                whole_lines: false,
                is_inverted: false,
                spans_lines: false,
            };
            let selector = pattern.compile();
            assert!(selector.selects(selected) && !selector.selects(other), "{text}");
        }
    }
}
