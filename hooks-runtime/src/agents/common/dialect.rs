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

    /// The dialect in which to answer `payload`, where several events share a hook and each has a reply of its own.
    fn of_event(&self, _payload: &Value) -> Option<&'static dyn Dialect> {
        None
    }

    /// The dialect in which to answer, if this agent is the real caller of an entry that several agents
    /// run. That is not always this dialect, since an agent can have more than one client.
    fn of_caller(&self, _: &Environment, _payload: &Value) -> Option<&'static dyn Dialect> {
        None
    }

    /// The dialect of the release that sent `payload`, where a client's major versions differ.
    fn of_release(&self, _payload: &Value) -> Option<&'static dyn Dialect> {
        None
    }
}
