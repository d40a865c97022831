//! Finds the model's last reply in the transcript, since Copilot's stop event does not carry it.

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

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
