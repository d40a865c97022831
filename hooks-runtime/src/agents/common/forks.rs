//! The mark that Claude Code and Qwen Code leave on each record that they copy into a fork's transcript.

use std::path::Path;

use crate::protocol::capabilities::Parent;
use crate::protocol::event::Origin;
use crate::session::transcript;

/// `None` once the model has replied in the fork, which then has a past of its own.
pub fn marked_parent(origin: &Origin<'_>) -> Option<Parent> {
    let last_reply = transcript::last_record(Path::new(origin.transcript?), |record| {
        (record["type"] == "assistant").then(|| record.clone())
    })?;
    Some(Parent::Named(last_reply["forkedFrom"]["sessionId"].as_str()?.to_owned()))
}
