//! Parses JSON into the tree of `Node`s.

use std::borrow::Cow;
use std::path::Path;

use jsonc_parser::ast::Value as Ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

use super::node::{Content, Node};
use crate::base::problem::{Problem, Result};

const MOST_VALUES: usize = 250_000;

/// Parser options that accept the mistakes that cannot change the meaning, such as a trailing comma.
pub fn json_options() -> ParseOptions {
    ParseOptions { allow_missing_commas: false, ..ParseOptions::default() }
}

pub fn json_problem(path: &Path, error: &ParseError) -> Problem {
    let cause = format!("this is not valid JSON: {}", error.kind());
    Problem::in_file(path, cause, "Fix that line.").at(error.line_display(), error.column_display())
}

/// Refuses text with too many values before it is parsed. When the values are tiny, their syntax
/// tree takes some hundred times as much memory as the text.
pub fn require_few_values(path: &Path, text: &str) -> Result<()> {
    if text.bytes().filter(|byte| b",[{".contains(byte)).count() > MOST_VALUES {
        let cause = format!("the file is over the limit of {MOST_VALUES} values");
        return Err(Problem::in_file(path, cause, "Make it smaller."));
    }
    Ok(())
}

pub(super) fn parse<'a>(path: &Path, text: &'a str) -> Result<Node<'a>> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &json_options())
        .map_err(|error| json_problem(path, &error))?;
    match parsed.value {
        Some(value) => Ok(from_ast(value)),
        None => Ok(Node::default()),
    }
}

fn from_ast(value: Ast<'_>) -> Node<'_> {
    let offset = Some(value.start());
    let content = match value {
        Ast::NullKeyword(_) => Content::Null,
        Ast::StringLit(text) => Content::Text(text.value),
        Ast::NumberLit(number) => Content::Text(number.value.into()),
        Ast::BooleanLit(flag) => Content::Text(flag.value.to_string().into()),
        Ast::Array(array) => Content::List(array.elements.into_iter().map(from_ast).collect()),
        Ast::Object(object) => {
            let entries = object.properties.into_iter().map(|property| {
                let offset = Some(property.start());
                (property.name.into_string().into(), Node { offset, ..from_ast(property.value) })
            });
            Content::Map(entries.collect())
        }
    };
    Node { offset, content }
}

pub(super) fn from_value(value: &Value) -> Node<'_> {
    let content = match value {
        Value::Null => Content::Null,
        Value::String(text) => Content::Text(text.into()),
        Value::Bool(_) | Value::Number(_) => Content::Text(value.to_string().into()),
        Value::Array(items) => Content::List(items.iter().map(from_value).collect()),
        Value::Object(entries) => Content::Map(
            entries.iter().map(|(key, value)| (Cow::from(key), from_value(value))).collect(),
        ),
    };
    Node { offset: None, content }
}
