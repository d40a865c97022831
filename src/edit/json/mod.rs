//! Splices JSON at the ranges of its syntax tree, so that nothing is ever reformatted.
//!
//! The editor in `jsonc_parser`, which `backlog.json` uses, will not do for an agent's settings. It drops
//! blank lines and breaks up an object that is on one line, so an uninstall could not restore the bytes.

mod add;
mod remove;

use std::collections::BTreeMap;
use std::ops::Range;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::settings::document::require_few_values;
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{CORRECT_IT, Document, Step, WHOLE_FILE, spell};

pub use add::{insert, push, replace};
pub use remove::remove;

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_trailing_commas: false,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The original text of the empty values that our additions filled, by JSON pointer, so that a
/// removal can restore it.
pub type Replaced = BTreeMap<String, String>;

/// The file's data, with comments and trailing commas tolerated. `Null` when it is blank.
pub fn value(document: &Document) -> Result<Value> {
    Ok(parse(document)?.map_or(Value::Null, Value::from))
}

/// Refuses a file that an agent's stricter JSON parser would refuse.
pub fn require_strict(document: &Document, allow_comments: bool) -> Result<()> {
    let root = parse_with(document, &ParseOptions { allow_comments, ..STRICT })?;
    if root.is_none() || allow_comments {
        return Ok(());
    }

    // `jsonc_parser` accepts a raw line break in a string, and white space that JSON does not
    // allow, so `serde_json` checks the text too.
    if let Err(error) = serde_json::from_str::<IgnoredAny>(&document.text) {
        let cause = format!("this is not valid JSON: {error}");
        let problem = Problem::in_file(&document.path, cause, CORRECT_IT);
        return Err(problem.at(error.line(), error.column()));
    }
    Ok(())
}

fn parse(document: &Document) -> Result<Option<Node<'_>>> {
    parse_with(
        document,
        &ParseOptions { allow_comments: true, allow_trailing_commas: true, ..STRICT },
    )
}

fn parse_with<'a>(document: &'a Document, options: &ParseOptions) -> Result<Option<Node<'a>>> {
    require_few_values(&document.path, &document.text)?;
    let parsed = parse_to_ast(&document.text, &CollectOptions::default(), options);
    parsed.map(|parsed| parsed.value).map_err(|error| {
        let offset = document.text.floor_char_boundary(error.range().start);
        let cause = match error.kind() {
            ParseErrorKind::CommentsNotAllowed => {
                "a comment makes the agent ignore this whole file, hooks included".to_owned()
            }
            ParseErrorKind::TrailingCommasNotAllowed => {
                "a trailing comma makes the agent reject this whole file, hooks included".to_owned()
            }
            kind => format!("this is not valid JSON: {}", kind.to_string().to_lowercase()),
        };
        document.problem_at(offset, cause, CORRECT_IT)
    })
}

/// The child at `step`, with its index. Of two equal keys the last counts, as it does for the
/// agents.
fn child<'n, 'a>(node: &'n Node<'a>, step: Step) -> Option<(usize, &'n Node<'a>)> {
    match (node, step) {
        (Node::Object(object), Step::Key(key)) => {
            let mut properties = object.properties.iter().enumerate();
            let (index, property) = properties.rfind(|(_, found)| found.name.as_str() == key)?;
            Some((index, &property.value))
        }
        (Node::Array(array), Step::Index(index)) => Some((index, array.elements.get(index)?)),
        _ => None,
    }
}

fn find<'n, 'a>(root: Option<&'n Node<'a>>, path: &[Step]) -> Option<&'n Node<'a>> {
    let mut node = root?;
    for step in path {
        (_, node) = child(node, *step)?;
    }
    Some(node)
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn members(node: &Node) -> Vec<Range<usize>> {
    match node {
        Node::Object(object) => object.properties.iter().map(span).collect(),
        Node::Array(array) => array.elements.iter().map(span).collect(),
        _ => Vec::new(),
    }
}

fn pointer(path: &[Step]) -> String {
    if path.is_empty() { WHOLE_FILE.to_owned() } else { format!("/{}", spell(path, "/")) }
}

/// Whether `text` holds no data and no comment.
fn is_hollow(text: &str) -> bool {
    let bare: String = text.split_whitespace().collect();
    ["", "{}", "[]", "null"].contains(&bare.as_str())
}

/// A problem at the value that `path` leads to, or else at the start of the file.
pub fn problem_at(document: &Document, path: &[Step], cause: String, next_step: &str) -> Problem {
    let offset = match parse(document) {
        Ok(root) => find(root.as_ref(), path).map_or(0, Ranged::start),
        Err(_) => 0,
    };
    document.problem_at(offset, cause, next_step)
}
