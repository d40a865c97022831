//! The `grep` tool of OpenCode and Kilo.

use serde_json::Value;

use crate::agents::common::search_tools::{self, WITHOUT_GIT, is_off, is_on};
use crate::protocol::event::ToolCall;
use crate::shell::searches::{Query, QuerySyntax, ToolSearch};

/// What the tool searches when its path is a file.
#[derive(PartialEq)]
pub enum Reach {
    NamedFile,
    WholeFolder,
}

pub fn call<'a>(name: &'a str, input: &'a Value, reach: Reach) -> ToolCall<'a> {
    let query = Query {
        // OpenCode 1 takes no notice of `literal`.
        syntax: if is_on(&input["literal"]) { QuerySyntax::Either } else { QuerySyntax::Regex },
        ignores_case: is_on(&input["ignoreCase"]) || is_off(&input["caseSensitive"]),
        ..search_tools::query(input)
    };
    let search = ToolSearch {
        query: Some(query),
        paths: search_tools::texts_at(input, &["path"]),
        widens_to_folder: reach == Reach::WholeFolder,
        globs: search_tools::globs(input, "include", &[WITHOUT_GIT]),
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}
