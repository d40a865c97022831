//! What an agent can and cannot do. The gates adapt to an agent only through this.

use super::event::{Hook, Origin};

/// How an agent behaves, as far as the gates must adapt to it.
#[derive(Debug)]
pub struct Capabilities {
    /// The hook's variable that names the folder where the agent was launched.
    pub project_variable: Option<&'static str>,
    /// The hook's variable that names the session, for payloads that do not.
    pub hook_session_variable: Option<&'static str>,
    /// The variable that names the session in the agent's own shell.
    pub shell_session_variable: Option<&'static str>,
    /// In a subagent, its shell variable names no real session.
    pub shell_session_can_mislead: bool,
    /// The hooks whose added context reaches the model.
    pub context_hooks: &'static [Hook],
    /// The most context that arrives whole, in bytes.
    pub context_bytes: usize,
    /// What one read delivers, and what to do about a larger file.
    pub read_limit: ReadLimit,
    /// It has no read tool.
    pub reads_through_shell: bool,
    /// It may have no after-tool event, so a whole-file read counts when it is asked for.
    pub credits_before_tool: bool,
    /// Context from session start can be lost, so the first prompt repeats it.
    pub drops_start_context: bool,
    /// It sends a stop block's reason back as if it were the user's next prompt.
    pub echoes_stop_reason: bool,
    /// It can put a tool call to the user.
    pub can_ask: bool,
    /// Its agent is sandboxed and hooks are not, so project commands need the user's approval.
    pub sandboxes_agent: bool,
    /// Other agents run its entries too.
    pub others_run_its_entries: bool,
    /// Recognises the transcript line left by a loss of context that has no event.
    pub marks_context_loss: Option<fn(&[u8]) -> bool>,
    /// Finds the model's last reply, for an agent whose stop payload does not carry it.
    pub reply_in_transcript: Option<fn(&Origin<'_>) -> Option<String>>,
}

#[derive(Debug)]
pub struct ReadLimit {
    pub bytes: u64,
    pub lines: usize,
    /// Completes "read it …".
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
        read_limit: ReadLimit { bytes: u64::MAX, lines: usize::MAX, advice: "in ranges of lines" },
        reads_through_shell: false,
        credits_before_tool: false,
        drops_start_context: false,
        echoes_stop_reason: false,
        can_ask: false,
        sandboxes_agent: false,
        others_run_its_entries: false,
        marks_context_loss: None,
        reply_in_transcript: None,
    };
}
