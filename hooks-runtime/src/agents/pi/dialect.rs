//! Pi's tools and their results.

use serde_json::Value;

use crate::agents::common::payload::{self, FileKeys};
use crate::agents::common::plugin::{PluginDialect, TEXT_BYTES};
use crate::agents::common::search_tools::{self, is_on};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit, Respelling};
use crate::protocol::event::{Action, Hook, Received, ToolCall};
use crate::shell::searches::{Query, QuerySyntax, ToolSearch};

const KEYS: FileKeys =
    FileKeys { path: &["path"], added: &["content", "newText"], range: &["limit"] };

static CAPABILITIES: Capabilities = Capabilities {
    shell_session_variable: Some("PI_SESSION_ID"),
    context_hooks: &[Hook::SessionStart, Hook::Prompt, Hook::AfterTool],
    delivery: Delivery {
        opening_bytes: Some(TEXT_BYTES),
        denial_bytes: TEXT_BYTES,
        ..Delivery::USUAL
    },
    read_limit: ReadLimit {
        bytes: 50_000,
        lines: 2_000,
        advice: "in pages of at most 2,000 lines and 50 KB, with `offset` and `limit`",
    },
    // Older versions drop the `@` of a mention, and newer ones keep it.
    respellings: &[
        Respelling::WithoutMention,
        Respelling::PlainSpaces,
        Respelling::NarrowSpaceInTime,
        Respelling::CurlyApostrophes,
    ],
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

pub static DIALECT: PluginDialect = PluginDialect {
    capabilities: &CAPABILITIES,
    call,
    outcome,
    exit_code: |result| result["structuredContent"]["exit_code"].as_i64(),
    other_major: None,
};

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read" => KEYS.read(input),
        "bash" | "powershell" => payload::shell(input),
        "write" | "edit" => KEYS.edit(input),
        "grep" => return grep_call(name, input),
        "find" | "ls" => Action::Search,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let query = Query {
        syntax: if is_on(&input["literal"]) { QuerySyntax::Literal } else { QuerySyntax::Regex },
        ignores_case: is_on(&input["ignoreCase"]),
        ..search_tools::query(input)
    };
    let search = ToolSearch {
        query: Some(query),
        paths: search_tools::texts_at(input, &["path"]),
        // It does search git's own files, but finds no text in these many.
        globs: search_tools::globs(input, "glob", &["!**/.git/objects/"]),
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}

fn outcome<'a>(_: &ToolCall<'a>, result: &'a Value) -> Received<'a> {
    if result["isError"] == true {
        return Received::Failed;
    }
    let Some(text) = result["content"][0]["text"].as_str() else { return Received::Ran };
    let first_line = payload::count(&result["input"]["offset"]).unwrap_or(1);
    Received::Text { first_line, text }
}
