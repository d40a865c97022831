//! The contract between the gates and an agent's hook protocol.

use serde_json::Value;

use crate::base::environment::Environment;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Event, Hook};
use crate::protocol::verdict::Verdict;

pub trait Dialect: Sync {
    fn capabilities(&self) -> &'static Capabilities;

    /// Turns a payload into an event. This never fails: what the payload lacks is absent from the
    /// event.
    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a>;

    /// Turns a verdict into all that the hook prints on standard output. The result is empty when
    /// there is nothing to say.
    fn encode(&self, hook: Hook, verdict: &Verdict) -> String;

    /// Whether this agent is the real caller of a hook entry that was written for another agent.
    fn is_calling_through_other_entry(&self, _environment: &Environment, _payload: &Value) -> bool {
        false
    }

    /// Whether an agent that we do not support is calling through this agent's entry.
    fn called_by_unknown_agent(&self, _environment: &Environment) -> bool {
        false
    }
}
