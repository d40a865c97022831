//! The tools of both major versions of OpenCode, and their results.

use serde_json::Value;

use super::grep::{self, Reach};
use crate::agents::common::payload::{self, FileKeys};
use crate::agents::common::plugin::{PluginDialect, TEXT_BYTES};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit, Respelling};
use crate::protocol::event::{Action, Received, ToolCall};

const KEYS: FileKeys =
    FileKeys { path: &["filePath"], added: &["content", "newString"], range: &["limit"] };

const KEYS_OF_VERSION_2: FileKeys = FileKeys { path: &["path"], ..KEYS };

/// Kilo's tools whose names look like an MCP server's.
const OTHER_OWN_TOOLS: [&str; 5] =
    ["background_process", "cron_create", "cron_delete", "cron_list", "schedule_wakeup"];

pub const CAPABILITIES: Capabilities = Capabilities {
    hides_clear: true,
    // The plugin sets this, since the client names no session in its shell.
    shell_session_variable: Some("GHOST_OPENCODE_SESSION"),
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
    has_powershell_on_windows: true,
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

pub const DIALECT: PluginDialect = PluginDialect {
    capabilities: &CAPABILITIES,
    call,
    outcome,
    exit_code,
    other_major: Some((2, &VERSION_2)),
};

static VERSION_2: PluginDialect = PluginDialect {
    capabilities: &Capabilities {
        own_rules: super::rules::OWN_RULES_OF_VERSION_2,
        respellings: &[
            Respelling::PlainSpaces,
            Respelling::NarrowSpaceInTime,
            Respelling::CurlyApostrophes,
        ],
        ..CAPABILITIES
    },
    call: call_of_version_2,
    outcome,
    exit_code,
    other_major: None,
};

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read" => KEYS.read(input),
        "bash" => payload::shell(input),
        "write" | "edit" | "multiedit" => KEYS.edit(input),
        "apply_patch" => {
            return patch_call(name, input);
        }
        "grep" => return grep::call(name, input, Reach::WholeFolder),
        "glob" | "list" | "lsp" | "websearch" | "codesearch" => Action::Search,
        "skill" | "todowrite" | "todoread" | "question" | "plan_enter" | "plan_exit"
        | "invalid" => Action::Harmless,
        _ => Action::Other,
    };
    let has_bare_server_name =
        action == Action::Other && name.contains('_') && !OTHER_OWN_TOOLS.contains(&name);
    ToolCall { has_bare_server_name, ..payload::tool_call(name, input, action) }
}

fn call_of_version_2<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read" => KEYS_OF_VERSION_2.read(input),
        "shell" => payload::shell(input),
        "write" | "edit" => KEYS_OF_VERSION_2.edit(input),
        "patch" => return patch_call(name, input),
        "grep" => return grep::call(name, input, Reach::NamedFile),
        _ => return call(name, input),
    };
    payload::tool_call(name, input, action)
}

fn patch_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    payload::patch_call(name, input["patchText"].as_str().unwrap_or(""))
}

/// The text is compared with the file, since a long line is cut with no sign of it in the result's fields.
fn outcome<'a>(_: &ToolCall<'a>, result: &'a Value) -> Received<'a> {
    let Some(text) = result["output"].as_str() else { return Received::Ran };
    let first_line = payload::count(&result["metadata"]["display"]["lineStart"])
        .or_else(|| first_line_in_heading(text))
        .unwrap_or(1);
    Received::Text { first_line, text }
}

/// Version 2 begins with `Read file NAME, lines FIRST-LAST`.
fn first_line_in_heading(text: &str) -> Option<usize> {
    let (_, range) = text.lines().next()?.rsplit_once(", lines ")?;
    range.split_once('-')?.0.parse().ok()
}

fn exit_code(result: &Value) -> Option<i64> {
    result["metadata"]["exit"].as_i64()
}
