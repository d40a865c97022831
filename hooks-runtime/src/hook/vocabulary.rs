//! Says so when an agent works with tools that we do not know, since the gates then see less than they
//! seem to. That is the mark of another client behind an agent's entries, or of a much newer version.

use crate::base::text;
use crate::protocol::event::{Action, ToolCall};
use crate::protocol::verdict::Verdict;

use crate::session::state::State;

/// Every client has more tools than its dialect lists. With a path or a command, one of these words marks
/// a tool that does what the listed ones should.
const BASIC_WORDS: [&str; 10] =
    ["read", "view", "write", "edit", "file", "run", "exec", "bash", "terminal", "command"];

/// The first tool of a session that reads, writes or runs something settles the matter. So does an unknown
/// one that the gate has to be opened for, because the agent `cannot_read`.
pub fn notice_unknown(
    call: &ToolCall<'_>,
    cannot_read: bool,
    state: &mut State,
    verdict: &mut Verdict,
) {
    if state.has_shown_its_tools {
        return;
    }

    if matches!(call.action, Action::Read { .. } | Action::Shell(_) | Action::Edit(_)) {
        state.has_shown_its_tools = true;
    } else if (cannot_read && call.action == Action::Other)
        || (call.is_unknown() && seems_basic(call))
    {
        state.has_shown_its_tools = true;
        verdict.warn(format_args!(
            "this agent has tools that runtime {} does not know, such as `{}`. The guards go by their names and arguments, so a guard may miss a call. Update ghost-setup, or see `ghost-setup init --help` for the supported agents.",
            crate::VERSION,
            text::cut(&text::printable(call.name), 60),
        ));
    }
}

fn seems_basic(call: &ToolCall<'_>) -> bool {
    let name = call.name.to_lowercase();
    let has_subject = ["command", "file_path"].iter().any(|field| call.field(field).is_some())
        || !(call.reads.is_empty() && call.writes.is_empty());
    let has_word = BASIC_WORDS.iter().any(|word| name.contains(word));
    name.contains("shell") || (has_word && has_subject)
}
