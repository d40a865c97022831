//! Finds in the transcript what Copilot's events do not carry: the model's last reply, and the parent of a fork.

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use crate::base::environment::Environment;
use crate::base::text;
use crate::protocol::capabilities::Parent;
use crate::protocol::event::Origin;
use crate::session::transcript;

const TRANSCRIPT_WAIT: Duration = Duration::from_secs(2);

pub fn awaited_reply(origin: &Origin<'_>) -> Option<String> {
    if let Some(stopped_at) = origin.turn_id.and_then(time_in) {
        wait_for_transcript(Path::new(origin.transcript?), stopped_at);
    }
    last_reply(origin)
}

pub fn last_reply(origin: &Origin<'_>) -> Option<String> {
    transcript::last_record(Path::new(origin.transcript?), |record| {
        match record["type"].as_str()? {
            "assistant.message" => {
                Some(record["data"]["content"].as_str().unwrap_or("").to_owned())
            }
            // Any reply before this belongs to an earlier turn.
            "user.message" => Some(String::new()),
            _ => None,
        }
    })
}

/// Copilot announces a fork as a resume, and names no transcript before a stop. The result is `None` once the model has
/// replied in the fork, which then has a past of its own.
pub fn parent(origin: &Origin<'_>, environment: &Environment) -> Option<Parent> {
    let own_id = origin.session?;
    let path = super::setup::SETUP
        .user_settings_path(environment)?
        .join("session-state")
        .join(text::safe_name(own_id, ""))
        .join("events.jsonl");
    transcript::last_record(&path, |record| {
        if record["type"] == "assistant.message" {
            return Some(None);
        }
        parent_in_notice(record, own_id).map(Some)
    })?
}

/// The notice reads `Forked from "NAME" (ID) as "NAME" (ID).` The parent gets one too, without its own id.
fn parent_in_notice(record: &Value, own_id: &str) -> Option<Parent> {
    if record["type"] != "session.info" || record["data"]["infoType"] != "fork" {
        return None;
    }
    let notice = record["data"]["message"].as_str().filter(|notice| notice.contains(own_id))?;
    let named = notice.split_once(") as \"").and_then(|(source, _)| source.rsplit_once('('));
    Some(named.map_or(Parent::Unknown, |(_, id)| Parent::Named(id.to_owned())))
}

/// Waits until the transcript has caught up with the stop. Copilot writes it in batches, some 50 ms
/// late. It records the start of this hook too, so a record as new as `stopped_at` will come.
fn wait_for_transcript(path: &Path, stopped_at: Timestamp) {
    let deadline = Instant::now() + TRANSCRIPT_WAIT;
    while !has_caught_up(path, stopped_at) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn has_caught_up(path: &Path, stopped_at: Timestamp) -> bool {
    // Where the records have no time, waiting would tell nothing.
    let is_recent = transcript::last_record(path, |record| {
        Some(time_in(&record["timestamp"]).is_none_or(|time| time >= stopped_at))
    });
    is_recent == Some(true)
}

fn time_in(value: &Value) -> Option<Timestamp> {
    match value.as_i64() {
        Some(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
        None => value.as_str()?.parse().ok(),
    }
}
