//! Reads the settings at the top of a rule file. They look like YAML, but editors write values such
//! as `globs: *.py` that no YAML parser accepts, so they are read line by line.

use crate::patterns::globs;

const FENCE: &str = "---";
pub(super) const QUOTES_AND_SPACE: [char; 4] = ['"', '\'', '`', ' '];

/// Each key in lower case, with the lines of its value.
#[derive(Debug, Default)]
pub struct FrontMatter<'a> {
    entries: Vec<(String, Vec<&'a str>)>,
    /// It has keys and no closing line, so nothing tells where the rule's text begins.
    pub is_unclosed: bool,
}

impl<'a> FrontMatter<'a> {
    /// The front matter of `text`, and the text that follows it.
    pub fn split(text: &'a str) -> (Self, &'a str) {
        let mut found = Self::default();
        // A licence or a linter's switch can stand above it.
        let below_comment =
            text.trim_start().strip_prefix("<!--").and_then(|it| it.split_once("-->"));
        let mut rest = below_comment.map_or(text, |(_, below)| below).trim_start();
        let mut lines = rest.split_inclusive('\n').map(|line| {
            rest = &rest[line.len()..];
            (line.trim_end(), rest)
        });
        if lines.next().is_none_or(|(first, _)| first != FENCE) {
            return (found, text);
        }
        let mut margin = None;
        for (line, rest) in lines {
            let indentation = &line[..line.len() - line.trim_start().len()];
            let is_blank = line.is_empty() || line.trim_start().starts_with('#');
            margin = margin.or((!is_blank).then_some(indentation));
            let line = line.strip_prefix(margin.unwrap_or_default()).unwrap_or(line);
            match (key_and_value(line), found.entries.last_mut()) {
                _ if [FENCE, "..."].contains(&line) => return (found, rest),
                _ if is_blank => {}
                (Some((key, value)), _) => found.entries.push((key.to_lowercase(), vec![value])),
                (None, Some((_, lines))) => lines.push(line.trim()),
                // Prose follows the opening line, which is therefore only a horizontal rule.
                (None, None) => break,
            }
        }
        (Self { is_unclosed: !found.entries.is_empty(), ..Self::default() }, text)
    }

    /// The value's lines, without the mark that opens a block of text.
    fn lines(&self, key: &str) -> impl Iterator<Item = &'a str> {
        let entry = self.entries.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(key));
        let lines = entry.into_iter().flat_map(|(_, lines)| lines.iter().copied());
        lines.filter(|line| !["", ">", ">-", ">+", "|", "|-", "|+", "~", "null"].contains(line))
    }

    /// A value that is prose, on one line. It is empty if the key is absent.
    pub fn text(&self, key: &str) -> String {
        unquoted(&Vec::from_iter(self.lines(key)).join(" ")).to_owned()
    }

    /// A value that is one word, in lower case.
    pub fn word(&self, key: &str) -> Option<String> {
        let word = unquoted(without_comment(self.lines(key).next()?));
        (!word.is_empty()).then(|| word.to_lowercase())
    }

    /// A value that is a list, whether it has dashes, brackets or only commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let item = |line: &'a str| without_comment(line.strip_prefix("- ").unwrap_or(line).trim());
        let joined = Vec::from_iter(self.lines(key).map(item)).join(",");
        let inside = joined.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let items = globs::between_commas(inside.unwrap_or(&joined));
        // One pair of quotes can span several items.
        let bare = items.map(|item| item.trim_matches(QUOTES_AND_SPACE));
        bare.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = unquoted(key.trim_end());
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    is_key.then_some((key, value.trim()))
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

fn without_comment(line: &str) -> &str {
    if line.starts_with('#') { "" } else { line.split(" #").next().unwrap_or(line).trim_end() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_in_every_spelling() {
        for value in [
            " *.py, src/*.{a,b}",
            "*.py,src/*.{a,b},  # why",
            " '*.py,src/*.{a,b}'",
            " [\"*.py\", 'src/*.{a,b}']",
            " [\n  \"*.py\", # why\n  \"src/*.{a,b}\",\n]",
            " # why\r\n- '*.py'\r\n\r\n# why\r\n- src/*.{a,b}\r",
            " >-\n  *.py,\n  src/*.{a,b}",
        ] {
            let text = format!("\n---\nGlobs:{value}\nnext: 1\n--- \nbody");
            let (front_matter, body) = FrontMatter::split(&text);
            assert_eq!(front_matter.list("globs"), ["*.py", "src/*.{a,b}"], "{value}");
            assert_eq!(body, "body");
        }
    }

    #[test]
    fn a_horizontal_rule_is_no_front_matter() {
        for (text, is_unclosed) in
            [("---\nBe kind.\n---\nb", false), ("---\n", false), ("---\nglobs: a\nb", true)]
        {
            let (front_matter, body) = FrontMatter::split(text);
            assert_eq!((front_matter.is_unclosed, body), (is_unclosed, text));
        }
    }
}
