//! A forgiving serde deserializer over the parsed tree.
//!
//! The wanted type decides what a scalar is, a lone value stands for a list of one, a key with no
//! value counts as absent, and an unknown key is a warning.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::Document;
use super::node::{Content, Entry, Node};
use crate::base::problem::{Problem, Result};
use crate::base::text;

pub(super) fn read<T: DeserializeOwned>(document: &Document, node: &Node) -> Result<T> {
    let reader = Reader { document, node };
    T::deserialize(reader).map_err(|fault| reader.explain(fault))
}

/// Parses a boolean in any of YAML 1.1's spellings, such as `yes` or `off`, or as `1` or `0`.
pub fn parse_flag(text: &str) -> Option<bool> {
    const TRUE: [&str; 5] = ["true", "yes", "on", "y", "1"];
    const FALSE: [&str; 5] = ["false", "no", "off", "n", "0"];

    let text = text.trim();
    if TRUE.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        Some(true)
    } else if FALSE.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        Some(false)
    } else {
        None
    }
}

/// Parses a whole number. `1_000` is accepted, and so is the `3.0` that some tools write.
pub fn parse_whole<T: std::str::FromStr>(text: &str) -> Option<T> {
    let digits = text.trim().replace('_', "");
    digits.strip_suffix(".0").unwrap_or(&digits).parse().ok()
}

#[derive(Debug)]
enum Fault {
    Missing(&'static str),
    Wrong(String),
    Placed(Problem),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(key) => write!(formatter, "`{key}` is missing"),
            Self::Wrong(cause) => formatter.write_str(cause),
            Self::Placed(problem) => problem.fmt(formatter),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::Wrong(cause.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }

    fn unknown_variant(value: &str, valid: &'static [&'static str]) -> Self {
        let nearest = nearest_valid(value, valid);
        Self::Wrong(format!("`{}` is not a valid value; the nearest is `{nearest}`", quote(value)))
    }
}

fn nearest_valid(written: &str, valid: &[&'static str]) -> &'static str {
    text::nearest(written, valid.iter().copied()).unwrap_or("")
}

fn quote(value: &str) -> String {
    text::one_line(text::head(value, 60))
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    document: &'a Document<'a>,
    node: &'a Node<'a>,
}

impl<'a> Reader<'a> {
    fn at(self, node: &'a Node<'a>) -> Self {
        Self { node, ..self }
    }

    fn explain(self, fault: Fault) -> Problem {
        match fault {
            Fault::Placed(problem) => problem,
            Fault::Missing(key) => self.document.lacking(self.node, key, "Add it."),
            Fault::Wrong(cause) => self.document.problem_with(self.node, &cause, "Correct it."),
        }
    }

    fn placed<T>(self, result: Result<T, Fault>) -> Result<T, Fault> {
        result.map_err(|fault| Fault::Placed(self.explain(fault)))
    }

    fn mismatch(self, wanted: &str) -> Fault {
        let found = match (&self.node.content, self.scalar()) {
            (_, Some(text)) => format!("`{}`", quote(text)),
            (Content::List(_), _) => "a list".to_owned(),
            (Content::Map(_), _) => "keys with values".to_owned(),
            _ => "nothing".to_owned(),
        };
        Fault::Placed(self.explain(Fault::Wrong(format!("expected {wanted}, found {found}"))))
    }

    fn scalar(self) -> Option<&'a str> {
        match &self.node.content {
            Content::Text(text) => Some(text),
            Content::Typed(text) => Some(text),
            _ => None,
        }
    }

    fn entries(self) -> Result<&'a [Entry<'a>], Fault> {
        match &self.node.content {
            Content::Map(entries) => Ok(entries),
            Content::Null => Ok(&[]),
            Content::List(items) if items.is_empty() => Ok(&[]),
            _ => Err(self.mismatch("keys with values")),
        }
    }

    fn integer<T: std::str::FromStr>(self, wanted: &str) -> Result<T, Fault> {
        self.scalar().and_then(parse_whole).ok_or_else(|| self.mismatch(wanted))
    }
}

/// Whether `key` is of a kind that by convention holds a comment, an anchor or an editor's schema.
/// Such keys are not reported as unknown.
fn is_private(key: &str) -> bool {
    key.starts_with(['_', '.', '$']) || key.starts_with("x-")
}

impl<'a> IntoDeserializer<'a, Fault> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! deserialize_integers {
    ($($method:ident => $visit:ident, $wanted:literal;)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.placed(visitor.$visit(self.integer($wanted)?))
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Fault;

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 u8 u16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }

    deserialize_integers! {
        deserialize_i64 => visit_i64, "a whole number";
        deserialize_u32 => visit_u32, "a whole number from 0 to 4294967295";
        deserialize_u64 => visit_u64, "a whole number, 0 or more";
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.node.content {
            Content::Null => self.placed(visitor.visit_unit()),
            Content::Text(_) | Content::Typed(_) => self.deserialize_str(visitor),
            Content::List(_) => self.deserialize_seq(visitor),
            Content::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let flag = self.scalar().and_then(parse_flag);
        visitor.visit_bool(flag.ok_or_else(|| self.mismatch("true or false"))?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(self.node.content, Content::Typed(_)) {
            self.document.needs_spellings.set(true);
        }
        self.placed(visitor.visit_str(self.scalar().ok_or_else(|| self.mismatch("text"))?))
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Serves types that can be written in two forms, such as `MapOr`. The visitor gets a mapping
    /// as a newtype, and a list or a scalar as itself.
    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match (&self.node.content, self.scalar()) {
            (Content::List(_), _) => self.deserialize_seq(visitor),
            (_, Some(text)) => self.placed(visitor.visit_str(text)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let items = match &self.node.content {
            Content::List(items) => items.as_slice(),
            Content::Map(entries) if entries.is_empty() => &[],
            _ => std::slice::from_ref(self.node),
        };
        let items = items.iter().filter(|item| !item.is_null()).map(|item| self.at(item));
        self.placed(visitor.visit_seq(SeqDeserializer::new(items)))
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let entries = self.entries()?.iter().map(|(key, value)| (key.as_ref(), self.at(value)));
        self.placed(visitor.visit_map(MapDeserializer::new(entries)))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        valid: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if std::ptr::eq(self.node, &self.document.root) {
            self.document.top_level_keys.set(valid);
        }
        let entries = self.entries()?;
        for (key, value) in entries {
            if !valid.contains(&key.as_ref()) && !is_private(key) {
                self.document
                    .warn(|| self.document.unknown_key(key, value, nearest_valid(key, valid)));
            }
        }

        let known = entries
            .iter()
            .filter(|(key, value)| valid.contains(&key.as_ref()) && !value.is_null())
            .map(|(key, value)| (key.as_ref(), self.at(value)));
        self.placed(visitor.visit_map(MapDeserializer::new(known)))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let name = self.scalar().ok_or_else(|| self.mismatch("a name"))?;
        self.placed(visitor.visit_enum(name.trim().to_lowercase().into_deserializer()))
    }
}
