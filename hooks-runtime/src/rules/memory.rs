//! What a session remembers of the rules: which of them have reached which model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::catalogue::{Catalogue, RuleFile};
use crate::base::text;
use crate::session::UNKNOWN;
use crate::session::context::HookContext;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleMemory {
    pub main_agent: RuleProgress,
    /// By the subagent's id. Each has a context of its own, which survives when its parent's is compacted.
    pub subagents: BTreeMap<String, RuleProgress>,
    /// The transcript has been searched for a rewind in this turn.
    pub has_searched_transcript: bool,
    /// The tier 2 rules that the journal names already.
    recorded: BTreeSet<String>,
}

impl RuleMemory {
    /// That of the agent or subagent behind this event.
    pub fn progress(&mut self, context: &HookContext<'_>) -> &mut RuleProgress {
        match context.origin.subagent {
            Some(id) => self.subagents.entry(text::safe_name(id, UNKNOWN)).or_default(),
            None => &mut self.main_agent,
        }
    }

    pub fn after_clear(self) -> Self {
        Self { recorded: self.recorded, ..Self::default() }
    }

    pub fn has_anyone_read(&self, name: &str) -> bool {
        self.subagents
            .values()
            .chain([&self.main_agent])
            .any(|progress| progress.completed_reads.contains(name))
    }

    /// The tier 2 rules that were triggered or read since this was last asked.
    pub fn newly_met(&mut self, context: &HookContext<'_>, catalogue: &Catalogue) -> Vec<String> {
        // Only a subagent's own event can change its progress.
        let mut all = Vec::new();
        if context.is_subagent() {
            all.extend(self.subagents.values());
        }
        all.push(&self.main_agent);

        let mut names = Vec::new();
        for progress in all {
            for name in progress.completed_reads.iter().chain(&progress.triggered) {
                if !self.recorded.contains(name)
                    && catalogue.tier1.iter().all(|rule| rule.name != *name)
                {
                    self.recorded.insert(name.clone());
                    names.push(name.clone());
                }
            }
        }
        names
    }
}

/// How long a rule's text stays with the model, which depends on the way that it came.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lifetime {
    WholeContext,
    UntilResume,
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
    pub unread_denials: u32,
    /// A digest of the call that was last denied for an unread rule.
    pub last_held_call: String,
    /// The rule files that could not be read and have not been reported yet.
    pub unreadable: Vec<PathBuf>,
    /// A subagent's context was replaced, and it has not been briefed since.
    pub lost_context: bool,
    /// A subagent has begun with an event that could not carry its briefing.
    pub awaits_briefing: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub own_edits: Vec<OwnEdit>,
}

/// A call that is under way, and changes a rule that the model has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnEdit {
    /// The call's digest.
    pub call: String,
    pub file: RuleFile,
    /// The digests of the texts that the model expects afterwards. `None` if it knows whatever the call leaves.
    pub outcomes: Option<Vec<String>>,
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
        self.unread_denials = 0;
        self.last_held_call.clear();
    }

    /// Makes the rules due again that a resumed conversation has lost.
    pub fn resume(&mut self) {
        for name in std::mem::take(&mut self.lost_at_resume) {
            self.revoke(&name);
        }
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
        self.0.dedup_by(|(next_first, next_last), (_, last)| {
            let touches = *next_first <= last.saturating_add(1);
            if touches {
                *last = (*last).max(*next_last);
            }
            touches
        });
    }

    pub fn contains(&self, line: usize) -> bool {
        let after = self.0.partition_point(|(first, _)| *first <= line);
        self.0[..after].last().is_some_and(|(_, last)| line <= *last)
    }
}
