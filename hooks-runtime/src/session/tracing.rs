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
            Some(files::without_dots(&context.place_read(path)))
        }
        _ => edited.first().cloned(),
    };

    let mut tool_use = ToolUse {
        at: context.called_at,
        tool: call.name.to_owned(),
        extension: String::new(),
        folder: String::new(),
        run: run_by(context, call),
    };
    if let Some(file) = &file {
        tool_use.extension = extension_of(file).unwrap_or("").to_ascii_lowercase();
        tool_use.folder = top_folder(&context.project.root, file).unwrap_or("").to_owned();
    }
    tool_use.tidied()
}

fn run_by(context: &HookContext<'_>, call: &ToolCall<'_>) -> Run {
    let Action::Shell(script) = call.action else { return Run::Nothing };
    let runs_tests = testing::may_run_tests(script)
        && testing::runs_tests(&parse_shell(call, context.capabilities));
    if runs_tests { Run::Tests } else { Run::Command }
}

fn extension_of(file: &Path) -> Option<&str> {
    let extension = file.extension()?.to_str()?;
    let is_usual = extension.len() <= EXTENSION_CHARS
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_usual.then_some(extension)
}

fn top_folder<'f>(root: &Path, file: &'f Path) -> Option<&'f str> {
    let folders = file.parent()?.strip_prefix(root).ok()?;
    folders.iter().next()?.to_str()
}
