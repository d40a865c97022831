//! Compares configs, scripts and recipes, of which all but the comments count.

use std::str::Utf8Error;

use super::tokens::{self, Language, spelling};
use super::{AsItWas, Difference, names};
use crate::base::text::is_among;

/// Each of these hides a failure or leaves tests out. They are looked for in text without spaces.
const SWITCHES: [&str; 17] = [
    "||true",
    "||:",
    "||echo",
    ";true",
    "exit0",
    "exit(0)",
    "set+e",
    "\n\t-",
    ".IGNORE",
    "ignore_error",
    "--deselect",
    "--ignore",
    "--skip",
    "--exclude",
    "--collect-only",
    "passWithNoTests",
    "IgnorePatterns",
];

/// The text with `\n` for each `\r\n`.
pub fn decode(bytes: &[u8]) -> Result<String, Utf8Error> {
    Ok(str::from_utf8(bytes)?.replace("\r\n", "\n"))
}

pub fn compare(name: &str, before: Option<&str>, now: Option<&str>) -> Difference {
    if before.map(|text| meaning(name, text)) == now.map(|text| meaning(name, text)) {
        return Difference::None;
    }
    let switches_off = switches_off(before.unwrap_or(""), now.unwrap_or(""));
    Difference::Changed { as_it_was: AsItWas::Whole, switches_off }
}

pub fn switches_off(before: &str, now: &str) -> bool {
    let before = before.replace(' ', "");
    let now = now.replace(' ', "");
    SWITCHES.iter().any(|switch| now.matches(switch).count() > before.matches(switch).count())
}

fn meaning(name: &str, text: &str) -> String {
    let extension = names::extension(name);
    let language = if extension == "json" { Language::of(".ts") } else { Language::of(name) };
    if let Some(language) = language
        && let Some(tokens) = tokens::read(text, language)
    {
        return spelling(&tokens, language);
    }

    let has_hash_comments = is_among(extension, "sh bash mk ini cfg toml yml yaml")
        || is_among(&names::file(name).to_lowercase(), "makefile gnumakefile justfile");
    // In a here-document such a line is data.
    if !has_hash_comments || text.contains("<<") {
        return text.to_owned();
    }
    let mut lines: Vec<&str> = Vec::new();
    for line in text.lines() {
        let start = line.trim_start();
        let is_empty = start.is_empty() || (start.starts_with('#') && !start.starts_with("#!"));
        let is_joined =
            line.ends_with('\\') || lines.last().is_some_and(|last| last.ends_with('\\'));
        if !is_empty || is_joined {
            lines.push(line);
        }
    }
    lines.join("\n")
}
