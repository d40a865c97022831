//! Results go to standard output and remarks to standard error. A closed pipe is no error.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use serde::Serialize;

use super::problem::Result;

pub fn line(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{text}");
}

pub fn remark(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{text}");
}

pub fn warnings(warnings: &[impl Display]) {
    warnings.iter().for_each(|warning| remark(format_args!("warning: {warning}")));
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
