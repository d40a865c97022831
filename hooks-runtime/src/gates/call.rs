//! A tool call as the gates see it.

use std::path::PathBuf;

use crate::base::text;
use crate::matching::shell::{self, Purpose};
use crate::protocol::event::{Action, ToolCall};
use crate::session::context::HookContext;

/// How the gates treat a call.
#[derive(Debug, Clone, PartialEq)]
pub enum Class {
    /// A read, or a tool that must stay reachable. No rule holds it back.
    Free,
    /// A search. It changes nothing, but it waits for the tier 1 rules.
    Searching,
    /// These git commands keep work from being lost, so they do not wait for the tier 1 rules.
    Saving(Vec<&'static str>),
    /// One script with both such git commands and a search. Because of the search, the whole script
    /// waits for the tier 1 rules.
    SavingAndSearching(Vec<&'static str>),
    /// `ghost-runtime show`, which the hook answers itself with the text of the rules.
    Show,
    Working,
}

impl Class {
    pub fn of(action: &Action<'_>, reads_through_shell: bool) -> Self {
        match action {
            Action::Read { .. } | Action::Harmless => Self::Free,
            Action::Search => Self::Searching,
            Action::Edit(_) | Action::Other => Self::Working,
            Action::Shell(script) => match shell::purpose(script) {
                Purpose::Reading(_) if reads_through_shell => Self::Free,
                Purpose::Reading(_) => Self::Searching,
                Purpose::Searching(verbs) if verbs.is_empty() => Self::Searching,
                Purpose::Searching(verbs) => Self::SavingAndSearching(verbs),
                Purpose::Bookkeeping => Self::Free,
                Purpose::Saving(verbs) => Self::Saving(verbs),
                Purpose::Show => Self::Show,
                Purpose::Work => Self::Working,
            },
        }
    }

    pub fn may_change_files(&self) -> bool {
        matches!(self, Self::Working | Self::Saving(_) | Self::SavingAndSearching(_))
    }
}

/// The canonical paths of the files that the call edits.
pub fn edited_files(context: &HookContext<'_>, call: &ToolCall<'_>) -> Vec<PathBuf> {
    match &call.action {
        Action::Edit(edits) => edits.iter().map(|edit| context.locate(edit.path)).collect(),
        _ => Vec::new(),
    }
}

/// Identifies a call. It is the same before and after the tool.
pub fn call_digest(context: &HookContext<'_>, call: &ToolCall<'_>) -> String {
    let [subagent, id] =
        [context.origin.subagent, context.origin.call_id].map(Option::unwrap_or_default);
    text::short_digest(
        [subagent, id, call.name, call.field("command").unwrap_or_default()].join("\0"),
    )
}
