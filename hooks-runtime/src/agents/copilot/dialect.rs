//! Decodes Copilot's hook payloads and encodes our replies to them.

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, reply, text_at, value_at};
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Origin, Outcome, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::transcript;

pub struct Copilot;

const TRANSCRIPT_WAIT: Duration = Duration::from_secs(2);

/// The argument names of Copilot's file tools. Its own names come first, and then those that it
/// uses when it runs Claude Code's hook entries.
const KEYS: FileKeys = FileKeys {
    path: &["path", "file_path"],
    added: &["file_text", "new_str", "content", "new_string"],
    range: &["view_range", "limit"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("COPILOT_PROJECT_DIR"),
    shell_session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    context_hooks: &[Hook::SessionStart, Hook::Prompt, Hook::BeforeTool, Hook::AfterTool],
    read_limit: ReadLimit {
        bytes: 20_480,
        lines: usize::MAX,
        advice: "with `forceReadLargeFiles: true`",
    },
    delivery: Delivery {
        opening_bytes: Some(100_000),
        denial_bytes: 100_000,
        // At a prompt only the last hook that adds context counts. After a tool, all share one limit.
        may_lose: |launch, hook| match hook {
            Hook::Prompt => super::health::has_other_prompt_hook(launch),
            hook => hook == Hook::AfterTool,
        },
        lost_at_resume: &[Hook::SessionStart, Hook::BeforeTool],
        ..Delivery::USUAL
    },
    echoes_stop_reason: true,
    can_ask: true,
    shell_session_can_mislead: true,
    reply_in_transcript: Some(reply_in_transcript),
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

/// Copilot has two payload formats, and both are decoded: its own, and an imitation of Claude
/// Code's that it sends when it runs Claude Code's hook entries.
impl Dialect for Copilot {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let input = value_at(payload, &["toolArgs", "tool_input"]).unwrap_or(&Value::Null);
        let call = text_at(payload, &["toolName", "tool_name"]).map(|name| call(name, input));
        let own = payload::origin(payload);
        let origin = match text_at(payload, &["parentAgentId", "parent_agent_id"]) {
            Some(parent) => Origin { session: Some(parent), subagent: own.session, ..own },
            None => own,
        };
        let kind = match (hook, call) {
            (Hook::SessionStart, _) => payload::start(payload),
            // A subagent has no start event; its task arrives as a prompt.
            (Hook::Prompt, _) if origin.subagent.is_some() => Kind::SubagentStart,
            (Hook::Prompt, _) => payload::prompt(text_at(payload, &["prompt"])),
            (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
            (Hook::AfterTool, Some(call)) => {
                let result =
                    value_at(payload, &["toolResult", "tool_result"]).and_then(text_of_success);
                let first_line = payload::count(&input["view_range"][0]).unwrap_or(1);
                // The text is compared with the file, since `view` can succeed and return none of
                // it.
                let outcome =
                    result.map_or(Outcome::Failed, |text| Outcome::Text { first_line, text });
                payload::after_tool(call, outcome, || exit_code(result?))
            }
            (Hook::BeforeTool | Hook::AfterTool, None) => Kind::UnnamedTool,
            (Hook::Compact, _) => Kind::Compacting,
            (Hook::Stop, _) => Kind::Stop { reply: None },
            _ => Kind::Other,
        };
        Event { origin, kind }
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        let (decision, reason) = match (&verdict.decision, hook) {
            (Decision::Deny(reason), Hook::Stop) => {
                return reply([
                    ("decision", Some("block".into())),
                    ("reason", Some(reason.as_str().into())),
                ]);
            }
            (Decision::Deny(reason), _) => (Some("deny"), Some(reason.as_str())),
            (Decision::Ask(reason), _) => (Some("ask"), Some(reason.as_str())),
            (Decision::NoObjection, _) => (None, None),
        };
        let context = verdict.context().filter(|_| CAPABILITIES.context_hooks.contains(&hook));
        reply([
            ("permissionDecision", decision.map(Value::from)),
            ("permissionDecisionReason", reason.map(Value::from)),
            ("additionalContext", context.map(Value::from)),
            ("systemMessage", verdict.notice().map(Value::from)),
        ])
    }

    /// Copilot sets this variable for hooks and not for its shell tool, so another agent that is
    /// started from that shell never inherits it.
    fn is_calling_through_other_entry(&self, environment: &Environment, _: &Value) -> bool {
        environment.get("COPILOT_PROJECT_DIR").is_some()
    }
}

fn reply_in_transcript(origin: &Origin<'_>) -> Option<String> {
    let path = Path::new(origin.transcript?);
    if let Some(stopped_at) = origin.turn_id.and_then(time_in) {
        wait_for_transcript(path, stopped_at);
    }
    transcript::last_record(path, |record| match record["type"].as_str()? {
        "assistant.message" => {
            Some(record["data"]["content"].as_str().unwrap_or_default().to_owned())
        }
        // Any reply before this belongs to an earlier turn.
        "user.message" => Some(String::new()),
        _ => None,
    })
}

/// Waits until the transcript has caught up with the stop. Copilot writes it in batches, some 50 ms
/// late. It records the start of this hook too, so a record as new as `stopped_at` will come.
fn wait_for_transcript(path: &Path, stopped_at: Timestamp) {
    let deadline = Instant::now() + TRANSCRIPT_WAIT;
    let last_time = || transcript::last_record(path, |record| Some(time_in(&record["timestamp"])));
    let is_behind = || last_time().is_none_or(|time| time.is_some_and(|time| time < stopped_at));
    while is_behind() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn time_in(value: &Value) -> Option<Timestamp> {
    match value.as_i64() {
        Some(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
        None => value.as_str()?.parse().ok(),
    }
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    if let ("apply_patch" | "Edit", Some(patch)) = (name, input.as_str()) {
        return payload::patch_call(name, patch);
    }
    let action = match name {
        "view" | "Read" => KEYS.read(input),
        "bash" | "powershell" | "Bash" => payload::shell(input),
        "create" | "edit" | "apply_patch" | "Write" | "Edit" => KEYS.edit(input),
        "grep"
        | "rg"
        | "glob"
        | "Grep"
        | "Glob"
        | "web_fetch"
        | "web_search"
        | "read_bash"
        | "list_bash"
        | "read_agent"
        | "list_agents"
        | "fetch_copilot_cli_documentation" => Action::Search,
        "skill" | "Skill" | "ask_user" | "AskUserQuestion" | "report_intent" | "exit_plan_mode"
        | "task_complete" | "sql" | "update_todo" | "TodoWrite" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn text_of_success(result: &Value) -> Option<&str> {
    (text_at(result, &["resultType", "result_type"]) == Some("success"))
        .then(|| text_at(result, &["textResultForLlm", "text_result_for_llm"]).unwrap_or_default())
}

/// The exit code from the status line that ends a shell result. Only the last line counts, since
/// the command's own output can imitate a status line.
fn exit_code(result: &str) -> Option<i32> {
    let status = result.lines().next_back()?.strip_prefix("<shellId: ")?.strip_suffix('>')?;
    status.split_once(" completed with exit code ")?.1.parse().ok()
}
