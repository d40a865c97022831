//! Decodes Qwen Code's hook payloads and encodes our replies to them. It has Claude Code's protocol, with
//! tools of its own.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::nested_hooks;
use crate::agents::common::payload::{self, FileKeys, text_at};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Received, ToolCall};
use crate::protocol::verdict::Verdict;

pub struct Qwen;

const KEYS: FileKeys = FileKeys {
    path: &["file_path", "notebook_path"],
    added: &["content", "new_string", "new_source"],
    range: &["offset", "limit"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("QWEN_PROJECT_DIR"),
    hook_session_variable: Some("QWEN_CODE_SESSION_ID"),
    shell_session_variable: Some("QWEN_CODE_SESSION_ID"),
    context_hooks: &[Hook::SessionStart, Hook::Prompt, Hook::AfterTool],
    delivery: Delivery {
        opening_bytes: Some(60_000),
        alters: |text| text.contains(['<', '>']),
        // This context is part of the system prompt, where the next start's replaces it.
        lost_at_resume: &[Hook::SessionStart],
        ..Delivery::USUAL
    },
    read_limit: ReadLimit {
        bytes: 24_000,
        lines: 1_000,
        advice: "in pages of at most 1,000 lines and 24 KB, with `offset` (from 0) and `limit`",
    },
    reads_only_below_launch: true,
    echoes_stop_reason: true,
    can_ask: true,
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Qwen {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let mut event = nested_hooks::decode(hook, payload, call, outcome, exit_code);
        let tasks = payload["background_tasks"].as_array().into_iter().flatten();
        event.origin.has_busy_subagent = tasks.into_iter().any(|task| task["status"] == "running");
        if hook == Hook::Prompt {
            // The event also follows each batch of tools, with no text. `submitted_prompt` alone cannot
            // tell the two apart, since a prompt from the history or from an editor lacks it.
            let text = text_at(payload, &["submitted_prompt", "prompt"]);
            event.kind = text.map_or(Kind::Other, |text| payload::prompt(Some(text)));
        }
        event
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        nested_hooks::encode(hook, verdict)
    }
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read_file" => KEYS.read(input),
        "run_shell_command" => payload::shell(input),
        "write_file" | "edit" | "notebook_edit" => KEYS.edit(input),
        "glob" | "grep_search" | "list_directory" | "lsp" | "web_search" | "list_agents" => {
            Action::Search
        }
        "skill" | "tool_search" | "todo_write" | "ask_user_question" | "enter_plan_mode"
        | "exit_plan_mode" | "get_goal" | "update_goal" | "structured_output" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn outcome<'a>(_: &ToolCall<'a>, response: &'a Value) -> Received<'a> {
    let Some(content) = response["llmContent"].as_str() else { return Received::Ran };
    let partial = || {
        let (notice, text) = content.strip_prefix("Showing lines ")?.split_once("\n\n---\n\n")?;
        Some(Received::Text { first_line: notice.split_once('-')?.0.parse().ok()?, text })
    };
    partial().unwrap_or(Received::Text { first_line: 1, text: content })
}

/// The exit code from the three lines that end the result of a finished command. Only those count, since
/// the command's own output can imitate them.
fn exit_code(payload: &Value) -> Option<i32> {
    let result = payload["error"].as_str().or(payload["tool_response"]["llmContent"].as_str());
    let mut lines =
        result.filter(|_| payload["tool_input"]["is_background"] != true)?.lines().rev();
    lines.next().filter(|line| line.starts_with("Process Group PGID: "))?;
    lines.next().filter(|line| *line == "Signal: (none)")?;
    lines.next()?.strip_prefix("Exit Code: ")?.parse().ok()
}
