//! Decodes Copilot's hook payloads and encodes our replies to them.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, reply, text_at, value_at};
use crate::agents::common::search_tools;
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Origin, Received, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};

pub struct Copilot;

/// The argument names of Copilot's file tools. Its own names come first, and then those that it
/// uses when it runs Claude Code's hook entries.
const KEYS: FileKeys = FileKeys {
    path: &["path", "file_path"],
    added: &["file_text", "new_str", "content", "new_string"],
    range: &["view_range", "limit"],
};

static CAPABILITIES: Capabilities = Capabilities {
    hides_clear: true,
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
    others_run_its_entries: true,
    shell_session_can_mislead: true,
    reply_in_transcript: Some(super::transcript::awaited_reply),
    parent_in_transcript: Some(super::transcript::parent),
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
            (Hook::Prompt, _) => payload::submitted_prompt(payload),
            (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
            (Hook::AfterTool, Some(call)) => {
                let whole =
                    value_at(payload, &["toolResult", "tool_result"]).unwrap_or(&Value::Null);
                let result = text_of_success(whole);
                let first_line = payload::count(&input["view_range"][0]).unwrap_or(1);
                // The text is compared with the file, since `view` can succeed and return none of
                // it.
                let outcome =
                    result.map_or(Received::Failed, |text| Received::Text { first_line, text });
                payload::after_tool(call, whole, outcome, || exit_code(result?))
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
            (Decision::NoObjection, Hook::Stop) => return last_words(verdict),
            (Decision::Deny(reason), _) => (Some("deny"), Some(reason.as_str())),
            (Decision::Ask(reason), _) => (Some("ask"), Some(reason.as_str())),
            (Decision::NoObjection, _) => (None, None),
        };
        let context =
            if CAPABILITIES.context_hooks.contains(&hook) { verdict.context() } else { None };
        reply([
            ("permissionDecision", decision.map(Value::from)),
            ("permissionDecisionReason", reason.map(Value::from)),
            ("additionalContext", context.map(Value::from)),
            ("systemMessage", verdict.notice().map(Value::from)),
        ])
    }

    /// Copilot CLI sets its variable for hooks and not for its shell tool, so another agent that is
    /// started from that shell never inherits it. VS Code sets none, and is known by its payload.
    fn of_caller(
        &self,
        environment: &Environment,
        payload: &Value,
    ) -> Option<&'static dyn Dialect> {
        if environment.get("COPILOT_PROJECT_DIR").is_some() {
            return Some(&Self);
        }
        (payload["hook_event_name"].is_string() && payload["timestamp"].is_string())
            .then_some(&super::vscode::VsCode)
    }
}

/// What the user is told when a turn ends. Copilot CLI hides a `systemMessage`, but shows a line of
/// progress. Both are one object, so that a version which knows no such lines still gets valid JSON.
fn last_words(verdict: &Verdict) -> String {
    let Some(notice) = verdict.notice() else { return String::new() };
    reply([
        ("type", Some("progress".into())),
        ("message", Some(notice.as_str().into())),
        ("systemMessage", Some(notice.into())),
    ])
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    if let ("apply_patch" | "Edit", Some(patch)) = (name, input.as_str()) {
        return payload::patch_call(name, patch);
    }
    let action = match name {
        "view" | "Read" => KEYS.read(input),
        "bash" | "powershell" | "Bash" => payload::shell(input),
        "create" | "edit" | "apply_patch" | "Write" | "Edit" => KEYS.edit(input),
        "grep" | "rg" | "Grep" => return grep_call(name, input),
        "glob"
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
    ToolCall { has_bare_server_name: name.contains('-'), ..payload::tool_call(name, input, action) }
}

fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let Some(mut search) = search_tools::standard_grep(input) else {
        return search_tools::listing(name, input);
    };
    search.file_type = match search.file_type {
        Some("tsx") => Some("ts"),
        Some("jsx") => Some("js"),
        other => other,
    };
    search_tools::printing(name, input, search)
}

fn text_of_success(result: &Value) -> Option<&str> {
    if text_at(result, &["resultType", "result_type"]) != Some("success") {
        return None;
    }
    Some(text_at(result, &["textResultForLlm", "text_result_for_llm"]).unwrap_or(""))
}

/// The exit code from the status line that ends a shell result. Only the last line counts, since
/// the command's own output can imitate a status line.
fn exit_code(result: &str) -> Option<i32> {
    let status = result.lines().next_back()?.strip_prefix("<shellId: ")?.strip_suffix('>')?;
    let (_, code) = status.split_once(" completed with exit code ")?;
    code.parse().ok()
}
