//! Pieces of decoding and encoding that several dialects share.

use serde_json::{Map, Value};

use super::other_tools::{self, UsedFiles};
use crate::patterns::patch;
use crate::protocol::event::{
    Action, Added, Exit, FileEdit, Fork, Kind, Origin, Printed, Prompt, Received, StartReason,
    ToolCall,
};

/// How the prompts begin that the user did not write: reports of background tasks and shells, and
/// messages from other agents.
const AUTOMATIC_OPENINGS: [&str; 3] =
    ["<task-notification>", "<system_notification>", "<agent-message "];

/// Agents have different names for these arguments. Each is also listed under its usual name, so that a
/// config does not have to give every spelling.
const USUAL_NAMES: [(&str, &[&str]); 4] = [
    ("file_path", &["path", "filePath"]),
    ("command", &["cmd", "command_line", "commandLine"]),
    ("prompt", &["message"]),
    ("cwd", &["dir_path", "directory", "workdir"]),
];

/// The first non-empty string under any of `keys`.
pub fn text_at<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str().filter(|text| !text.is_empty()))
}

/// The first value under any of `keys` that is not null.
pub fn value_at<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().map(|key| &object[key]).find(|value| !value.is_null())
}

pub fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

pub fn background_tasks(payload: &Value) -> impl Iterator<Item = &Value> {
    payload["background_tasks"].as_array().into_iter().flatten()
}

pub fn origin(payload: &Value) -> Origin<'_> {
    Origin {
        session: text_at(payload, &["session_id", "sessionId", "conversation_id", "thread_id"]),
        subagent: text_at(payload, &["agent_id"]),
        conversation: None,
        turn_id: value_at(payload, &["prompt_id", "turn_id", "generation_id", "timestamp"]),
        working_dir: text_at(payload, &["cwd"]),
        transcript: text_at(payload, &["transcript_path", "transcriptPath"]),
        call_id: text_at(payload, &["tool_use_id"]),
        plan_mode: payload["permission_mode"] == "plan",
        has_busy_subagent: background_tasks(payload)
            .any(|task| task["type"] == "subagent" && task["status"] == "running"),
        fork: fork(payload),
    }
}

fn fork(payload: &Value) -> Option<Fork<'_>> {
    (payload["source"] == "fork").then(|| Fork {
        parent: text_at(payload, &["forked_from"]),
        idle_seconds: payload["seconds_since_last_response"].as_i64(),
        context_tokens: payload["context_tokens"].as_u64(),
    })
}

pub fn start(payload: &Value) -> Kind<'_> {
    Kind::Start(match payload["source"].as_str() {
        Some("resume" | "fork") => StartReason::Resume,
        Some("clear") => StartReason::Clear,
        Some("compact") => StartReason::Compact,
        _ => StartReason::New,
    })
}

pub fn prompt(text: &str) -> Prompt<'_> {
    let is_automatic = AUTOMATIC_OPENINGS.iter().any(|opening| text.starts_with(opening));
    Prompt { text, is_automatic, start_context: None, messages_seen: None }
}

/// The prompt under the key that most agents use. One without text is a prompt all the same.
pub fn submitted_prompt(payload: &Value) -> Kind<'_> {
    Kind::Prompt(prompt(payload["prompt"].as_str().unwrap_or("")))
}

pub fn tool_call<'a>(name: &'a str, input: &'a Value, action: Action<'a>) -> ToolCall<'a> {
    let arguments = input.as_object().into_iter().flatten();
    let mut fields: Vec<_> =
        arguments.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
    for (usual_name, spellings) in USUAL_NAMES {
        if let Some(text) = text_at(input, spellings) {
            fields.push((usual_name, text));
        }
    }
    if let Action::Edit(edits) = &action {
        fields.extend(edits.iter().map(|edit| ("file_path", edit.path)));
    }

    let UsedFiles { reads, writes } = other_tools::files(name, input, &action);
    ToolCall { fields, reads, writes, ..ToolCall::new(name, action) }
}

/// Builds an after-tool event. `exit_code` is called only for a shell command, and must return
/// `None` unless the code is certain.
pub fn after_tool<'a>(
    mut call: ToolCall<'a>,
    result: &'a Value,
    outcome: Received<'a>,
    exit_code: impl FnOnce() -> Option<i32>,
) -> Kind<'a> {
    // How the clients report PowerShell's several kinds of failure has not been measured.
    let is_known =
        matches!(call.action, Action::Shell(_)) && !call.name.eq_ignore_ascii_case("powershell");
    let code = if is_known { exit_code() } else { None };
    if is_known {
        call.output = printed_in(result);
    }
    Kind::AfterTool(call, outcome, code.map_or(Exit::Unknown, Exit::Code))
}

/// Where a result has the output twice, the text for the model has a label in front of its first line.
fn printed_in(result: &Value) -> Printed<'_> {
    let plain = ["stdout", "returnDisplay", "output"].iter().find_map(|key| result[key].as_str());
    let stdout = plain.unwrap_or_else(|| longest_text(result));
    Printed { stdout, stderr: result["stderr"].as_str().unwrap_or("") }
}

/// The text in a result of no known shape, which is taken to be the longest string in it.
pub fn longest_text(result: &Value) -> &str {
    let longest = match result {
        Value::Array(items) => items.iter().map(longest_text).max_by_key(|text| text.len()),
        Value::Object(fields) => fields.values().map(longest_text).max_by_key(|text| text.len()),
        other => other.as_str(),
    };
    longest.unwrap_or("")
}

/// What one agent's file tools call their arguments.
pub struct FileKeys {
    pub path: &'static [&'static str],
    /// The arguments that hold the text that an edit adds, as a whole file or in a replacement.
    pub added: &'static [&'static str],
    /// The arguments that limit a read to a part of the file.
    pub range: &'static [&'static str],
}

impl FileKeys {
    pub fn read<'a>(&self, input: &'a Value) -> Action<'a> {
        let starts_at_top = count(&input["offset"]).is_none_or(|offset| offset <= 1);
        let whole = starts_at_top && value_at(input, self.range).is_none();
        Action::Read { path: text_at(input, self.path).unwrap_or(""), whole }
    }

    pub fn edit<'a>(&self, input: &'a Value) -> Action<'a> {
        self.edit_each([input])
    }

    /// For a tool that takes a list of edits, each with a path of its own.
    pub fn edit_each<'a>(&self, inputs: impl IntoIterator<Item = &'a Value>) -> Action<'a> {
        let mut edits = Vec::new();
        for input in inputs {
            if let Some(path) = text_at(input, self.path) {
                edits.extend(other_tools::edits(path, input, self.added));
            }
        }
        Action::Edit(edits)
    }
}

pub fn shell(input: &Value) -> Action<'_> {
    Action::Shell(text_at(input, &["command"]).unwrap_or(""))
}

pub fn patch_call<'a>(name: &'a str, patch: &'a str) -> ToolCall<'a> {
    let deleted = patch::deleted_files(patch);
    let mut edits = Vec::new();
    for (path, hunks) in patch::files(patch) {
        let is_deleted = hunks.is_empty() && deleted.contains(path);
        let added = if is_deleted { Added::Nothing } else { Added::Hunks(hunks) };
        edits.push(FileEdit { path, added });
    }
    tool_call(name, &Value::Null, Action::Edit(edits))
}

/// A JSON object of the fields that have a value, or nothing at all when none has.
pub fn reply<const N: usize>(fields: [(&str, Option<Value>); N]) -> String {
    match object(fields) {
        Some(object) => format!("{object}\n"),
        None => String::new(),
    }
}

pub fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Option<Value> {
    let present: Map<_, _> =
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    (!present.is_empty()).then_some(Value::Object(present))
}
