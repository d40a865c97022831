//! What has happened in a session so far, grouped by how long it stays true.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::tally::Tally;
use crate::settings::facts::Fact;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub format: Format,
    pub context: ModelContext,
    pub turn: Turn,
    /// Digest of the agent's id for the turn of the latest prompt.
    pub turn_id: Option<String>,
    /// Each subagent's progress, by its id. A subagent has a context of its own, which survives
    /// when its parent's is compacted.
    pub subagents: BTreeMap<String, RuleProgress>,
    /// An event other than a start began this session, and its start event has not come yet.
    pub awaits_start: bool,
    /// A start has locked the gate again, and its checks are still running or were killed.
    pub start_is_unfinished: bool,
    /// The last event that was handled, of the kinds that can reach us twice through two sets of
    /// hook entries.
    pub last_event: Option<Handled>,
    pub conversation: Option<String>,
    pub transcript: Option<TranscriptPosition>,
    /// After a compaction, a client may not add again the rules that it adds on a read.
    pub was_compacted: bool,
    /// A tool has shown whether the agent speaks the dialect in which it is answered.
    pub has_shown_its_tools: bool,
    pub edit_count: u64,
    /// A tool that may change files has run, so uncommitted work may be the session's own.
    pub has_worked: bool,
    /// The proofs whose files this session has changed, each as its checkout's digest and its name.
    pub changed_proofs: BTreeSet<String>,
    /// The subject of each failure that the user has been told of, with a digest of its wording.
    pub told_failures: BTreeMap<String, String>,
    /// The checks that could not be made at the last stop with changes.
    pub unchecked: BTreeSet<String>,
    /// When the newest proof was tied to a criterion, of those that a stop has let through.
    pub ties_judged_until: i64,
    /// Identifies the handoff that was newest when the session began, so that it is not taken for
    /// this session's own.
    pub inherited_handoff: Option<String>,
    /// The session that was the agent's current one when this one began.
    pub previous_session: Option<String>,
    /// A snapshot takes too long here to be taken for the report alone.
    pub is_too_large_to_record: bool,
    pub tally: Tally,
}

/// What holds for the model's current context. It is dropped when the model loses its context.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelContext {
    pub progress: RuleProgress,
    /// The startup briefing that is due, kept until an event can carry it to the model.
    pub briefing: Option<Briefing>,
    /// A compaction began this context, and the start event that tells of it has not come yet.
    pub awaits_start: bool,
    /// Other messages that wait for an event that can carry them.
    pub postponed: Vec<String>,
    pub prompt_count: u64,
    pub failures_shown: bool,
    pub ledger_explained: bool,
    pub cross_check_done: bool,
    pub facts: FactWatch,
    /// Digests of the pairs of files that Rule Zero has reported.
    pub overlaps_reported: BTreeSet<String>,
}

/// What holds for the current turn. It is dropped when a prompt begins another turn, and when a
/// stop goes through.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// The root of the project in each checkout that the turn may have changed.
    pub checkouts: BTreeMap<PathBuf, Since>,
    /// When its first tool that may change files began, in microseconds since the Unix epoch.
    pub began_at: Option<i64>,
    /// No check was on when it began, so its changes are followed for the report alone.
    pub is_only_recorded: bool,
    /// Digests of the paths that edit tools changed.
    pub edited: BTreeSet<String>,
    /// An interrupted turn left changes to this one that no proof has seen.
    pub inherits_changes: bool,
    /// The transcript has been searched for a rewind.
    pub knows_its_history: bool,
    pub blocked_stops: u32,
    /// The failures that have blocked a stop, by their subjects.
    pub blocked_by: BTreeMap<String, Repeats>,
    pub completion_raised: bool,
    /// What its blocked stops have to tell of files that changed while a proof ran.
    pub rewrites: BTreeSet<String>,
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

/// How often in a row a failure has blocked a stop, with nothing done about it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeats {
    pub count: u32,
    /// A digest of what the failure is about, at the last of those blocks.
    pub basis: String,
}

/// What the main agent or one subagent has received of the rules, by rule name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleProgress {
    pub tier1_complete: bool,
    pub completed_reads: BTreeSet<String>,
    /// A digest of each received rule as it was then.
    pub versions: BTreeMap<String, String>,
    /// The received rules that came in a way that does not outlast a resume.
    pub lost_at_resume: BTreeSet<String>,
    pub pages: BTreeMap<String, Pages>,
    /// How many bytes of a rule were sent in denials.
    pub bytes_sent_in_denials: BTreeMap<String, usize>,
    /// Tier 2 rules that were triggered and are still unread.
    pub triggered: BTreeSet<String>,
    /// How many calls were denied since a call of the class `Working` was last let through.
    pub denials: u32,
    /// It grows with each denial for an unread rule, and is zero again once any rule text is read.
    pub doubt_of_reading: u32,
    /// A digest of the call that was last denied for an unread rule.
    pub last_held_call: String,
    /// The rule files that could not be read and have not been reported yet.
    pub unreadable: Vec<PathBuf>,
    /// A subagent's context was replaced, and it has not been briefed since.
    pub lost_context: bool,
    /// A subagent has begun with an event that could not carry its briefing.
    pub awaits_briefing: bool,
}

impl RuleProgress {
    pub fn forget(&mut self, name: &str) {
        self.pages.remove(name);
        self.bytes_sent_in_denials.remove(name);
        self.triggered.remove(name);
        self.completed_reads.remove(name);
        self.versions.remove(name);
        self.lost_at_resume.remove(name);
    }

    /// The agent is getting at the rules by itself.
    pub fn note_reading(&mut self) {
        self.doubt_of_reading = 0;
        self.last_held_call.clear();
    }

    /// Makes a rule due again.
    pub fn revoke(&mut self, name: &str) {
        self.forget(name);
        self.tier1_complete = false;
    }

    pub fn complete(&mut self, name: &str) {
        self.forget(name);
        self.completed_reads.insert(name.to_owned());
    }
}

/// Sorted, separate ranges of line numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pages(Vec<(usize, usize)>);

impl Pages {
    pub fn add(&mut self, ranges: impl IntoIterator<Item = RangeInclusive<usize>>) {
        self.0.extend(ranges.into_iter().map(RangeInclusive::into_inner));
        self.0.sort_unstable();
        self.0.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
    }

    pub fn contains(&self, line: usize) -> bool {
        let after = self.0.partition_point(|(first, _)| *first <= line);
        self.0[..after].last().is_some_and(|(_, last)| line <= *last)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    pub announces_reset: bool,
    pub recaps_intent: bool,
    /// The user may have cleared the context in the middle of the previous session's work.
    pub offers_previous: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FactWatch {
    /// A stamp of the database, which changes whenever the database does.
    pub database_stamp: Option<String>,
    /// Facts that are not verified, each with whether the agent was told.
    pub doubtful: Vec<(Fact, bool)>,
    pub references_checked: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handled {
    pub key: String,
    pub finished_at_micros: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptPosition {
    pub path: String,
    pub scanned_bytes: u64,
}

impl State {
    pub fn progress(&mut self, subagent: Option<&str>) -> &mut RuleProgress {
        match subagent {
            Some(id) => {
                self.subagents.entry(crate::base::text::safe_name(id, "unknown")).or_default()
            }
            None => &mut self.context.progress,
        }
    }
}
