use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::nested_hooks;
use crate::base::environment::Environment;
use crate::protocol::capabilities::{Capabilities, ReadLimit};
use crate::protocol::event::{Event, Hook};
use crate::protocol::verdict::Verdict;

pub struct Claude;

static CAPABILITIES: Capabilities = Capabilities {
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    hook_session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    shell_session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    // A read stops at 25,000 tokens, which dense text can reach in this many bytes.
    read_limit: ReadLimit {
        bytes: 75_000,
        lines: usize::MAX,
        advice: "in pages, with `offset` and `limit`",
    },
    can_ask: true,
    others_run_its_entries: true,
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
            nested_hooks::standard_call,
            nested_hooks::standard_outcome,
        )
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        nested_hooks::encode(hook, verdict)
    }

    /// Devin runs Claude's entries with tool names of its own, so our gate would refuse its reads.
    fn called_by_unknown_agent(&self, environment: &Environment) -> bool {
        environment.get("DEVIN_PROJECT_DIR").is_some()
    }
}
