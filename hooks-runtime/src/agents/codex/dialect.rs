use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::{nested_hooks, payload};
use crate::protocol::capabilities::{Capabilities, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Outcome, ToolCall};
use crate::protocol::verdict::Verdict;

pub struct Codex;

/// A little under the 40,000 at which a result is cut.
const OUTPUT_BYTES: usize = 39_000;

static CAPABILITIES: Capabilities = Capabilities {
    shell_session_variable: Some("CODEX_SESSION_ID"),
    read_limit: ReadLimit {
        bytes: 30_000,
        lines: usize::MAX,
        advice: "in ranges of under 30,000 bytes, one per call, with `sed -n 'FIRST,LASTp' FILE`",
    },
    reads_through_shell: true,
    sandboxes_agent: true,
    ..Capabilities::USUAL
};

impl Dialect for Codex {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        // A command's exit code is in the transcript only.
        let event = nested_hooks::decode(hook, payload, call, outcome, |_| None);
        // A start follows the main agent's compaction, but not a subagent's.
        if hook == Hook::Compact && event.origin.subagent.is_some() {
            return Event { kind: Kind::Compacting, ..event };
        }
        event
    }

    /// Codex discards a reply with any field that it does not know, and runs the tool.
    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        let mut verdict = verdict.clone();
        // A model that calls tools from a script can swallow the denial; context always arrives.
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

/// A script may print the output as JSON, and past the cap the model gets only its two ends.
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
