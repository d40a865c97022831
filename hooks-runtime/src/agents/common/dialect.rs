//! The contract between the gates and an agent's hook protocol.

use serde_json::Value;

use crate::base::environment::Environment;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Event, Hook};
use crate::protocol::verdict::Verdict;

pub trait Dialect: Sync {
    fn capabilities(&self) -> &'static Capabilities;

    /// Never fails: what a payload lacks is absent from the event.
    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a>;

    /// The whole of standard output; empty when there is nothing to say.
    fn encode(&self, hook: Hook, verdict: &Verdict) -> String;

    /// Whether this agent is the one calling, though through another agent's entry.
    fn is_calling_through_other_entry(&self, _environment: &Environment, _payload: &Value) -> bool {
        false
    }

    /// Whether an agent that we do not support is calling through this agent's entry.
    fn called_by_unknown_agent(&self, _environment: &Environment) -> bool {
        false
    }
}
