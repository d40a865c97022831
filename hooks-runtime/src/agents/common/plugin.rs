//! The dialect of our own plugins. They send payloads in the shape that Claude Code defined, with each
//! client's own tools and results, and take a reply with `deny`, `context` and `notice`.

use serde_json::Value;

use super::dialect::Dialect;
use super::nested_hooks;
use super::payload::reply;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Event, Hook, Kind, Received, ToolCall};
use crate::protocol::verdict::Verdict;

/// The most text that was seen to arrive whole, in every place where a plugin can add some.
pub const TEXT_BYTES: usize = 60_000;

pub struct PluginDialect {
    pub capabilities: &'static Capabilities,
    pub call: for<'a> fn(&'a str, &'a Value) -> ToolCall<'a>,
    /// What the model received, from the client's own result of a tool.
    pub outcome: for<'a> fn(&ToolCall<'a>, &'a Value) -> Received<'a>,
    /// A shell command's exit code from the same result, where it is certain.
    pub exit_code: fn(&Value) -> Option<i64>,
    /// For the payloads in which the plugin gives this number as `client_major`.
    pub other_major: Option<(u64, &'static PluginDialect)>,
}

impl Dialect for PluginDialect {
    fn capabilities(&self) -> &'static Capabilities {
        self.capabilities
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let mut event = nested_hooks::decode(hook, payload, self.call, self.outcome, |payload| {
            (self.exit_code)(&payload["tool_response"])?.try_into().ok()
        });
        match &mut event.kind {
            // A subagent has no start event; its task arrives as a prompt.
            Kind::Prompt(_) if event.origin.subagent.is_some() => event.kind = Kind::SubagentStart,
            Kind::Prompt(prompt) => prompt.is_automatic |= payload["is_automatic"] == true,
            _ => {}
        }
        event
    }

    fn encode(&self, _: Hook, verdict: &Verdict) -> String {
        reply([
            ("deny", verdict.denial().map(Value::from)),
            ("context", verdict.context().map(Value::from)),
            ("notice", verdict.notice().map(Value::from)),
        ])
    }

    fn of_release(&self, payload: &Value) -> Option<&'static dyn Dialect> {
        let (major, dialect) = self.other_major?;
        (payload["client_major"] == major).then_some(dialect)
    }
}

pub fn refusal(reply: &Value) -> Option<&str> {
    reply["deny"].as_str()
}
