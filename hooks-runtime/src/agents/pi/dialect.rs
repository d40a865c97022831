//! Pi's tools and their results.

use serde_json::Value;

use crate::agents::common::payload::{self, FileKeys};
use crate::agents::common::plugin::{PluginDialect, TEXT_BYTES};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Action, Hook, Received, ToolCall};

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
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

pub static DIALECT: PluginDialect = PluginDialect {
    capabilities: &CAPABILITIES,
    call,
    outcome,
    exit_code: |result| result["structuredContent"]["exit_code"].as_i64(),
};

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let mut action = match name {
        "read" => KEYS.read(input),
        "bash" | "powershell" => payload::shell(input),
        "write" | "edit" => KEYS.edit(input),
        "grep" | "find" | "ls" => Action::Search,
        _ => Action::Other,
    };
    // Pi drops the `@` with which people mention a file, and which models copy.
    match &mut action {
        Action::Read { path, .. } => *path = path.strip_prefix('@').unwrap_or(path),
        Action::Edit(edits) => {
            edits.iter_mut().for_each(|it| it.path = it.path.strip_prefix('@').unwrap_or(it.path))
        }
        _ => {}
    }
    payload::tool_call(name, input, action)
}

fn outcome<'a>(_: &ToolCall<'a>, result: &'a Value) -> Received<'a> {
    let first_line = payload::count(&result["input"]["offset"]).unwrap_or(1);
    match result["content"][0]["text"].as_str() {
        _ if result["isError"] == true => Received::Failed,
        text => text.map_or(Received::Ran, |text| Received::Text { first_line, text }),
    }
}
