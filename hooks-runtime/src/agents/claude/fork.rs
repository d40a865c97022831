//! Finds the session that Claude Code has forked, which its payload does not name.
//!
//! After `/branch` the new transcript names it. After `--fork-session` there is no transcript until the first prompt
//! has been handled, so the parent is known by its last reply, whose age and size the payload gives.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::agents::common::forks;
use crate::base::environment::Environment;
use crate::base::{clock, files};
use crate::protocol::capabilities::Parent;
use crate::protocol::event::Origin;
use crate::session::{housekeeping, transcript};

const SECOND: i64 = 1_000_000;
/// The age is rounded, so the reply can be a little later than it says.
const ROUNDING_MICROS: i64 = SECOND;
/// The age is taken before the hook is started, so the reply can be this much earlier than it says.
const LONGEST_DELAY_MICROS: i64 = 15 * SECOND;
const EXTENSION: &str = ".jsonl";
/// Together they are the size of the conversation.
const TOKEN_KEYS: [&str; 4] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

struct Reply {
    /// In microseconds since the Unix epoch.
    at: i64,
    context_tokens: u64,
}

pub fn parent(origin: &Origin<'_>, _: &Environment) -> Option<Parent> {
    let fork = origin.fork?;
    if let Some(parent) = forks::marked_parent(origin) {
        return Some(parent);
    }

    let idle_micros = fork.idle_seconds?.checked_mul(SECOND)?;
    let wanted = Reply {
        at: clock::micros_now().checked_sub(idle_micros)?,
        context_tokens: fork.context_tokens?,
    };
    let folder = Path::new(origin.transcript?).parent()?;
    session_ending_with(&wanted, folder, origin.session?).map(Parent::Named)
}

/// The session in `folder` whose last reply is most like `wanted`. Sessions that work side by side can reply in the
/// same second, so the size counts for more than the time.
fn session_ending_with(wanted: &Reply, folder: &Path, own_id: &str) -> Option<String> {
    let earliest = wanted.at.saturating_sub(LONGEST_DELAY_MICROS);
    let latest = wanted.at.saturating_add(ROUNDING_MICROS);

    let mut candidates = Vec::new();
    for path in files::named_in(folder, |name| name.ends_with(EXTENSION)) {
        let Some(id) = path.file_stem().and_then(|stem| stem.to_str()) else { continue };
        if id == own_id || !was_written_since(&path, earliest) {
            continue;
        }
        if let Some(reply) = transcript::last_record(&path, reply_in)
            && (earliest..=latest).contains(&reply.at)
        {
            candidates.push((id.to_owned(), reply));
        }
    }

    let (id, _) = candidates.into_iter().min_by_key(|(_, reply)| {
        (reply.context_tokens != wanted.context_tokens, reply.at.abs_diff(wanted.at))
    })?;
    Some(id)
}

/// This spares reading the transcripts that ended before.
fn was_written_since(path: &Path, micros: i64) -> bool {
    let Some(modified) = housekeeping::modified(path) else { return false };
    Timestamp::try_from(modified).is_ok_and(|time| time.as_microsecond() >= micros)
}

/// Claude Code also writes records in the model's name, as for an error of the API, and does not count those.
fn reply_in(record: &Value) -> Option<Reply> {
    let message = &record["message"];
    if record["type"] != "assistant"
        || record["isSidechain"] == true
        || message["model"] == "<synthetic>"
    {
        return None;
    }

    let time: Timestamp = record["timestamp"].as_str()?.parse().ok()?;
    let counts = TOKEN_KEYS.iter().filter_map(|key| message["usage"][key].as_u64());
    Some(Reply { at: time.as_microsecond(), context_tokens: counts.fold(0, u64::saturating_add) })
}
