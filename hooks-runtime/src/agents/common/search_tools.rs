//! Pieces for decoding the calls of a client's own search tools.

use serde_json::Value;

use super::payload::{self, text_at};
use crate::protocol::event::{Action, ToolCall};
use crate::shell::searches::{Query, ToolSearch};

/// The glob with which most of these tools keep out of git's own files.
pub const WITHOUT_GIT: &str = "!.git/";

/// A call that prints what `search` finds.
pub fn printing<'a>(name: &'a str, input: &'a Value, search: ToolSearch<'a>) -> ToolCall<'a> {
    ToolCall { search: Some(search), ..payload::tool_call(name, input, Action::Search) }
}

/// A call that prints only names or counts, and so reads no file to the model.
pub fn listing<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    ToolCall { reads: Vec::new(), ..payload::tool_call(name, input, Action::Search) }
}

/// The regex under `pattern`.
pub fn query(input: &Value) -> Query<'_> {
    Query { text: input["pattern"].as_str().unwrap_or(""), ..Query::default() }
}

/// The texts under `keys`, each of which holds one or a list of them.
pub fn texts_at<'a>(input: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for key in keys {
        match &input[key] {
            Value::Array(items) => texts.extend(items.iter().filter_map(Value::as_str)),
            one => texts.extend(one.as_str()),
        }
    }
    texts.retain(|text| !text.is_empty());
    texts
}

/// The glob under `key` if there is one, and then those that the tool adds itself.
pub fn globs(input: &Value, key: &str, own: &[&str]) -> Vec<String> {
    text_at(input, &[key]).iter().chain(own).map(|glob| (*glob).to_owned()).collect()
}

/// Models sometimes quote a boolean, and some clients accept that.
pub fn is_on(value: &Value) -> bool {
    *value == true || *value == "true"
}

pub fn is_off(value: &Value) -> bool {
    *value == false || *value == "false"
}

/// Claude Code's `Grep`, and the tools that copy its arguments. It is `None` if no lines are printed.
pub fn standard_grep(input: &Value) -> Option<ToolSearch<'_>> {
    (input["output_mode"] == "content").then(|| standard_search(input))
}

/// The same, whatever it prints.
pub fn standard_search(input: &Value) -> ToolSearch<'_> {
    let query = Query {
        ignores_case: is_on(&input["-i"]),
        spans_lines: is_on(&input["multiline"]),
        ..query(input)
    };
    ToolSearch {
        query: Some(query),
        paths: texts_at(input, &["path", "paths"]),
        globs: globs(input, "glob", &[WITHOUT_GIT]),
        file_type: text_at(input, &["type"]),
        ..ToolSearch::default()
    }
}
