//! Decodes Gemini's hook payloads and encodes our replies to them.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, object, reply, text_at};
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit, Respelling};
use crate::protocol::event::{Action, Event, Hook, Kind, Prompt, Received, ToolCall};
use crate::protocol::verdict::Verdict;

pub struct Gemini;

/// The largest tool result that reaches the model whole. The hook still sees all of a larger one,
/// but the model gets it cut.
const RESULT_BYTES: usize = 64 * 1024;
const PARTIAL_NOTICE: &str = "\nIMPORTANT: The file content has been truncated.";
const PARTIAL_CONTENT: &str = "--- FILE CONTENT (truncated) ---\n";

const KEYS: FileKeys = FileKeys {
    path: &["file_path", "absolute_path"],
    added: &["content", "new_string"],
    range: &["limit", "start_line", "end_line"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("GEMINI_PROJECT_DIR"),
    hook_session_variable: Some("GEMINI_SESSION_ID"),
    context_hooks: &[Hook::SessionStart, Hook::Prompt, Hook::AfterTool],
    context_bytes: 30_000,
    delivery: Delivery {
        opening_bytes: Some(100_000),
        denial_bytes: 100_000,
        alters: |text| text.contains(['<', '>']),
        may_lose: |_, hook| hook == Hook::SessionStart,
        lost_at_resume: &[Hook::SessionStart],
    },
    read_limit: ReadLimit {
        bytes: RESULT_BYTES as u64,
        lines: 2_000,
        advice: "in ranges of at most 2,000 lines and 60 KB, with `start_line` and `end_line`",
    },
    reads_only_below_launch: true,
    drops_start_context: true,
    echoes_stop_reason: true,
    marks_context_loss: Some(follows_compression),
    has_powershell_on_windows: true,
    respellings: &[
        Respelling::WithoutNul,
        Respelling::WithoutStrayMention,
        Respelling::TildeAsName,
        Respelling::PercentDecoded,
        Respelling::EndOfLongerPath,
    ],
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Gemini {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let call = text_at(payload, &["tool_name"]).map(|name| call(name, &payload["tool_input"]));
        let kind = match (hook, call) {
            (Hook::SessionStart, _) => payload::start(payload),
            (Hook::Prompt, _) => Kind::Prompt(prompt(payload["prompt"].as_str().unwrap_or(""))),
            (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
            (Hook::AfterTool, Some(call)) => {
                let response = &payload["tool_response"];
                payload::after_tool(call, response, outcome(response), || exit_code(response))
            }
            (Hook::BeforeTool | Hook::AfterTool, None) => Kind::UnnamedTool,
            (Hook::Stop, _) => Kind::Stop { reply: text_at(payload, &["prompt_response"]) },
            // The `auto` trigger fires before every request to the model, whether or not anything
            // is compressed, so only a manual one counts.
            (Hook::Compact, _) if payload["trigger"] == "manual" => Kind::Compacting,
            _ => Kind::Other,
        };
        Event { origin: payload::origin(payload), kind }
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        let event_name = match hook {
            Hook::SessionStart => Some("SessionStart"),
            Hook::Prompt => Some("BeforeAgent"),
            Hook::AfterTool => Some("AfterTool"),
            _ => None,
        };
        let specific = match (event_name, verdict.context()) {
            (Some(name), Some(context)) => object([
                ("hookEventName", Some(name.into())),
                ("additionalContext", Some(context.into())),
            ]),
            _ => None,
        };
        reply([
            ("decision", verdict.denial().map(|_| "deny".into())),
            ("reason", verdict.denial().map(Value::from)),
            ("hookSpecificOutput", specific),
            ("systemMessage", verdict.notice().map(Value::from)),
        ])
    }
}

/// Whether a transcript line shows that the context was compressed. Gemini itself writes this fixed
/// reply, in the model's name, after each summary.
fn follows_compression(line: &[u8]) -> bool {
    const REPLY: &str = "Got it. Thanks for the additional context!";
    if memchr::memmem::find(line, REPLY.as_bytes()).is_none() {
        return false;
    }
    serde_json::from_slice::<Value>(line)
        .is_ok_and(|record| record["type"] == "gemini" && record["content"][0]["text"] == REPLY)
}

/// In headless mode, Gemini pastes the context from session start in front of the user's words.
fn prompt(text: &str) -> Prompt<'_> {
    let pasted =
        text.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    let Some((context, words)) = pasted else { return payload::prompt(text) };
    let words = words.strip_prefix("\n\n").unwrap_or(words);
    Prompt { start_context: Some(context), ..payload::prompt(words) }
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read_file" => KEYS.read(input),
        "run_shell_command" => payload::shell(input),
        "write_file" | "replace" => KEYS.edit(input),
        "grep_search" | "search_file_content" => return super::searches::grep(name, input),
        "read_many_files" => return super::searches::read_many_files(name, input),
        "list_directory"
        | "glob"
        | "google_web_search"
        | "list_background_processes"
        | "read_background_output" => Action::Search,
        "activate_skill" | "ask_user" | "update_topic" | "write_todos" | "enter_plan_mode"
        | "exit_plan_mode" | "complete_task" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn outcome(response: &Value) -> Received<'_> {
    if !response["error"].is_null() {
        return Received::Failed;
    }
    match response["llmContent"].as_str() {
        Some(content) if content.len() <= RESULT_BYTES => {
            partial_read(content).unwrap_or(Received::Text { first_line: 1, text: content })
        }
        _ => Received::Ran,
    }
}

/// A result that holds only a part of a file begins with a notice that says which.
fn partial_read(content: &str) -> Option<Received<'_>> {
    let (notice, text) = content.strip_prefix(PARTIAL_NOTICE)?.split_once(PARTIAL_CONTENT)?;
    let (_, range) = notice.split_once("Showing lines ")?;
    let (first_line, _) = range.split_once('-')?;
    Some(Received::Text { first_line: first_line.parse().ok()?, text })
}

/// The exit code in a shell result, where it is certain. The result of a command that ran to its
/// end has a last line with its process group. The line before that gives the exit code unless it
/// is 0. Only these two lines count, since the command's own output can imitate them.
fn exit_code(response: &Value) -> Option<i32> {
    if !response["error"].is_null() {
        return None;
    }

    let content = response["llmContent"].as_str()?;
    let mut lines = content.trim_end_matches("\n</untrusted_context>").lines().rev();
    if !lines.next()?.starts_with("Process Group PGID: ") {
        return None;
    }
    let status = lines.next()?;
    if status.starts_with("Signal: ") || status.starts_with("Background PIDs") {
        return None;
    }
    status.strip_prefix("Exit Code: ").map_or(Some(0), |code| code.parse().ok())
}
