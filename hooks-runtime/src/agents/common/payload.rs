//! Pieces of decoding and encoding that several dialects share.

use serde_json::{Map, Value};

use crate::protocol::event::{Action, Kind, Origin, Prompt, StartReason, ToolCall};

/// Reports of background tasks and shells, and messages from other agents.
const AUTOMATIC_OPENINGS: [&str; 3] =
    ["<task-notification>", "<system_notification>", "<agent-message "];

/// The first of `keys` that holds a non-empty string.
pub fn text_at<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object[key].as_str().filter(|text| !text.is_empty()))
}

/// The first of `keys` that holds anything.
pub fn value_at<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().map(|key| &object[key]).find(|value| !value.is_null())
}

pub fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

pub fn origin(payload: &Value) -> Origin<'_> {
    Origin {
        session: text_at(payload, &["session_id", "sessionId", "conversation_id", "thread_id"]),
        subagent: text_at(payload, &["agent_id"]),
        conversation: None,
        turn_id: value_at(payload, &["prompt_id", "turn_id", "generation_id", "timestamp"]),
        working_dir: text_at(payload, &["cwd"]),
        transcript: text_at(payload, &["transcript_path", "transcriptPath"]),
        plan_mode: payload["permission_mode"] == "plan",
    }
}

pub fn start(payload: &Value) -> Kind<'_> {
    Kind::Start(match payload["source"].as_str() {
        Some("resume") => StartReason::Resume,
        Some("clear") => StartReason::Clear,
        Some("compact") => StartReason::Compact,
        _ => StartReason::New,
    })
}

pub fn prompt(text: Option<&str>) -> Kind<'_> {
    let text = text.unwrap_or_default();
    let is_automatic = AUTOMATIC_OPENINGS.iter().any(|opening| text.starts_with(opening));
    Kind::Prompt(Prompt { text, is_automatic, messages_seen: None })
}

pub fn tool_call<'a>(name: &'a str, input: &'a Value, action: Action<'a>) -> ToolCall<'a> {
    let arguments = input.as_object().into_iter().flatten();
    let mut fields: Vec<_> =
        arguments.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
    // Agents name these differently, and a config should not have to list every spelling.
    fields.extend(text_at(input, &["path"]).map(|path| ("file_path", path)));
    fields.extend(text_at(input, &["message"]).map(|message| ("prompt", message)));
    if let Action::Edit(paths) = &action {
        fields.extend(paths.iter().map(|path| ("file_path", *path)));
    }
    ToolCall { name, action, fields }
}

fn path_in(input: &Value) -> Option<&str> {
    text_at(input, &["file_path", "path", "notebook_path", "target_file", "absolute_path"])
}

pub fn read(input: &Value) -> Action<'_> {
    let starts_at_top = count(&input["offset"]).is_none_or(|offset| offset <= 1);
    let ranged =
        value_at(input, &["limit", "start_line", "end_line", "view_range", "pages"]).is_some();
    Action::Read { path: path_in(input).unwrap_or_default(), whole: starts_at_top && !ranged }
}

pub fn edit(input: &Value) -> Action<'_> {
    Action::Edit(path_in(input).into_iter().collect())
}

pub fn shell(input: &Value) -> Action<'_> {
    Action::Shell(text_at(input, &["command"]).unwrap_or_default())
}

/// A call in the `*** Begin Patch` format. Its headers would match words like "update", so its
/// fields are the files it touches and the changes themselves.
pub fn patch_call<'a>(name: &'a str, patch: &'a str) -> ToolCall<'a> {
    const HEADERS: [&str; 4] =
        ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let path_of =
        |line: &'a str| HEADERS.iter().find_map(|header| line.trim().strip_prefix(header));
    let paths = patch.lines().filter_map(path_of).map(str::trim).collect();
    let mut call = tool_call(name, &Value::Null, Action::Edit(paths));
    let changes = patch.split("\n***").filter_map(|section| Some(section.split_once('\n')?.1));
    call.fields.extend(changes.map(|change| ("command", change)));
    call
}

/// A JSON object of the fields that have a value, or nothing at all when none has.
pub fn reply<const N: usize>(fields: [(&str, Option<Value>); N]) -> String {
    object(fields).map(|object| format!("{object}\n")).unwrap_or_default()
}

pub fn object<const N: usize>(fields: [(&str, Option<Value>); N]) -> Option<Value> {
    let present: Map<_, _> =
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    (!present.is_empty()).then_some(Value::Object(present))
}
