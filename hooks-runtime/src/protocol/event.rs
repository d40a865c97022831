//! What an agent told us, in no agent's dialect.

use std::ops::RangeInclusive;

use serde_json::Value;

/// The events that the stored hook command names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    SessionStart,
    SubagentStart,
    Prompt,
    BeforeTool,
    AfterTool,
    Compact,
    Stop,
}

impl Hook {
    pub const ALL: [Self; 7] = [
        Self::SessionStart,
        Self::SubagentStart,
        Self::Prompt,
        Self::BeforeTool,
        Self::AfterTool,
        Self::Compact,
        Self::Stop,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::SubagentStart => "subagent-start",
            Self::Prompt => "prompt",
            Self::BeforeTool => "before-tool",
            Self::AfterTool => "after-tool",
            Self::Compact => "compact",
            Self::Stop => "stop",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hook| hook.name() == name)
    }
}

/// Text is borrowed from the payload, which can be large and must never reach the disk.
#[derive(Debug, Clone, PartialEq)]
pub struct Event<'a> {
    pub origin: Origin<'a>,
    pub kind: Kind<'a>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin<'a> {
    /// In a subagent, its parent's session.
    pub session: Option<&'a str>,
    pub subagent: Option<&'a str>,
    /// Set by agents that keep one session id across wiped conversations.
    pub conversation: Option<&'a str>,
    /// Tells a repeated prompt from one prompt that reached us twice.
    pub turn_id: Option<&'a Value>,
    pub working_dir: Option<&'a str>,
    pub transcript: Option<&'a str>,
    pub plan_mode: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind<'a> {
    Start(StartReason),
    SubagentStart,
    Prompt(Prompt<'a>),
    BeforeTool(ToolCall<'a>),
    AfterTool(ToolCall<'a>, Outcome<'a>),
    /// The context is being replaced by a summary, and no start will follow.
    Compacting,
    Stop {
        reply: Option<&'a str>,
    },
    /// Nothing that concerns a gate.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StartReason {
    New,
    Resume,
    Clear,
    Compact,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Prompt<'a> {
    pub text: &'a str,
    /// The agent wrote it, as with a background task's report.
    pub is_automatic: bool,
    /// How many user messages the conversation holds, where the agent shows it.
    pub messages_seen: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall<'a> {
    pub name: &'a str,
    pub action: Action<'a>,
    /// The call's text arguments, under the names that `gates.keyword_scan_fields` uses.
    pub fields: Vec<(&'a str, &'a str)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action<'a> {
    Read {
        path: &'a str,
        whole: bool,
    },
    Shell(&'a str),
    Edit(Vec<&'a str>),
    /// Looks around and changes nothing, but is no way to read the rules.
    Search,
    /// Needed to reach other tools or the user, so never held back by a rule.
    Harmless,
    Other,
}

/// What the model received from a tool.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome<'a> {
    Failed,
    /// It ran; a read delivered nothing that we can vouch for.
    Ran,
    WholeFile,
    /// Counted from 1.
    Lines(RangeInclusive<usize>),
    /// Text to compare with the file, which should begin at `first_line`.
    Text {
        first_line: usize,
        text: &'a str,
    },
}
