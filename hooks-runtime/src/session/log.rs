//! The log of what the gates did and why, for `ghost-runtime log`. It holds the first line of each
//! of our own messages, and never a payload.

use serde::{Deserialize, Serialize};

use super::Session;
use crate::base::problem::Result;
use crate::base::{clock, files, limits, text};
use crate::protocol::verdict::{Decision, Verdict};

const GATE_LOG: &str = "log.jsonl";
const EDIT_LOG: &str = "edits.jsonl";
/// A log over this size is renamed to replace the previous log, so about twice this is kept at
/// most.
const ROTATE_BYTES: u64 = 128 * 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub ts: String,
    pub event: String,
    /// `denied`, `asked`, `injected`, `reported` to the user, or only `noted`.
    pub action: String,
    pub tool: Option<String>,
    pub subagent: Option<String>,
    pub reason: String,
}

impl Session {
    pub fn log_verdict(
        &self,
        event: &str,
        tool: Option<&str>,
        subagent: Option<&str>,
        verdict: &Verdict,
    ) -> Result<()> {
        let decision = match &verdict.decision {
            Decision::NoObjection => None,
            Decision::Deny(reason) => Some(("denied", reason.as_str())),
            Decision::Ask(reason) => Some(("asked", reason.as_str())),
        };
        let injected = verdict.for_model.iter().map(|message| ("injected", message.as_str()));
        let for_user_alone = verdict.for_user.iter().filter(|it| !verdict.for_model.contains(it));
        let reported = for_user_alone.map(|message| ("reported", message.as_str()));
        let noted = verdict.for_log.iter().map(|message| ("noted", *message));
        let entries = decision.into_iter().chain(injected).chain(reported).chain(noted).map(
            |(action, message)| Entry {
                ts: clock::utc_now(),
                event: event.to_owned(),
                action: action.to_owned(),
                tool: tool.map(|name| text::safe_name(name, "unknown")),
                subagent: subagent.map(|id| text::safe_name(id, "unknown")),
                reason: text::head(message.lines().next().unwrap_or_default(), 200).to_owned(),
            },
        );
        self.append(GATE_LOG, entries)
    }

    pub fn log_edits(&self, files: impl Iterator<Item = String>) -> Result<()> {
        self.append(
            EDIT_LOG,
            files.map(|file| serde_json::json!({ "ts": clock::utc_now(), "file": file })),
        )
    }

    /// The entries of the previous and the current log, oldest first. Damaged lines are skipped.
    pub fn log_entries(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for name in [&previous(GATE_LOG), GATE_LOG] {
            let bytes =
                files::read_bytes(&self.path(name), limits::FILE_BYTES)?.unwrap_or_default();
            entries.extend(
                bytes
                    .split(|byte| *byte == b'\n')
                    .filter_map(|line| serde_json::from_slice(line).ok()),
            );
        }
        Ok(entries)
    }

    fn append(&self, name: &str, records: impl Iterator<Item = impl Serialize>) -> Result<()> {
        let lines: String = records
            .filter_map(|record| Some(serde_json::to_string(&record).ok()? + "\n"))
            .collect();
        if lines.is_empty() { Ok(()) } else { self.append_rotating(name, &lines, ROTATE_BYTES) }
    }

    pub fn append_rotating(&self, name: &str, lines: &str, most_bytes: u64) -> Result<()> {
        let path = self.path(name);
        if path.metadata().is_ok_and(|metadata| metadata.len() > most_bytes) {
            // If this fails the log just grows until it works.
            let _ = std::fs::rename(&path, self.path(&previous(name)));
        }
        files::append_private(&path, lines.as_bytes())
    }
}

pub fn is_log_file(name: &str) -> bool {
    [GATE_LOG, EDIT_LOG].iter().any(|log| name == *log || name == previous(log))
}

pub fn previous(name: &str) -> String {
    format!("previous-{name}")
}
