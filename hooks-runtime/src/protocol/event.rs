//! What an agent told us, in a form that is the same for every agent.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::shell::searches::ToolSearch;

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

/// One decoded hook call. Its text is borrowed from the payload, which can be large and must never
/// reach the disk.
#[derive(Debug, Clone, PartialEq)]
pub struct Event<'a> {
    pub origin: Origin<'a>,
    pub kind: Kind<'a>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Origin<'a> {
    /// The session's id. In a subagent, this is the id of its parent's session.
    pub session: Option<&'a str>,
    pub subagent: Option<&'a str>,
    /// The conversation's id, from agents that keep one session id when a conversation is wiped.
    pub conversation: Option<&'a str>,
    /// The agent's id for the turn. It tells a prompt that the user sent again from a single prompt
    /// that reached us twice.
    pub turn_id: Option<&'a Value>,
    pub working_dir: Option<&'a str>,
    pub transcript: Option<&'a str>,
    /// The agent's id for a tool call, which is the same before and after the tool.
    pub call_id: Option<&'a str>,
    pub plan_mode: bool,
    /// A subagent is still at work in the background.
    pub has_busy_subagent: bool,
    /// The agent says that this session goes on with the conversation of another.
    pub fork: Option<Fork<'a>>,
}

/// What a payload tells of the session that was forked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fork<'a> {
    pub parent: Option<&'a str>,
    /// How long ago the model last replied in that session.
    pub idle_seconds: Option<i64>,
    /// The size of the conversation after that reply.
    pub context_tokens: Option<u64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind<'a> {
    Start(StartReason),
    SubagentStart,
    Prompt(Prompt<'a>),
    BeforeTool(ToolCall<'a>),
    AfterTool(ToolCall<'a>, Received<'a>, Exit),
    /// A tool event whose payload names no tool, so that it cannot be judged.
    UnnamedTool,
    /// The context is being replaced by a summary, and no session-start event will follow.
    Compacting,
    Stop {
        reply: Option<&'a str>,
    },
    /// Nothing that concerns any feature.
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
    /// The agent made this prompt itself, as it does for a background task's report.
    pub is_automatic: bool,
    /// What hooks said at the session's start, if the agent has pasted it in front of the prompt. It
    /// drops such a prompt at a resume, with all that hooks add to it.
    pub start_context: Option<&'a str>,
    /// How many user messages the conversation holds, where the agent shows it.
    pub messages_seen: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall<'a> {
    pub name: &'a str,
    /// The tool is an MCP server's, although its name is only the server's and its own, with no `mcp`.
    pub has_bare_server_name: bool,
    pub action: Action<'a>,
    /// The call's text arguments, under the names that `gates.keyword_scan_fields` uses.
    pub fields: Vec<(&'a str, &'a str)>,
    /// The files that a search, an MCP tool or an unknown tool names and seems to read.
    pub reads: Vec<&'a str>,
    /// The files that an MCP tool or an unknown tool names and seems to write.
    pub writes: Vec<FileEdit<'a>>,
    /// What a search tool looks through, if it prints the content of files.
    pub search: Option<ToolSearch<'a>>,
    /// What a shell command that has ended printed, as far as the client shows it.
    pub output: Printed<'a>,
}

/// Most clients join the two streams, and give them as the first.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Printed<'a> {
    pub stdout: &'a str,
    pub stderr: &'a str,
}

impl<'a> ToolCall<'a> {
    pub fn new(name: &'a str, action: Action<'a>) -> Self {
        Self {
            name,
            has_bare_server_name: false,
            action,
            fields: Vec::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            search: None,
            output: Printed::default(),
        }
    }

    pub fn field(&self, name: &str) -> Option<&'a str> {
        self.fields.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// Whether the tool is the agent's own, and yet its dialect does not know it.
    pub fn is_unknown(&self) -> bool {
        self.action == Action::Other && !self.is_from_server()
    }

    fn is_from_server(&self) -> bool {
        self.has_bare_server_name || self.name.to_lowercase().contains("mcp")
    }

    /// Whether an unknown tool seems to be the agent's way of reading files.
    pub fn seems_to_read(&self) -> bool {
        !self.reads.is_empty() && self.is_unknown() && self.field("command").is_none()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action<'a> {
    Read {
        path: &'a str,
        whole: bool,
    },
    Shell(&'a str),
    Edit(Vec<FileEdit<'a>>),
    /// A tool that searches or lists. It changes nothing, but does not count as reading a rule.
    Search,
    /// A tool that the model needs to reach other tools or the user, so no rule holds it back.
    Harmless,
    Other,
}

/// One file that an edit tool writes or deletes.
#[derive(Debug, Clone, PartialEq)]
pub struct FileEdit<'a> {
    pub path: &'a str,
    pub added: Added<'a>,
}

/// The text that an edit puts into a file.
#[derive(Debug, Clone, PartialEq)]
pub enum Added<'a> {
    /// The whole file.
    Text(&'a str),
    Replacement {
        old: &'a str,
        new: &'a str,
    },
    /// The file's hunks in a patch, in which each added line starts with `+`.
    Hunks(&'a str),
    /// The file is deleted.
    Nothing,
    /// The payload does not show the added text.
    Unknown,
}

impl<'a> Added<'a> {
    pub fn hunks(&self) -> Option<&'a str> {
        if let Self::Hunks(hunks) = self { Some(hunks) } else { None }
    }
}

/// How a shell command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// The payload leaves some doubt, as when the command is still running. A tool other than the
    /// shell always has this value.
    Unknown,
}

/// What the model received from a tool.
#[derive(Debug, Clone, PartialEq)]
pub enum Received<'a> {
    Failed,
    /// The tool ran. If it was a read, we cannot be sure of any text that it delivered.
    Ran,
    WholeFile,
    /// The model received this many UTF-16 units of the file, from a place that is not known.
    Length(usize),
    /// The model received these lines of the file, counted from 1.
    Lines(RangeInclusive<usize>),
    /// The model received this text, which has to be compared with the file. It is expected to
    /// begin at the file's line `first_line`.
    Text {
        first_line: usize,
        text: &'a str,
    },
}
