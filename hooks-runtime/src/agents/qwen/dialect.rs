//! Decodes Qwen Code's hook payloads and encodes our replies to them. It has Claude Code's protocol, with
//! tools of its own.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, text_at};
use crate::agents::common::search_tools::{self, WITHOUT_GIT};
use crate::agents::common::{forks, nested_hooks};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit, Respelling};
use crate::protocol::event::{Action, Event, Hook, Kind, Received, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::shell::searches::{Query, ToolSearch};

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
    // It announces a fork as a resume.
    parent_in_transcript: Some(|origin, _| forks::marked_parent(origin)),
    can_ask: true,
    respellings: &[Respelling::Unescaped],
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Qwen {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let mut event = nested_hooks::decode(hook, payload, call, outcome, exit_code);
        event.origin.has_busy_subagent =
            payload::background_tasks(payload).any(|task| task["status"] == "running");
        if hook == Hook::Prompt {
            // The event also follows each batch of tools, with no text. `submitted_prompt` alone cannot
            // tell the two apart, since a prompt from the history or from an editor lacks it.
            let text = text_at(payload, &["submitted_prompt", "prompt"]);
            event.kind = text.map_or(Kind::Other, |text| Kind::Prompt(payload::prompt(text)));
        }
        event
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        nested_hooks::encode(hook, verdict)
    }

    fn of_event(&self, payload: &Value) -> Option<&'static dyn Dialect> {
        nested_hooks::AfterFailure(Self).if_answering(payload)
    }
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read_file" => KEYS.read(input),
        "run_shell_command" => payload::shell(input),
        "write_file" | "edit" | "notebook_edit" => KEYS.edit(input),
        "grep_search" | "search_file_content" => return grep_call(name, input),
        "glob" | "list_directory" | "lsp" | "web_search" | "list_agents" => Action::Search,
        "skill" | "tool_search" | "todo_write" | "ask_user_question" | "enter_plan_mode"
        | "exit_plan_mode" | "get_goal" | "update_goal" | "structured_output" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let search = ToolSearch {
        query: Some(Query { ignores_case: true, ..search_tools::query(input) }),
        paths: search_tools::texts_at(input, &["path"]),
        globs: search_tools::globs(input, "glob", &[WITHOUT_GIT]),
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}

fn outcome<'a>(_: &ToolCall<'a>, response: &'a Value) -> Received<'a> {
    let Some(content) = response["llmContent"].as_str() else { return Received::Ran };
    partial_read(content).unwrap_or(Received::Text { first_line: 1, text: content })
}

/// A result that holds only a part of a file begins with a notice that says which.
fn partial_read(content: &str) -> Option<Received<'_>> {
    let (range, text) = content.strip_prefix("Showing lines ")?.split_once("\n\n---\n\n")?;
    let (first_line, _) = range.split_once('-')?;
    Some(Received::Text { first_line: first_line.parse().ok()?, text })
}

/// The exit code from the three lines that end the result of a finished command. Only those count, since
/// the command's own output can imitate them.
fn exit_code(payload: &Value) -> Option<i32> {
    if payload["tool_input"]["is_background"] == true {
        return None;
    }

    let result = payload["error"].as_str().or(payload["tool_response"]["llmContent"].as_str())?;
    let mut lines = result.lines().rev();
    if !lines.next()?.starts_with("Process Group PGID: ") || lines.next()? != "Signal: (none)" {
        return None;
    }
    lines.next()?.strip_prefix("Exit Code: ")?.parse().ok()
}
