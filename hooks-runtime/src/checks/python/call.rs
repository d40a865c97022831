//! How a command starts its program. Every shell call of an agent's is read so, which rules out a parser.

use crate::base::names;
use crate::base::text::is_among;

const MANAGERS: &str = "uv poetry pdm pipenv";
/// These options of `run` say only what to install first, or how much to print.
const FLAGS: &str = "--frozen --locked --no-sync --offline --all-packages --all-extras --all-groups --dev -q --quiet";
const WITH_VALUE: &str = "--group --extra";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Call<'a> {
    /// The package manager whose `run` starts the program.
    pub manager: Option<&'a str>,
    /// As it is written.
    pub program: &'a str,
    /// The rest of the text, with the space before it.
    pub arguments: &'a str,
}

impl<'a> Call<'a> {
    pub fn of(text: &'a str) -> Self {
        let (program, arguments) = first_word(text);
        let direct = Self { manager: None, program, arguments };
        let (verb, mut rest) = first_word(arguments);
        if !is_among(program, MANAGERS) || verb != "run" {
            return direct;
        }
        loop {
            let (word, after) = first_word(rest);
            rest = if is_among(word, FLAGS) {
                after
            } else if is_among(word, WITH_VALUE) {
                first_word(after).1
            } else if word.is_empty() || word.starts_with('-') {
                return direct;
            } else {
                return Self { manager: Some(program), program: word, arguments: after };
            };
        }
    }

    /// The program without its folder. Python has one name.
    pub fn name(&self) -> &'a str {
        match names::file(self.program) {
            "python3" => "python",
            name => name,
        }
    }

    /// For `python -m NAME`, the name and the text after it.
    pub fn module(&self) -> Option<(&'a str, &'a str)> {
        let (option, rest) = first_word(self.arguments);
        (self.name() == "python" && option == "-m").then(|| first_word(rest))
    }

    /// The command as it would be typed with the program on `PATH`, and pytest as a program.
    pub fn bare(&self) -> String {
        match self.module() {
            Some(("pytest", arguments)) => format!("pytest{arguments}"),
            _ => format!("{}{}", self.name(), self.arguments),
        }
    }
}

/// A line break ends a command, so it is no space before a word.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', '\t']);
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}
