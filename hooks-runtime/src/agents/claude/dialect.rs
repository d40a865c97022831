//! Decodes Claude Code's hook payloads and encodes our replies to them.

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::nested_hooks;
use crate::agents::common::payload::FileKeys;
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Event, Hook};
use crate::protocol::verdict::Verdict;

pub struct Claude;

const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

const KEYS: FileKeys = FileKeys {
    path: &["file_path", "notebook_path"],
    added: &["content", "new_string", "new_source"],
    range: &["limit", "pages"],
};

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    hook_session_variable: Some(SESSION_VARIABLE),
    shell_session_variable: Some(SESSION_VARIABLE),
    // A read stops at 25,000 tokens, which dense text can reach in this many bytes.
    read_limit: ReadLimit {
        bytes: 75_000,
        lines: usize::MAX,
        advice: "in pages, with `offset` and `limit`",
    },
    delivery: Delivery {
        denial_bytes: 48_000,
        alters: |text| text.to_lowercase().contains("system-reminder"),
        ..Delivery::USUAL
    },
    rewinds_in_transcript: Some(super::rewind::find),
    parent_in_transcript: Some(super::fork::parent),
    can_ask: true,
    others_run_its_entries: true,
    respellings: &[],
    own_rules: super::rules::OWN_RULES,
    ..Capabilities::USUAL
};

impl Dialect for Claude {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        nested_hooks::decode(
            hook,
            payload,
            |name, input| nested_hooks::standard_call(&KEYS, name, input),
            nested_hooks::standard_outcome,
            exit_code,
        )
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        nested_hooks::encode(hook, verdict)
    }

    fn of_event(&self, payload: &Value) -> Option<&'static dyn Dialect> {
        nested_hooks::AfterFailure(Self).if_answering(payload)
    }

    /// Other agents that are started from Claude Code's shell inherit the variable, but not its session.
    fn of_caller(
        &self,
        environment: &Environment,
        payload: &Value,
    ) -> Option<&'static dyn Dialect> {
        (payload["session_id"] == environment.get(SESSION_VARIABLE)?).then_some(&Self)
    }
}

/// The exit code of a shell command, where it is certain. The payload of a command that succeeded
/// has no code. Two other cases have none either and must not pass for success: a command that went
/// on in the background, and one whose exit code 1 Claude Code takes for an answer, as with `grep`.
fn exit_code(payload: &Value) -> Option<i32> {
    // The code of a command that the user has interrupted says nothing of the command.
    if payload["is_interrupt"] == true {
        return None;
    }
    if let Some(error) = payload["error"].as_str() {
        return error.lines().next()?.strip_prefix("Exit code ")?.parse().ok();
    }
    let response = &payload["tool_response"];
    let signs_of_doubt = ["returnCodeInterpretation", "backgroundTaskId"];
    let is_certain = signs_of_doubt.iter().all(|key| response[key].is_null());
    (is_certain && response["interrupted"] == false).then_some(0)
}
