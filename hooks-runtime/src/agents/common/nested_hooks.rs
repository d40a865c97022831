//! The protocol that Claude Code defined and others follow, with its `hookSpecificOutput` replies.

use serde_json::Value;

use super::dialect::Dialect;
use super::payload::{self, FileKeys, object, reply, text_at};
use super::search_tools;
use super::setup::FAILURE_EVENT;
use crate::patterns::globs;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Event, Hook, Kind, Received, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};

pub fn decode<'a>(
    hook: Hook,
    payload: &'a Value,
    call: impl Fn(&'a str, &'a Value) -> ToolCall<'a>,
    outcome: impl Fn(&ToolCall<'a>, &'a Value) -> Received<'a>,
    exit: impl Fn(&Value) -> Option<i32>,
) -> Event<'a> {
    let call = text_at(payload, &["tool_name"]).map(|name| call(name, &payload["tool_input"]));
    let kind = match (hook, call) {
        (Hook::SessionStart, _) => payload::start(payload),
        (Hook::SubagentStart, _) => Kind::SubagentStart,
        (Hook::Prompt, _) => payload::submitted_prompt(payload),
        (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
        (Hook::AfterTool, Some(call)) => {
            let response = &payload["tool_response"];
            let outcome = if !payload["error"].is_null() {
                Received::Failed
            } else if call.seems_to_read() {
                Received::Text { first_line: 1, text: payload::longest_text(response) }
            } else {
                outcome(&call, response)
            };
            let result = if response.is_null() { &payload["error"] } else { response };
            payload::after_tool(call, result, outcome, || exit(payload))
        }
        (Hook::Stop, _) => Kind::Stop { reply: text_at(payload, &["last_assistant_message"]) },
        // A real compaction is followed by a session start with the source `compact`, which resets
        // the gate. This event is ignored, since it can fire when nothing is compacted.
        (Hook::Compact, _) => Kind::Other,
        // The event for a whole batch lists calls that have each had an event of their own.
        (Hook::AfterTool, None) if payload["tool_calls"].is_array() => Kind::Other,
        (Hook::BeforeTool | Hook::AfterTool, None) => Kind::UnnamedTool,
    };
    Event { origin: payload::origin(payload), kind }
}

/// Classifies a tool call that uses Claude Code's tool names.
pub fn standard_call<'a>(keys: &FileKeys, name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "Read" => keys.read(input),
        "Bash" | "PowerShell" => payload::shell(input),
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => keys.edit(input),
        "Grep" => return grep_call(name, input),
        "Glob" | "WebSearch" | "ListAgents" => Action::Search,
        "ToolSearch" | "Skill" | "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode"
        | "TaskCreate" | "TaskUpdate" | "TaskList" | "TaskGet" | "TodoWrite"
        | "StructuredOutput" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

/// Spaces, and commas outside braces, part its globs.
fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let Some(mut search) = search_tools::standard_grep(input) else {
        return search_tools::listing(name, input);
    };
    let words = search.globs.iter().flat_map(|glob| glob.split_whitespace());
    search.globs = words.flat_map(globs::between_commas).map(str::to_owned).collect();
    search_tools::printing(name, input, search)
}

/// The lines that a `Read` result says it holds.
pub fn standard_outcome<'a>(_: &ToolCall<'a>, response: &'a Value) -> Received<'a> {
    let file = &response["file"];
    match (payload::count(&file["startLine"]), payload::count(&file["numLines"])) {
        (Some(first), Some(count @ 1..)) => {
            let first = first.max(1);
            // The token cap can cut a line short, and `numLines` counts that line all the same. So
            // the text itself has to be compared with the file.
            if file["truncatedByTokenCap"] == true {
                return Received::Text {
                    first_line: first,
                    text: file["content"].as_str().unwrap_or(""),
                };
            }
            Received::Lines(first..=first.saturating_add(count - 1))
        }
        _ => Received::Ran,
    }
}

pub fn event_name(hook: Hook) -> &'static str {
    match hook {
        Hook::SessionStart => "SessionStart",
        Hook::SubagentStart => "SubagentStart",
        Hook::Prompt => "UserPromptSubmit",
        Hook::BeforeTool => "PreToolUse",
        Hook::AfterTool => "PostToolUse",
        Hook::Compact => "PreCompact",
        Hook::Stop => "Stop",
    }
}

/// The dialect `D` at the event that follows a failed tool. A reply that names another event is refused.
pub struct AfterFailure<D>(pub D);

impl<D: Dialect> AfterFailure<D> {
    pub fn if_answering(&'static self, payload: &Value) -> Option<&'static dyn Dialect> {
        (payload["hook_event_name"] == FAILURE_EVENT).then_some(self)
    }
}

impl<D: Dialect> Dialect for AfterFailure<D> {
    fn capabilities(&self) -> &'static Capabilities {
        self.0.capabilities()
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        self.0.decode(hook, payload)
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        encode_for(FAILURE_EVENT, hook, verdict)
    }
}

pub fn encode(hook: Hook, verdict: &Verdict) -> String {
    encode_for(event_name(hook), hook, verdict)
}

fn encode_for(event: &str, hook: Hook, verdict: &Verdict) -> String {
    if hook == Hook::Compact {
        return String::new();
    }

    let notice = ("systemMessage", verdict.notice().map(Value::from));
    if hook == Hook::Stop {
        let Some(reason) = verdict.denial() else { return reply([notice]) };
        return reply([
            ("decision", Some("block".into())),
            ("reason", Some(reason.into())),
            notice,
        ]);
    }

    let (decision, reason) = match &verdict.decision {
        Decision::NoObjection => (None, None),
        Decision::Deny(reason) => (Some("deny".into()), Some(reason.as_str().into())),
        Decision::Ask(reason) => (Some("ask".into()), Some(reason.as_str().into())),
    };
    let context = verdict.context().map(Value::from);
    if decision.is_none() && context.is_none() {
        return reply([notice]);
    }

    let specific = object([
        ("hookEventName", Some(event.into())),
        ("permissionDecision", decision),
        ("permissionDecisionReason", reason),
        ("additionalContext", context),
    ]);
    reply([("hookSpecificOutput", specific), notice])
}
