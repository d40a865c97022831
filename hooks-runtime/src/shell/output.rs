//! What a command prints, where the script itself shows that.

use std::env::consts::EXE_SUFFIX;

use super::{Command, ROOT, UNKNOWN, is_among};
use crate::project::RUNTIME_COMMAND;

const NAMING_THE_BRANCH: [&str; 3] =
    ["branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD"];

impl Command {
    /// As much of its standard output as the script itself shows.
    pub(super) fn output(&self) -> String {
        let words = self.words_after_program().iter().map(String::as_str);
        let texts: Vec<&str> =
            words.skip_while(|word| is_among(word, "-n -e -E -ne -en --")).collect();
        match self.program.as_str() {
            "echo" | "write-output" => as_printed(&texts.join(" ")),
            "printf" => printed_by_printf(&texts),
            "git" if texts == ["rev-parse", "--show-toplevel"] => ROOT.to_string(),
            // Wherever git takes a branch, `HEAD` stands for the present one.
            "git" if NAMING_THE_BRANCH.contains(&texts.join(" ").as_str()) => "HEAD".to_owned(),
            // The paths that follow are taken from the command's folder anyway.
            "pwd" if !self.folder.starts_with(UNKNOWN) => ".".to_owned(),
            "which" if texts == ["ghost-runtime"] => format!("{RUNTIME_COMMAND}{EXE_SUFFIX}"),
            "command" if texts == ["-v", "ghost-runtime"] => {
                format!("{RUNTIME_COMMAND}{EXE_SUFFIX}")
            }
            "mktemp"
                if texts.iter().all(|text| is_among(text, "-d -q -u --directory"))
                    || texts.contains(&"-t") =>
            {
                format!("/tmp/{UNKNOWN}")
            }
            "" | "tee" => self.input.clone(),
            "cat" if texts.iter().all(|text| *text == "-") => self.input.clone(),
            _ => String::new(),
        }
    }
}

/// The format is not applied. Each text counts as a line, apart from a format such as `%s\n`.
fn printed_by_printf(texts: &[&str]) -> String {
    let mut lines = String::new();
    for text in texts.iter().skip_while(|text| text.starts_with("%s")) {
        lines.push_str(text);
        lines.push('\n');
    }
    as_printed(&lines)
}

fn as_printed(text: &str) -> String {
    text.replace("\\n", "\n") + "\n"
}
