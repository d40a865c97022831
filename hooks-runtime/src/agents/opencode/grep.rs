//! The `grep` tool of OpenCode 1 and 2 and of Kilo, which are not told apart here.

use serde_json::Value;

use crate::agents::common::search_tools::{self, WITHOUT_GIT, is_off, is_on};
use crate::protocol::event::ToolCall;
use crate::shell::searches::{Query, QuerySyntax, ToolSearch};

pub fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let query = Query {
        // OpenCode 1 takes no notice of `literal`.
        syntax: if is_on(&input["literal"]) { QuerySyntax::Either } else { QuerySyntax::Regex },
        ignores_case: is_on(&input["ignoreCase"]) || is_off(&input["caseSensitive"]),
        ..search_tools::query(input)
    };
    let search = ToolSearch {
        query: Some(query),
        paths: search_tools::texts_at(input, &["path"]),
        // Given a file, OpenCode 1 prints from its neighbours too.
        widens_to_folder: true,
        globs: search_tools::globs(input, "include", &[WITHOUT_GIT]),
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}
