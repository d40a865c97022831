//! Parses YAML into the tree of `Node`s. The size limits apply with aliases expanded, so aliases
//! cannot multiply a small file into a huge tree.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, Visitor};

use super::node::{Content, Node};
use crate::base::limits;
use crate::base::problem::{Problem, Result};

const MOST_NODES: usize = 500_000;
const MOST_TEXT_BYTES: usize = 4 * limits::FILE_BYTES as usize;
/// The deepest nesting of brackets that is passed to the parser. Its time grows with the square of
/// the depth, and its own limit applies only after that time is spent.
const DEEPEST_BRACKETS: usize = 500;

/// Returns the tree, and the ordinals of the nodes that were parsed as numbers or booleans. Passing
/// those ordinals to a second call as `keep_spelling` makes these nodes text, spelled as in the
/// file.
pub(super) fn parse<'a>(
    path: &Path,
    text: &'a str,
    keep_spelling: &[usize],
) -> Result<(Node<'a>, Vec<usize>)> {
    if has_runaway_brackets(text) {
        let cause = format!("brackets are nested over the limit of {DEEPEST_BRACKETS} levels");
        return Err(Problem::in_file(path, cause, "Close them."));
    }

    let mut builder = Builder { text, keep_spelling, typed: Vec::new(), nodes: 0, bytes: 0 };
    let mut root = Node::default();
    for document in serde_yaml::Deserializer::from_str(text) {
        let node = builder.deserialize(document).map_err(|error| describe(path, text, &error))?;
        if root.is_null() {
            root = node;
        } else if !node.is_null() {
            let problem = Problem::new("a second YAML document starts", "Remove the `---` above.");
            return Err(super::place(problem, path, text, node.offset));
        }
    }
    Ok((root, builder.typed))
}

fn has_runaway_brackets(text: &str) -> bool {
    let mut depth = 0_usize;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST_BRACKETS {
            return true;
        }
    }
    false
}

fn describe(path: &Path, text: &str, error: &serde_yaml::Error) -> Problem {
    let cause = format!("this is not valid YAML: {error}");
    let Some(location) = error.location() else {
        return Problem::in_file(path, cause, "Fix the file.");
    };
    let line = location.line();
    let column = location.column();
    let cause = cause.replacen(&format!(" at line {line} column {column}"), "", 1);

    let source = text.lines().nth(line.saturating_sub(1)).unwrap_or("");
    let next_step = if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
        "Resolve the merge conflict in this file."
    } else if source.trim_start_matches(' ').starts_with('\t') {
        "Indent with spaces, not tabs."
    } else if let Some(number) = line_without_separator(text, line) {
        &format!("On line {number}, put a colon and a space after the key.")
    } else {
        "Check the indentation, and put single quotes around text that contains `: `, `#` or `\\`, \
         or starts with punctuation."
    };
    Problem::in_file(path, cause, next_step).at(line, column)
}

/// Finds a line like `undo:false` or `undo = false`. The parser stumbles only at the next key, on line `reported`.
fn line_without_separator(text: &str, reported: usize) -> Option<usize> {
    let earlier: Vec<_> = text.lines().map(str::trim).take(reported).enumerate().collect();
    let filled =
        earlier.into_iter().rev().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (index, _) = filled.take(2).find(|(_, line)| {
        let after_key =
            line.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let is_joined = after_key
            .strip_prefix(':')
            .is_some_and(|value| value.starts_with(|next: char| !next.is_whitespace()));
        after_key != *line && (is_joined || after_key.trim_start().starts_with('='))
    })?;
    Some(index + 1)
}

struct Builder<'a, 'b> {
    text: &'a str,
    keep_spelling: &'b [usize],
    /// The ordinals of the nodes that were parsed as numbers or booleans.
    typed: Vec<usize>,
    /// How many nodes there are so far, which is also the ordinal of the latest.
    nodes: usize,
    bytes: usize,
}

impl<'a> Builder<'a, '_> {
    fn typed<E>(&mut self, value: impl ToString) -> Result<Node<'a>, E> {
        self.typed.push(self.nodes);
        Ok(Node { offset: None, content: Content::Typed(value.to_string()) })
    }

    fn text<E>(&mut self, text: Cow<'a, str>) -> Result<Node<'a>, E> {
        self.bytes += text.len();
        let offset = match text {
            // The parser borrows text without escapes straight from the file, so the text's address
            // gives its position.
            Cow::Borrowed(part) => part.as_ptr().addr().checked_sub(self.text.as_ptr().addr()),
            Cow::Owned(_) => None,
        };
        Ok(Node { offset, content: Content::Text(text) })
    }
}

impl<'a> DeserializeSeed<'a> for &mut Builder<'a, '_> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Node<'a>, D::Error> {
        self.nodes += 1;
        if self.nodes > MOST_NODES || self.bytes > MOST_TEXT_BYTES {
            let size = limits::describe(MOST_TEXT_BYTES as u64);
            return Err(de::Error::custom(format!(
                "with aliases expanded it is over the limit of {MOST_NODES} values or {size}"
            )));
        }
        if self.keep_spelling.binary_search(&self.nodes).is_ok() {
            deserializer.deserialize_str(self)
        } else {
            deserializer.deserialize_any(self)
        }
    }
}

/// Reads a key as text, whatever it looks like.
struct Key<'s, 'a, 'b>(&'s mut Builder<'a, 'b>);

impl<'a> DeserializeSeed<'a> for Key<'_, 'a, '_> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Node<'a>, D::Error> {
        deserializer.deserialize_str(self.0)
    }
}

macro_rules! visit_typed {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Node<'a>, E> {
            self.typed(value)
        }
    )*};
}

impl<'a> Visitor<'a> for &mut Builder<'a, '_> {
    type Value = Node<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a plain key or value")
    }

    visit_typed!(visit_bool: bool, visit_f64: f64, visit_i64: i64, visit_u64: u64);
    visit_typed!(visit_i128: i128, visit_u128: u128);

    fn visit_unit<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::default())
    }

    fn visit_none<E>(self) -> Result<Node<'a>, E> {
        Ok(Node::default())
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Node<'a>, E> {
        self.text(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Node<'a>, E> {
        self.text(text.to_owned().into())
    }

    fn visit_enum<A: EnumAccess<'a>>(self, _: A) -> Result<Node<'a>, A::Error> {
        // YAML reads a leading `!` as a tag. Dropping the tag would turn the command `! grep x`
        // into its opposite.
        Err(de::Error::custom("a value that starts with `!` needs quotes"))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut access: A) -> Result<Node<'a>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        let offset = items.first().and_then(|item| item.offset);
        Ok(Node { offset, content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<Node<'a>, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = access.next_key_seed(Key(&mut *self))? {
            let value = access.next_value_seed(&mut *self)?;
            if let Content::Text(name) = key.content {
                entries.push((name, Node { offset: key.offset, ..value }));
            }
        }
        let offset = entries.first().and_then(|(_, value)| value.offset);
        Ok(Node { offset, content: Content::Map(entries) })
    }
}
