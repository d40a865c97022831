//! What a session's journal holds. No event has any of a payload's own text.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::loss::Losses;
use super::work::Work;
use crate::base::{clock, text};
use crate::protocol::event::Hook;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::UNKNOWN;
use crate::settings::CheckId;
use crate::settings::guard::{Action, Guard};

const NAME_CHARS: usize = 64;
const REASON_CHARS: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Said(Remark),
    /// Only with `edits.trace`.
    Called(ToolUse),
    /// Only with `edits.log`.
    Edited(Edit),
    GuardHit(GuardHits),
    /// A tier 2 rule of this name was triggered or read.
    RuleMet(String),
    /// What a turn changed in the checkout at `root`. Its baseline is gone once the turn has ended.
    Worked {
        root: PathBuf,
        work: Box<Work>,
    },
    /// Older work that a turn has destroyed in or from the checkout at `root`.
    Lost {
        root: PathBuf,
        losses: Losses,
    },
    /// A stop went through. One with changes has made every check anew, and any other only adds failures.
    Stopped {
        has_changes: bool,
        leftovers: Leftovers,
    },
    /// The journal was shortened here.
    Shortened {
        /// How many lasting events went into others.
        merged_events: u64,
        has_lost_calls: bool,
        has_lost_events: bool,
    },
}

/// What a stop that went through has left unsettled.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Leftovers {
    pub failing: Vec<CheckId>,
    /// The names of the checks that could not be made.
    pub unchecked: BTreeSet<String>,
}

/// The first line of one of our own messages.
#[derive(Debug, Serialize, Deserialize)]
pub struct Remark {
    pub ts: String,
    pub event: String,
    pub action: Delivered,
    pub tool: Option<String>,
    pub subagent: Option<String>,
    pub reason: String,
}

/// What a message did.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivered {
    Denied,
    Asked,
    /// It was added to the model's context.
    Injected,
    /// Only the user saw it.
    Reported,
    /// Nobody saw it.
    Noted,
}

/// A tool call that ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolUse {
    /// In microseconds since the Unix epoch.
    pub at: i64,
    pub tool: String,
    /// That of the call's file, in lower case. It is empty if there is none, and so is `folder`.
    pub extension: String,
    /// The top folder of the project that holds the call's file.
    pub folder: String,
    pub run: Run,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Run {
    Nothing,
    Command,
    Tests,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Edit {
    pub ts: String,
    pub file: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GuardHits {
    /// The guard's name, or else its pattern.
    pub guard: String,
    pub action: Action,
    pub count: u64,
}

impl Event {
    /// The verdict rests on such an event, so it is never dropped, and its loss is noticed.
    pub(super) fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::GuardHit(_)
                | Self::RuleMet(_)
                | Self::Worked { .. }
                | Self::Lost { .. }
                | Self::Stopped { .. }
        )
    }

    pub fn hit_of(guard: &Guard) -> Self {
        Self::GuardHit(GuardHits { guard: guard.label(), action: guard.action, count: 1 })
    }

    /// One for each message in `verdict`.
    pub fn remarks_in(
        verdict: &Verdict,
        hook: Hook,
        tool: Option<&str>,
        subagent: Option<&str>,
    ) -> Vec<Self> {
        let mut messages = Vec::new();
        match &verdict.decision {
            Decision::NoObjection => {}
            Decision::Deny(reason) => messages.push((Delivered::Denied, reason.as_str())),
            Decision::Ask(reason) => messages.push((Delivered::Asked, reason.as_str())),
        }
        for message in &verdict.for_model {
            messages.push((Delivered::Injected, message));
        }
        for message in
            verdict.for_user.iter().filter(|message| !verdict.for_model.contains(message))
        {
            messages.push((Delivered::Reported, message));
        }
        for message in &verdict.for_log {
            messages.push((Delivered::Noted, message));
        }

        let mut events = Vec::new();
        for (action, message) in messages {
            events.push(Self::Said(Remark {
                ts: clock::utc_now(),
                event: hook.name().to_owned(),
                action,
                tool: tool.map(|name| text::safe_name(name, UNKNOWN)),
                subagent: subagent.map(|id| text::safe_name(id, UNKNOWN)),
                reason: text::head(message.lines().next().unwrap_or(""), REASON_CHARS).to_owned(),
            }));
        }
        events
    }
}

impl Delivered {
    pub fn name(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::Asked => "asked",
            Self::Injected => "injected",
            Self::Reported => "reported",
            Self::Noted => "noted",
        }
    }
}

impl ToolUse {
    /// With names that are short and safe to print, whoever wrote them.
    pub fn tidied(self) -> Self {
        Self {
            tool: tidy(&self.tool),
            extension: tidy(&self.extension),
            folder: tidy(&self.folder),
            ..self
        }
    }
}

fn tidy(name: &str) -> String {
    text::printable(&text::head(name, NAME_CHARS).replace(char::is_control, ""))
}
