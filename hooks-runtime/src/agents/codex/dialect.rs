//! Decodes Codex's hook payloads and encodes our replies to them.

use std::path::Path;

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::{nested_hooks, payload};
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, Parent, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Origin, Received, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::transcript;

pub struct Codex;

/// How much of a tool's result reaches the model whole. Codex cuts a result at 40,000 bytes, and
/// this stays a little under that.
const OUTPUT_BYTES: usize = 39_000;

static CAPABILITIES: Capabilities = Capabilities {
    shell_session_variable: Some("CODEX_SESSION_ID"),
    read_limit: ReadLimit {
        bytes: 30_000,
        lines: usize::MAX,
        advice: "in ranges of under 30,000 bytes, one per call, with `sed -n 'FIRST,LASTp' FILE`",
    },
    reads_through_shell: true,
    starts_after_compaction: true,
    has_sandbox: true,
    exit_in_transcript: Some(exit_in_transcript),
    parent_in_transcript: Some(parent_in_transcript),
    has_powershell_on_windows: true,
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Codex {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        // Codex puts a command's exit code only in the transcript, and never in the payload.
        let event = nested_hooks::decode(hook, payload, call, outcome, |_| None);
        // Codex sends this only after a real compaction. No start event follows a subagent's, and the
        // main agent's can come after its next tool call.
        if hook == Hook::Compact {
            return Event { kind: Kind::Compacting, ..event };
        }
        event
    }

    /// The reply must hold only fields that Codex knows. Otherwise Codex discards the whole reply
    /// and runs the tool.
    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        let mut verdict = verdict.clone();
        // A model that calls tools from a script may never see the denial, since the script can
        // swallow it. Added context always arrives, so the reason is repeated there.
        if let (Hook::BeforeTool, Some(reason)) = (hook, verdict.denial()) {
            verdict.for_model.insert(0, reason.to_owned());
        }
        nested_hooks::encode(hook, &verdict)
    }
}

/// The transcript names its parent for ever, so only the start that announces the fork asks.
fn parent_in_transcript(origin: &Origin<'_>, _: &Environment) -> Option<Parent> {
    origin.fork?;
    let opening = transcript::first_record(Path::new(origin.transcript?))?;
    Some(Parent::Named(opening["payload"]["forked_from_id"].as_str()?.to_owned()))
}

/// Codex does not document this record. It writes none for a command that its sandbox stopped.
fn exit_in_transcript(origin: &Origin<'_>) -> Option<i32> {
    let path = Path::new(origin.transcript?);
    let call_id = origin.call_id?;
    transcript::last_record(path, |record| {
        let item = &record["payload"]["item"];
        let is_this_call = record["type"] == "event_msg"
            && record["payload"]["type"] == "item_completed"
            && item["type"] == "CommandExecution"
            && item["id"] == call_id;
        if !is_this_call {
            return None;
        }
        let code = i32::try_from(item["exit_code"].as_i64()?).ok()?;
        (code > 0 || (code == 0 && item["status"] == "completed")).then_some(code)
    })
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "apply_patch" => {
            return payload::patch_call(name, input["command"].as_str().unwrap_or(""));
        }
        "Bash" => payload::shell(input),
        "view_image"
        | "list_agent_models"
        | "clocksleep"
        | "collaborationwait_agent"
        | "update_plan"
        | "request_user_input" => Action::Harmless,
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

fn outcome<'a>(_: &ToolCall<'a>, response: &'a Value) -> Received<'a> {
    response
        .as_str()
        .map_or(Received::Ran, |text| Received::Text { first_line: 1, text: surely_shown(text) })
}

/// The part of `output` that the model is certain to have seen. Past [`OUTPUT_BYTES`] the model
/// gets only the two ends of a result, and then only the first is counted. Lengths are measured
/// with JSON escapes, because the model's script may print the output as JSON.
fn surely_shown(output: &str) -> &str {
    let mut length = 0;
    let mut first_half_end = None;
    for (index, byte) in output.bytes().enumerate() {
        length += escaped_length(byte);
        match first_half_end {
            None if length > OUTPUT_BYTES / 2 => first_half_end = Some(index),
            Some(end) if length > OUTPUT_BYTES => {
                return &output[..output.floor_char_boundary(end)];
            }
            _ => {}
        }
    }
    output
}

fn escaped_length(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    }
}
