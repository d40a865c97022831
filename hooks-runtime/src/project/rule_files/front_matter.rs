//! Reads the settings at the top of a rule file. They look like YAML, but editors write values such
//! as `globs: *.py` that no YAML parser accepts, so they are read line by line.

use crate::patterns::globs;

const FENCE: &str = "---";
pub(super) const QUOTES_AND_SPACE: [char; 4] = ['"', '\'', '`', ' '];

#[derive(Debug, Default)]
pub struct FrontMatter<'a> {
    entries: Vec<Entry<'a>>,
    /// It has keys and no closing line, so nothing tells where the rule's text begins.
    pub is_unclosed: bool,
}

#[derive(Debug)]
struct Entry<'a> {
    /// In lower case.
    key: String,
    /// The lines of its value.
    lines: Vec<&'a str>,
}

impl<'a> FrontMatter<'a> {
    /// The front matter of `text`, and the text that follows it.
    pub fn split(text: &'a str) -> (Self, &'a str) {
        let mut rest = below_comment(text).trim_start();
        if take_line(&mut rest) != Some(FENCE) {
            return (Self::default(), text);
        }

        let mut entries: Vec<Entry<'a>> = Vec::new();
        // The indentation of the first key, which an editor may have given to all of them.
        let mut margin = None;
        while let Some(line) = take_line(&mut rest) {
            let content = line.trim_start();
            if content.is_empty() || content.starts_with('#') {
                continue;
            }
            let margin = *margin.get_or_insert(&line[..line.len() - content.len()]);
            let line = line.strip_prefix(margin).unwrap_or(line);

            if line == FENCE || line == "..." {
                return (Self { entries, is_unclosed: false }, rest);
            } else if let Some((key, value)) = key_and_value(line) {
                entries.push(Entry { key: key.to_lowercase(), lines: vec![value] });
            } else if let Some(entry) = entries.last_mut() {
                entry.lines.push(content);
            } else {
                // Prose follows the opening line, which is therefore only a horizontal rule.
                break;
            }
        }
        (Self { entries: Vec::new(), is_unclosed: !entries.is_empty() }, text)
    }

    /// The value's lines, without the mark that opens a block of text.
    fn lines(&self, key: &str) -> impl Iterator<Item = &'a str> {
        let entry = self.entries.iter().rfind(|entry| entry.key.eq_ignore_ascii_case(key));
        let lines = entry.into_iter().flat_map(|entry| entry.lines.iter().copied());
        lines.filter(|line| !["", ">", ">-", ">+", "|", "|-", "|+", "~", "null"].contains(line))
    }

    /// A value that is prose, on one line. It is empty if the key is absent.
    pub fn text(&self, key: &str) -> String {
        let lines: Vec<_> = self.lines(key).collect();
        unquoted(&lines.join(" ")).to_owned()
    }

    /// A value that is one word, in lower case.
    pub fn word(&self, key: &str) -> Option<String> {
        let word = unquoted(without_comment(self.lines(key).next()?));
        (!word.is_empty()).then(|| word.to_lowercase())
    }

    /// A value that is a list, whether it has dashes, brackets or only commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let lines: Vec<_> = self.lines(key).map(list_item).collect();
        let joined = lines.join(",");
        let inside = joined.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let items = globs::between_commas(inside.unwrap_or(&joined));
        // One pair of quotes can span several items.
        let bare = items.map(|item| item.trim_matches(QUOTES_AND_SPACE));
        bare.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }
}

/// A licence or a linter's switch can stand above the front matter.
fn below_comment(text: &str) -> &str {
    let Some(comment) = text.trim_start().strip_prefix("<!--") else { return text };
    comment.split_once("-->").map_or(text, |(_, below)| below)
}

/// Takes the first line off `text`, and gives it without the space at its end.
fn take_line<'a>(text: &mut &'a str) -> Option<&'a str> {
    let line = text.split_inclusive('\n').next()?;
    *text = &text[line.len()..];
    Some(line.trim_end())
}

fn list_item(line: &str) -> &str {
    without_comment(line.strip_prefix("- ").unwrap_or(line).trim())
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = unquoted(key.trim_end());
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|character| character.is_alphanumeric() || "_-".contains(character));
    is_key.then_some((key, value.trim()))
}

fn unquoted(text: &str) -> &str {
    for quote in ['"', '\''] {
        if let Some(inside) = text.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)) {
            return inside;
        }
    }
    text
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
            assert_eq!(front_matter.is_unclosed, is_unclosed);
            assert_eq!(body, text);
        }
    }
}
