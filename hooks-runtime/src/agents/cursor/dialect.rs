//! Decodes Cursor's hook payloads and encodes our replies to them. This was written from Cursor's
//! documentation, and has not been run against Cursor itself.

use std::path::Path;

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, reply, text_at};
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, Delivery};
use crate::protocol::event::{Action, Event, Hook, Kind, Origin, Outcome, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::transcript;

pub struct Cursor;

/// The arguments of Cursor's tools are undocumented, so every likely spelling is accepted.
const KEYS: FileKeys = FileKeys {
    path: &["file_path", "path", "notebook_path", "target_file", "absolute_path"],
    added: &["content", "new_string"],
    range: &["limit", "start_line", "end_line", "view_range", "pages"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("CURSOR_PROJECT_DIR"),
    context_hooks: &[Hook::SessionStart, Hook::AfterTool],
    // How much of its added context arrives has not been measured.
    delivery: Delivery { may_lose: |_, _| true, ..Delivery::USUAL },
    echoes_stop_reason: true,
    reply_in_transcript: Some(reply_in_transcript),
    has_powershell_on_windows: true,
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Cursor {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let call = text_at(payload, &["tool_name"]).map(|name| call(name, &payload["tool_input"]));
        let kind = match (hook, call) {
            (Hook::SessionStart, _) => payload::start(payload),
            (Hook::Prompt, _) => payload::prompt(text_at(payload, &["prompt"])),
            (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
            (Hook::AfterTool, Some(call)) => {
                let outcome = outcome(&call);
                payload::after_tool(call, outcome, || None)
            }
            (Hook::BeforeTool | Hook::AfterTool, None) => Kind::UnnamedTool,
            (Hook::Compact, _) => Kind::Compacting,
            // A turn that the user aborted must not be sent back to work.
            (Hook::Stop, _)
                if text_at(payload, &["status"]).is_none_or(|status| status == "completed") =>
            {
                Kind::Stop { reply: None }
            }
            _ => Kind::Other,
        };
        let common = payload::origin(payload);
        let origin = Origin {
            session: text_at(payload, &["conversation_id"]).or(common.session),
            working_dir: common.working_dir.or(payload["workspace_roots"][0].as_str()),
            ..common
        };
        Event { origin, kind }
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        match (hook, verdict.denial()) {
            (Hook::Stop, reason) => reply([("followup_message", reason.map(Value::from))]),
            (Hook::SessionStart | Hook::AfterTool, _) => {
                reply([("additional_context", verdict.context().map(Value::from))])
            }
            (_, reason) => reply([
                ("permission", reason.map(|_| "deny".into())),
                ("agent_message", reason.map(Value::from)),
                ("user_message", reason.and_then(|reason| reason.lines().next()).map(Value::from)),
            ]),
        }
    }

    /// Cursor is recognised by its payload. The `CURSOR_VERSION` variable would not do, because
    /// another agent that is started in Cursor's terminal inherits it.
    fn is_calling_through_other_entry(&self, _: &Environment, payload: &Value) -> bool {
        !payload["cursor_version"].is_null()
    }
}

fn reply_in_transcript(origin: &Origin<'_>) -> Option<String> {
    transcript::last_record(Path::new(origin.transcript?), |record| {
        let parts =
            record["message"]["content"].as_array().filter(|_| record["role"] == "assistant")?;
        Some(parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"))
    })
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "Read" => KEYS.read(input),
        "Shell" => payload::shell(input),
        "Write" | "Delete" => KEYS.edit(input),
        "Grep" | "Glob" => Action::Search,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

/// The shape of a read's output is undocumented. So a successful read that asked for the whole file
/// is assumed to have delivered all of it.
fn outcome<'a>(call: &ToolCall<'a>) -> Outcome<'a> {
    match call.action {
        Action::Read { whole: true, .. } => Outcome::WholeFile,
        _ => Outcome::Ran,
    }
}
