//! Reduces a tool call to what the journal keeps of it, with `edits.trace`.

use std::path::{Path, PathBuf};

use super::context::HookContext;
use super::journal::{Run, ToolUse};
use crate::base::files;
use crate::protocol::call::parse_shell;
use crate::protocol::event::{Action, Received, ToolCall};
use crate::shell::testing;

/// A longer ending is more likely a part of the file's name than its type.
const EXTENSION_CHARS: usize = 8;

/// `edited` are the files that the call changed.
pub fn tool_use(
    context: &HookContext<'_>,
    call: &ToolCall<'_>,
    outcome: &Received<'_>,
    edited: &[PathBuf],
) -> ToolUse {
    // The path of a call that failed may be no file's name, and so only the model's text.
    let file = match call.action {
        Action::Read { path, .. } if *outcome != Received::Failed => {
            Some(files::without_dots(&context.environment.resolve(&context.folder(), path)))
        }
        _ => edited.first().cloned(),
    };
    let run = match call.action {
        Action::Shell(script)
            if testing::may_run_tests(script)
                && testing::runs_tests(&parse_shell(call, context.capabilities)) =>
        {
            Run::Tests
        }
        Action::Shell(_) => Run::Command,
        _ => Run::Nothing,
    };
    let tool_use = ToolUse {
        at: context.called_at,
        tool: call.name.to_owned(),
        extension: file.as_deref().and_then(extension_of).unwrap_or_default(),
        folder: file.and_then(|file| top_folder(&context.project.root, &file)).unwrap_or_default(),
        run,
    };
    tool_use.tidied()
}

fn extension_of(file: &Path) -> Option<String> {
    let extension = file.extension()?.to_str()?;
    let is_usual = extension.len() <= EXTENSION_CHARS
        && extension.bytes().all(|it| it.is_ascii_alphanumeric());
    is_usual.then(|| extension.to_ascii_lowercase())
}

fn top_folder(root: &Path, file: &Path) -> Option<String> {
    Some(file.parent()?.strip_prefix(root).ok()?.iter().next()?.to_str()?.to_owned())
}
