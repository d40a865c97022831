//! What an agent can and cannot do. The features adapt to an agent only through this.

use super::event::{Hook, Origin};
use crate::base::environment::Environment;
use crate::project::rule_files::launch::{Launch, OwnRules};

/// How an agent behaves, as far as the features must adapt to it.
#[derive(Debug)]
pub struct Capabilities {
    /// The variable in a hook's environment that names the folder where the agent was launched.
    pub project_variable: Option<&'static str>,
    /// The variable in a hook's environment that names the session, for payloads that do not.
    pub hook_session_variable: Option<&'static str>,
    /// The variable that names the session in the agent's own shell.
    pub shell_session_variable: Option<&'static str>,
    /// Inside a subagent, `shell_session_variable` holds an id that is not a real session's.
    pub shell_session_can_mislead: bool,
    /// The hooks whose added context reaches the model.
    pub context_hooks: &'static [Hook],
    /// The most added context that reaches the model uncut, in bytes.
    pub context_bytes: usize,
    /// What it takes for a rule's text to reach the model whole.
    pub delivery: Delivery,
    pub own_rules: OwnRules,
    /// What one read delivers, and what to do about a larger file.
    pub read_limit: ReadLimit,
    /// The agent has no read tool, and reads files with shell commands.
    pub reads_through_shell: bool,
    /// Its read tool reaches no file above the folder in which it was launched, or asks the user first.
    pub reads_only_below_launch: bool,
    /// What its file tools may do to a path, in the order in which they do it.
    pub respellings: &'static [Respelling],
    /// On Windows its shell tool runs PowerShell, whatever the tool is called.
    pub has_powershell_on_windows: bool,
    /// The agent may send no after-tool event, so a read of a whole file is credited as soon as it
    /// is requested.
    pub credits_before_tool: bool,
    /// Context from session start can be lost, so the first prompt repeats it.
    pub drops_start_context: bool,
    /// After `/clear`, its events look like those of a new launch.
    pub hides_clear: bool,
    /// A start event follows the event for a compaction, and a tool call can come between the two.
    pub starts_after_compaction: bool,
    /// When a stop is blocked, the agent sends the reason back as if it were the user's next
    /// prompt.
    pub echoes_stop_reason: bool,
    /// The agent can ask the user whether to allow a tool call.
    pub can_ask: bool,
    /// By default the agent runs the model's tools in a sandbox and hooks outside it, so the project's
    /// commands need the user's approval.
    pub has_sandbox: bool,
    /// Other agents also run the hook entries in this agent's settings.
    pub others_run_its_entries: bool,
    /// What to tell the user when an event comes with no payload, for an agent that loses it on the way
    /// through some entries.
    pub lost_payload: Option<&'static str>,
    /// Recognises the transcript line that shows a loss of context, for an agent that sends no
    /// event when that happens.
    pub marks_context_loss: Option<fn(&[u8]) -> bool>,
    /// Looks for rewinds in a transcript from an offset on, for an agent that announces none.
    pub rewinds_in_transcript: Option<fn(&Origin<'_>, u64) -> Rewinds>,
    /// Finds the model's last reply, for an agent whose stop payload does not carry it.
    pub reply_in_transcript: Option<fn(&Origin<'_>) -> Option<String>>,
    /// Finds a shell command's exit code, for an agent whose after-tool payload does not carry it.
    pub exit_in_transcript: Option<fn(&Origin<'_>) -> Option<i32>>,
    /// Finds the session that this one has just been forked from, for an agent whose payload does not name it.
    pub parent_in_transcript: Option<fn(&Origin<'_>, &Environment) -> Option<Parent>>,
}

/// The session whose conversation a fork goes on with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Parent {
    Named(String),
    Unknown,
}

/// A way in which a tool takes a path for another than the one that is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Respelling {
    /// A leading `~` is a folder's name, and not the home folder.
    TildeAsName,
    /// It drops the `@` with which people mention a file, and which models copy.
    WithoutMention,
    /// It drops that `@` and any slashes after it, unless a file or folder has the name with it.
    WithoutStrayMention,
    WithoutNul,
    /// `%20` is a space, even outside a URL.
    PercentDecoded,
    /// `\ ` is a space, as in a shell.
    Unescaped,
    /// Unicode's other spaces become plain ones.
    PlainSpaces,
    /// macOS has these in the names of screenshots.
    CurlyApostrophes,
    /// macOS has one before the AM or PM in the name of a screenshot.
    NarrowSpaceInTime,
    /// A replacement in a file that is not there is made in one whose path ends in the same way.
    EndOfLongerPath,
}

#[derive(Debug)]
pub struct Delivery {
    /// The most added context that arrives at a start or a prompt, where that is more than usual.
    pub opening_bytes: Option<usize>,
    pub denial_bytes: usize,
    /// Whether this text would be changed on its way as added context. No agent changes a denial.
    pub alters: fn(&str) -> bool,
    /// Whether this hook's added context may fail to arrive.
    pub may_lose: fn(&Launch<'_>, Hook) -> bool,
    /// The hooks whose added context is gone when the conversation is resumed.
    pub lost_at_resume: &'static [Hook],
}

#[derive(Debug, Default)]
pub struct Rewinds {
    /// The records that the model no longer sees.
    pub abandoned: Vec<u8>,
    /// The offset from which to look next time.
    pub scanned_bytes: u64,
}

impl Delivery {
    pub const USUAL: Self = Self {
        opening_bytes: None,
        denial_bytes: 9_500,
        alters: |_| false,
        may_lose: |_, _| false,
        lost_at_resume: &[],
    };
}

#[derive(Debug)]
pub struct ReadLimit {
    pub bytes: u64,
    pub lines: usize,
    /// How to read a larger file, in words that complete "read it …".
    pub advice: &'static str,
}

impl Capabilities {
    /// The defaults that each agent's own capabilities depart from.
    pub const USUAL: Self = Self {
        project_variable: None,
        hook_session_variable: None,
        shell_session_variable: None,
        shell_session_can_mislead: false,
        context_hooks: &[
            Hook::SessionStart,
            Hook::SubagentStart,
            Hook::Prompt,
            Hook::BeforeTool,
            Hook::AfterTool,
        ],
        context_bytes: 9_500,
        delivery: Delivery::USUAL,
        own_rules: OwnRules::NONE,
        read_limit: ReadLimit { bytes: u64::MAX, lines: usize::MAX, advice: "in ranges of lines" },
        reads_through_shell: false,
        reads_only_below_launch: false,
        respellings: &[Respelling::TildeAsName],
        has_powershell_on_windows: false,
        credits_before_tool: false,
        drops_start_context: false,
        hides_clear: false,
        starts_after_compaction: false,
        echoes_stop_reason: false,
        can_ask: false,
        has_sandbox: false,
        others_run_its_entries: false,
        lost_payload: None,
        marks_context_loss: None,
        rewinds_in_transcript: None,
        reply_in_transcript: None,
        exit_in_transcript: None,
        parent_in_transcript: None,
    };
}
