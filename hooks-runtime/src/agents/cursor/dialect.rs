//! Decodes Cursor's hook payloads and encodes our replies to them. This was tried with Cursor's own hook
//! runner, but not in its editor or its CLI.

use std::path::Path;

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::payload::{self, FileKeys, reply, text_at};
use crate::agents::common::search_tools::{self, WITHOUT_GIT};
use crate::base::environment::Environment;
use crate::patterns::wildcards::Options;
use crate::protocol::capabilities::{Capabilities, Delivery};
use crate::protocol::event::{Action, Event, Hook, Kind, Origin, Received, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::transcript;
use crate::shell::searches::{Query, ToolSearch};

pub struct Cursor;

/// Its hook runner uses `file_path`. The editor was not measured, so every likely spelling is accepted.
const KEYS: FileKeys = FileKeys {
    path: &["file_path", "path", "notebook_path", "target_file", "absolute_path"],
    added: &["content", "new_string"],
    range: &["limit", "start_line", "end_line", "view_range", "pages"],
};

static CAPABILITIES: Capabilities = Capabilities {
    hides_clear: true,
    project_variable: Some("CURSOR_PROJECT_DIR"),
    shell_session_variable: Some("CURSOR_CONVERSATION_ID"),
    // Its runner also takes context at a prompt and before a tool, but its documentation does not promise it.
    context_hooks: &[Hook::SessionStart, Hook::AfterTool],
    // How much of its added context arrives has not been measured.
    delivery: Delivery { may_lose: |_, _| true, ..Delivery::USUAL },
    echoes_stop_reason: true,
    others_run_its_entries: true,
    lost_payload: Some(
        "Nothing is enforced in Cursor here, because these hooks were set up for another agent. Run `ghost-setup init --platform cursor`.",
    ),
    reply_in_transcript: Some(reply_in_transcript),
    has_powershell_on_windows: true,
    respellings: &[],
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
            (Hook::Prompt, _) => payload::submitted_prompt(payload),
            (Hook::BeforeTool, Some(call)) => Kind::BeforeTool(call),
            (Hook::AfterTool, Some(call)) => {
                let outcome = if payload["error_message"].is_null() {
                    outcome(&call, &payload["tool_output"])
                } else {
                    Received::Failed
                };
                payload::after_tool(call, &Value::Null, outcome, || None)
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
        let reason = verdict.denial().map(Value::from);
        match hook {
            Hook::Stop => reply([("followup_message", reason)]),
            Hook::Compact => String::new(),
            // For a local tool, only `user_message` reaches the model.
            _ => reply([
                ("permission", reason.as_ref().map(|_| "deny".into())),
                ("agent_message", reason.clone()),
                ("user_message", reason),
                ("additional_context", verdict.context().map(Value::from)),
            ]),
        }
    }

    /// Another agent that is started in Cursor's terminal could inherit its variables, so they count only
    /// where the payload was lost.
    fn of_caller(
        &self,
        environment: &Environment,
        payload: &Value,
    ) -> Option<&'static dyn Dialect> {
        let has_lost_payload = payload.is_null() && environment.get("CURSOR_PROJECT_DIR").is_some();
        (has_lost_payload || !payload["cursor_version"].is_null()).then_some(&Self)
    }
}

fn reply_in_transcript(origin: &Origin<'_>) -> Option<String> {
    transcript::last_record(Path::new(origin.transcript?), |record| {
        if record["role"] != "assistant" {
            return None;
        }
        let parts = record["message"]["content"].as_array()?;
        let texts: Vec<_> = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        Some(texts.join("\n"))
    })
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "Read" => KEYS.read(input),
        "Shell" => payload::shell(input),
        "Write" | "Delete" => KEYS.edit(input),
        "Grep" => return grep_call(name, input),
        "Glob" | "List" | "ReadLints" | "Fetch" | "ListMcpResources" => Action::Search,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

/// The payload does not say whether the search ignores case or spans lines, so it is taken to do both.
fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    if matches!(input["output_mode"].as_str(), Some("files_with_matches" | "count")) {
        return search_tools::listing(name, input);
    }
    let search = ToolSearch {
        query: Some(Query { ignores_case: true, spans_lines: true, ..search_tools::query(input) }),
        paths: search_tools::texts_at(input, &["file_path", "path"]),
        globs: search_tools::globs(input, "glob", &[WITHOUT_GIT]),
        glob_options: Options { ignores_case: true, ..Options::default() },
        follows_links: true,
        ..ToolSearch::default()
    };
    search_tools::printing(name, input, search)
}

/// A read's arguments do not show its range, so the length of its result is all there is to go by. A
/// client that gives no length is taken at its word, or nothing could ever be read.
fn outcome<'a>(call: &ToolCall<'a>, output: &Value) -> Received<'a> {
    let Action::Read { whole, .. } = call.action else { return Received::Ran };
    // The output is an object, or its JSON in a string.
    let parsed = output.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    match payload::count(&parsed.as_ref().unwrap_or(output)["content_length"]) {
        Some(length) => Received::Length(length),
        None if whole => Received::WholeFile,
        None => Received::Ran,
    }
}
