//! The protocol for agents that people build themselves; see `docs/custom-agents.md`.

use std::path::Path;

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::nested_hooks;
use crate::agents::common::payload::{self, FileKeys, text_at};
use crate::agents::common::search_tools;
use crate::base::files;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Event, Hook, Kind, Prompt, ToolCall};
use crate::protocol::verdict::Verdict;

pub struct Custom;

/// The largest transcript that is read to see whether the conversation was wiped. A larger one
/// cannot have just been wiped, and is not worth reading on every prompt.
const WIPED_TRANSCRIPT_BYTES: u64 = 256 * 1024;

/// A custom agent may copy the tools of any known agent, so all of their spellings are accepted.
const KEYS: FileKeys = FileKeys {
    path: &["file_path", "path", "notebook_path", "target_file", "absolute_path"],
    added: &["content", "new_string"],
    range: &["limit", "start_line", "end_line", "view_range", "pages"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    hook_session_variable: Some("CLAUDE_SESSION_ID"),
    credits_before_tool: true,
    echoes_stop_reason: true,
    ..Capabilities::USUAL
};

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    // Unlike Claude Code's, this agent's `Grep` may print lines without being asked to.
    if name == "Grep" && input["output_mode"].is_null() {
        return search_tools::printing(name, input, search_tools::standard_search(input));
    }
    nested_hooks::standard_call(&KEYS, name, input)
}

impl Dialect for Custom {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let mut event =
            nested_hooks::decode(hook, payload, call, nested_hooks::standard_outcome, |_| None);
        event.origin.conversation = text_at(payload, &["conversation_id"]);
        match hook {
            Hook::Compact => event.kind = Kind::Compacting,
            Hook::Prompt => {
                let prompt = payload::prompt(prompt_text(payload).unwrap_or(""));
                event.kind =
                    Kind::Prompt(Prompt { messages_seen: user_messages(payload), ..prompt });
            }
            _ => {}
        }
        event
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        if hook != Hook::SessionStart {
            return nested_hooks::encode(hook, verdict);
        }
        match verdict.context() {
            Some(summary) => summary + "\n",
            None => String::new(),
        }
    }
}

fn prompt_text(payload: &Value) -> Option<&str> {
    let keys = ["prompt", "user_prompt", "userPrompt", "input", "text", "message", "content"];
    keys.into_iter().find_map(|key| first_text(&payload[key]))
}

fn first_text(value: &Value) -> Option<&str> {
    match value {
        Value::Array(items) => items.iter().find_map(first_text),
        Value::Object(_) => {
            ["text", "content", "prompt"].into_iter().find_map(|key| first_text(&value[key]))
        }
        _ => value.as_str().filter(|text| !text.is_empty()),
    }
}

/// The number of user messages in the transcript. It is `None` unless a transcript is really there
/// and in a form that we understand.
fn user_messages(payload: &Value) -> Option<usize> {
    if let Some(messages) = payload["transcript"].as_array() {
        return count_user_messages(messages);
    }
    let path = Path::new(text_at(payload, &["transcript_path"])?);
    let Ok(Some(bytes)) = files::read_bytes(path, WIPED_TRANSCRIPT_BYTES) else { return None };
    let records: Vec<Value> =
        serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>().ok()?;
    match records.as_slice() {
        [Value::Array(messages)] => count_user_messages(messages),
        messages => count_user_messages(messages),
    }
}

fn count_user_messages(messages: &[Value]) -> Option<usize> {
    let speakers: Vec<_> =
        messages.iter().filter_map(|message| text_at(message, &["role", "type"])).collect();
    let from_user = speakers.iter().filter(|speaker| matches!(**speaker, "user" | "human")).count();
    let from_system = speakers.iter().filter(|speaker| **speaker == "system").count();
    // Any other messages without a user's among them are in a form that we do not understand.
    (from_user > 0 || from_system == messages.len()).then_some(from_user)
}
