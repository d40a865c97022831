//! Decodes Codex's hook payloads and encodes our replies to them.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::{nested_hooks, payload};
use crate::protocol::capabilities::{Capabilities, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Outcome, ToolCall};
use crate::protocol::verdict::Verdict;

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
    has_sandbox: true,
    ..Capabilities::USUAL
};

impl Dialect for Codex {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        // Codex puts a command's exit code only in the transcript, and never in the payload.
        let event = nested_hooks::decode(hook, payload, call, outcome, |_| None);
        // A session-start event follows the main agent's compaction, but none follows a subagent's.
        // So for a subagent this event has to reset the gate.
        if hook == Hook::Compact && event.origin.subagent.is_some() {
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

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "apply_patch" => {
            return payload::patch_call(name, input["command"].as_str().unwrap_or_default());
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

fn outcome<'a>(_: &ToolCall<'a>, response: &'a Value) -> Outcome<'a> {
    response
        .as_str()
        .map_or(Outcome::Ran, |text| Outcome::Text { first_line: 1, text: surely_shown(text) })
}

/// The part of `output` that the model is certain to have seen. Past [`OUTPUT_BYTES`] the model
/// gets only the two ends of a result, and then only the first is counted. Lengths are measured
/// with JSON escapes, because the model's script may print the output as JSON.
fn surely_shown(output: &str) -> &str {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..b' ' => 6,
        _ => 1,
    };
    let mut lengths = output.bytes().scan(0, |length, byte| {
        *length += escaped(byte);
        Some(*length)
    });
    match lengths.position(|length| length > OUTPUT_BYTES / 2) {
        Some(half) if lengths.any(|length| length > OUTPUT_BYTES) => {
            &output[..output.floor_char_boundary(half)]
        }
        _ => output,
    }
}
