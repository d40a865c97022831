//! Results go to standard output and remarks to standard error. A closed pipe is no error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;

use same_file::Handle;
use serde::Serialize;

use super::problem::Result;
use super::text;

/// The styles that our own output uses: none, bold, dim and the colours.
const STYLES: [&str; 9] = ["0m", "1m", "2m", "31m", "32m", "33m", "34m", "35m", "36m"];
const STYLE_START: &str = "\u{1b}[";

pub fn line(text: impl Display) {
    let text = harmless(&text.to_string(), console::colors_enabled);
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}

pub fn remark(text: impl Display) {
    let text = harmless(&text.to_string(), console::colors_enabled_stderr);
    let _ = writeln!(std::io::stderr().lock(), "{text}");
}

/// A question is written to standard error, and its answer read from standard input.
pub fn has_terminal_to_ask_in() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Whether standard output is the file at `path`.
pub fn goes_to(path: &Path) -> bool {
    static OUTPUT: LazyLock<Option<Handle>> = LazyLock::new(|| {
        let output = Handle::stdout().ok()?;
        output.as_file().metadata().ok()?.is_file().then_some(output)
    });
    OUTPUT.as_ref().is_some_and(|output| Handle::from_path(path).is_ok_and(|file| file == *output))
}

/// Whatever text has found its way into a line, it cannot move the cursor, hide words or set a title.
fn harmless(line: &str, has_colours: fn() -> bool) -> String {
    let mut parts = line.split(STYLE_START);
    let mut shown = text::visible(parts.next().unwrap_or(""));
    for part in parts {
        if has_colours() && STYLES.iter().any(|style| part.starts_with(style)) {
            shown += STYLE_START;
        } else {
            shown += &text::visible(STYLE_START);
        }
        shown += &text::visible(part);
    }
    shown
}

pub fn warnings(warnings: &[impl Display]) {
    for warning in warnings {
        remark(format_args!("warning: {warning}"));
    }
}

pub fn json(value: &impl Serialize) {
    match serde_json::to_string_pretty(value) {
        Ok(text) => line(text),
        Err(error) => remark(format_args!("error: cannot print the result as JSON: {error}")),
    }
}

/// Prints one result for people or for programs.
pub fn report(result: &(impl Serialize + Display), as_json: bool) {
    if as_json { json(result) } else { line(result) }
}

pub fn exit_with(result: Result<ExitCode>) -> ExitCode {
    result.unwrap_or_else(|problem| {
        remark(format_args!("error: {problem}"));
        ExitCode::FAILURE
    })
}
