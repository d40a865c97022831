//! What is true of a session now, grouped by how long it stays true.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::format::Format;
use crate::base::clock;

/// What the sentinel file holds. `F` is what the features remember, each in a part of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Saved<F> {
    pub format: Format,
    pub state: State,
    pub features: F,
}

/// All but `lasting` and the transcript is dropped when the user clears the conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub lasting: Lasting,
    pub context: ModelContext,
    pub turn: Turn,
    /// Digest of the agent's id for the turn of the latest prompt.
    pub turn_id: Option<String>,
    /// An event other than a start began this session, and its start event has not come yet.
    pub awaits_start: bool,
    /// A start has locked the gate again, and its checks are still running or were killed.
    pub start_is_unfinished: bool,
    last_event: Option<Handled>,
    pub conversation: Option<String>,
    pub transcript: Option<TranscriptPosition>,
    /// After a compaction, a client may not add again the rules that it adds on a read.
    pub was_compacted: bool,
    /// A tool has shown whether the agent speaks the dialect in which it is answered.
    pub has_shown_its_tools: bool,
    /// A tool that may change files has run, so uncommitted work may be the session's own.
    pub has_worked: bool,
    /// A snapshot takes too long here to be taken for the report alone.
    pub is_too_large_to_record: bool,
}

/// What holds for as long as the session does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lasting {
    /// The session that was the agent's current one when this one began.
    pub previous_session: Option<String>,
    /// When a turn first took a baseline, in microseconds since the Unix epoch.
    pub followed_since: Option<i64>,
    /// The state did not begin with the session, as it was lost or made anew.
    pub is_partial: bool,
    pub journal: Bookmark,
}

/// What the state knows of the journal. It tells a journal that was lost from one that never held anything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub(super) lasting_events: u64,
    pub has_calls: bool,
    /// Its size after it was last shortened.
    pub(super) shortened_to: u64,
}

/// What holds until the model loses its context.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelContext {
    /// The startup briefing that is due, kept until an event can carry it to the model.
    pub briefing: Option<Briefing>,
    /// A compaction began this context, and the start event that tells of it has not come yet.
    pub awaits_start: bool,
    /// Other messages that wait for an event that can carry them.
    pub postponed: Vec<String>,
    pub prompt_count: u64,
}

/// What holds until a prompt begins another turn, or a stop goes through.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The root of the project in each checkout that the turn may have changed.
    pub checkouts: BTreeMap<PathBuf, Since>,
    /// When its first tool that may change files began, in microseconds since the Unix epoch.
    pub began_at: Option<i64>,
    /// No check was on when it began, so its changes are followed for the report alone.
    pub is_only_recorded: bool,
    /// Digests of the paths that edit tools changed.
    pub edited: BTreeSet<String>,
    pub blocked_stops: u32,
    /// No tool that may change files has begun since the last stop began its checks.
    pub is_idle: bool,
    /// A stop was not judged because a subagent was still at work, so the turn goes on.
    pub awaits_subagent: bool,
}

/// What a checkout's files can be compared with, to find what the turn changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Since {
    /// The baseline that this turn took.
    Baseline,
    /// The baseline of an earlier turn, which was interrupted before its stop.
    Interrupted,
    /// The turn may have worked there before we saw it.
    Unknown,
    /// The turn has worked there, and its baseline was deleted.
    Lost,
    /// Nobody has asked for a check, and the files would take too long. So only the settings and the rules
    /// were noted.
    SettingsOnly,
}

impl Since {
    pub fn has_snapshot(self) -> bool {
        matches!(self, Self::Baseline | Self::Interrupted)
    }
}

/// What a prompt from the user does to the turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnChange {
    /// The running turn goes on, and its changes are still judged at its stop.
    Joined,
    Begun,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Briefing {
    pub announces_reset: bool,
    pub recaps_intent: bool,
    /// The user may have cleared the context in the middle of the previous session's work.
    pub offers_previous: bool,
}

/// The last event that was handled, of the kinds that can reach us twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Handled {
    key: String,
    finished_at_micros: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TranscriptPosition {
    pub path: String,
    pub scanned_bytes: u64,
}

impl State {
    /// Whether the event that `key` identifies was handled after the time `since`, in microseconds. That happens
    /// when our hooks stand in two of an agent's settings files, and it starts both at about the same time.
    pub fn is_duplicate(&self, key: &str, since: i64) -> bool {
        self.last_event.as_ref().is_some_and(|last| {
            last.key == key && (since..=clock::micros_now()).contains(&last.finished_at_micros)
        })
    }

    pub fn note_handled(&mut self, key: &str) {
        self.last_event =
            Some(Handled { key: key.to_owned(), finished_at_micros: clock::micros_now() });
    }

    /// What is left when the user clears the conversation.
    pub fn after_clear(self) -> Self {
        Self {
            lasting: self.lasting,
            conversation: self.conversation,
            transcript: self.transcript,
            ..Self::default()
        }
    }

    /// What is left when the session has to begin again. If only its manifest was lost, the turn's changes are
    /// still to be checked at its stop.
    pub fn after_new_beginning(self) -> Self {
        let lasting = Lasting { previous_session: None, ..self.lasting };
        Self { lasting, turn: self.turn, turn_id: self.turn_id, ..Self::default() }
    }

    /// A prompt joins the running turn if it has that turn's id, or if the turn waits for a subagent. After an
    /// interrupt the user may have changed files too, so only the proofs still look at the earlier changes.
    pub fn note_prompt(&mut self, turn_id: Option<String>) -> TurnChange {
        let joins = self.turn.awaits_subagent || (turn_id.is_some() && turn_id == self.turn_id);
        self.turn_id = turn_id;
        if joins {
            self.turn.blocked_stops = 0;
            return TurnChange::Joined;
        }
        let earlier = std::mem::take(&mut self.turn);
        for (root, since) in earlier.checkouts {
            if since.has_snapshot() {
                self.turn.checkouts.insert(root, Since::Interrupted);
            }
        }
        TurnChange::Begun
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_prompt_with_the_running_turns_id_keeps_its_changes() {
        for (running, new, is_kept) in [
            (Some("a"), Some("a"), true),
            (Some("a"), Some("b"), false),
            (Some("a"), None, false),
            (None, None, false),
        ] {
            let turn = Turn { edited: ["file".into()].into(), blocked_stops: 2, ..Turn::default() };
            let mut state = State { turn, turn_id: running.map(String::from), ..State::default() };
            state.note_prompt(new.map(String::from));
            assert_eq!(!state.turn.edited.is_empty(), is_kept);
            assert_eq!(state.turn.blocked_stops, 0);
        }
    }
}
