//! Reads the columns of a row forgivingly, since people edit a database by hand.

use std::path::Path;

use rusqlite::types::ValueRef;

use crate::settings::document::{self, parse_flag};

/// A row whose columns may be absent, in an old schema, or hold any type, as SQLite allows.
pub(super) struct Row<'a> {
    /// The names of the columns, in lower case.
    pub columns: &'a [String],
    pub row: &'a rusqlite::Row<'a>,
}

impl Row<'_> {
    pub fn text(&self, column: &str) -> Option<String> {
        let index = self.columns.iter().position(|name| name == column)?;
        match self.row.get_ref(index).ok()? {
            ValueRef::Null => None,
            ValueRef::Integer(number) => Some(number.to_string()),
            ValueRef::Real(number) => Some(number.to_string()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Some(String::from_utf8_lossy(bytes).into_owned())
            }
        }
    }

    pub fn text_or_empty(&self, column: &str) -> String {
        self.text(column).unwrap_or_default()
    }

    /// The text, unless it is blank.
    pub fn filled(&self, column: &str) -> Option<String> {
        self.text(column).filter(|text| !text.trim().is_empty())
    }

    pub fn number(&self, column: &str) -> Option<i64> {
        self.text(column)?.trim().parse().ok()
    }

    pub fn flag(&self, column: &str) -> Option<bool> {
        parse_flag(&self.text(column)?)
    }

    /// A JSON array, or a list or lone value as people type them.
    pub fn list(&self, column: &str) -> Vec<String> {
        let Some(text) = self.filled(column).filter(|text| text != "null") else {
            return Vec::new();
        };
        let mut items = parse_list(column, &text).unwrap_or_else(|| vec![text]);
        items.retain(|item| !item.trim().is_empty());
        items
    }
}

/// `None` if `text` is no list, in JSON or in YAML.
fn parse_list(column: &str, text: &str) -> Option<Vec<String>> {
    if let Ok(items) = serde_json::from_str(text) {
        return Some(items);
    }
    if !text.starts_with(['[', '"']) {
        return None;
    }
    document::read_yaml(Path::new(column), text, |document| document.read()).ok()
}

pub(super) fn json_list(items: &[String]) -> String {
    serde_json::Value::from(items).to_string()
}
