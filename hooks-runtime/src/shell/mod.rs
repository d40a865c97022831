//! The product's one understanding of shell. A script is parsed once, into the commands that it would
//! run. Guards, tier 2 rules and the rule gate all ask their questions of that list.

mod arguments;
mod bounds;
mod exports;
mod files;
mod folders;
mod looking;
mod meaning;
mod notations;
mod option_tables;
mod parser;
mod pattern;
mod powershell;
mod purpose;
mod readers;
mod reads;
mod rehearsal;
mod rough;
mod saving;
pub mod searches;
mod sed;
mod statements;
mod subjects;
pub mod testing;
mod walk;
mod words;
mod wrappers;

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;

use crate::base::text::is_among;
use crate::patterns::limits::Limit;
use crate::project::RUNTIME_COMMAND;
use exports::Exports;
use folders::within;

pub use arguments::Arguments;
pub use files::{Access, FileUse};
pub use option_tables::{known_programs, without_version};
pub use pattern::CommandPatterns;
pub use purpose::Purpose;
pub use reads::FileRead;
pub use statements::{is_one_chain, stopping_at_failure};

pub use crate::patterns::words::UNKNOWN;

/// This stands at the start of a path for the project's root, which a script can ask git or its client for.
pub const ROOT: char = '⌂';

const NAMING_THE_BRANCH: [&str; 3] =
    ["branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Posix,
    PowerShell,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// Every command that may run, in order. One that runs another, as `sudo` does, is followed by it.
    pub commands: Vec<Command>,
    /// What kept a part of the text from being understood. With any, more may run than `commands` holds.
    pub limits: BTreeSet<Limit>,
    exports: Exports,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, without their quotes. A bare assignment or redirection has none.
    pub words: Vec<String>,
    /// The program's name in lower case, without its folder or an ending such as `.exe`.
    pub program: String,
    /// Where it runs, as an absolute path or relative to the folder in which the script begins.
    pub folder: String,
    /// Commands with the same number are joined by `&&`, so each runs only if those before it passed.
    pub chain: usize,
    /// It comes from a rough reading of text that could not be parsed, and may never run.
    pub is_guess: bool,
    /// Its place in the history of the script's exported variables.
    moment: usize,
    /// Each has the form `NAME=value`.
    assignments: Vec<String>,
    redirections: Vec<(Redirection, String)>,
    /// As much of its standard input as the script itself shows.
    input: String,
    is_piped: bool,
    /// Its standard output goes to `/dev/null`.
    discards_output: bool,
    /// If it runs another command, this is how many of the words are its own.
    own_words: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Redirection {
    Reads,
    Replaces,
    Appends,
}

impl Script {
    pub fn parse(text: &str, syntax: Syntax) -> Self {
        bounds::parse(text, syntax)
    }

    pub fn has_unparsed_part(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The value that the script gives a variable in the environment of `command`.
    fn variable(&self, command: &Command, name: &str) -> Option<&str> {
        self.exports.value_at(name, command.moment)
    }
}

impl Command {
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments::of(&self.program, self.words.get(1..).unwrap_or_default())
    }

    /// The folder that its paths start from, which `git -C` changes.
    pub fn working_folder(&self) -> String {
        folders::working_folder(self).unwrap_or_else(|| UNKNOWN.to_string())
    }

    /// As much of its standard output as the script itself shows.
    fn output(&self) -> String {
        let texts = self.words.get(1..).unwrap_or_default();
        let is_option = |word: &&String| is_among(word, "-n -e -E -ne -en --");
        let texts = Vec::from_iter(texts.iter().skip_while(is_option).map(String::as_str));
        let with_breaks = |text: String| text.replace("\\n", "\n") + "\n";
        match self.program.as_str() {
            "echo" | "write-output" => with_breaks(texts.join(" ")),
            "printf" => with_breaks(
                texts
                    .iter()
                    .skip_while(|it| it.starts_with("%s"))
                    .fold(String::new(), |text, next| text + next + "\n"),
            ),
            "git" if texts == ["rev-parse", "--show-toplevel"] => ROOT.to_string(),
            // The paths that follow are taken from the command's folder anyway.
            "pwd" if !self.folder.starts_with(UNKNOWN) => ".".to_owned(),
            // Wherever git takes a branch, `HEAD` stands for the present one.
            "git" if NAMING_THE_BRANCH.contains(&texts.join(" ").as_str()) => "HEAD".to_owned(),
            "which" if texts == ["ghost-runtime"] => [RUNTIME_COMMAND, EXE_SUFFIX].concat(),
            "command" if texts == ["-v", "ghost-runtime"] => [RUNTIME_COMMAND, EXE_SUFFIX].concat(),
            "" | "tee" => self.input.clone(),
            "cat" if texts.iter().all(|it| *it == "-") => self.input.clone(),
            _ => String::new(),
        }
    }
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let bare = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending));
    bare.map(str::to_owned).unwrap_or(name)
}

/// If `script` runs exactly `command` and ends with its exit code, this gives the folder in which it
/// runs, relative to where the script begins. Only a leading `cd` and a final `2>&1` may be added.
pub fn folder_of_run(script: &str, command: &str) -> Option<String> {
    let command = command.trim();
    let is_command = |text: &str| {
        let text = text.trim();
        // Outside quotes, the amount of space between words makes no difference.
        let is_plain = |it: &str| !it.contains(['\'', '"', '\\', '\n']);
        [text, text.strip_suffix(" 2>&1").unwrap_or(text)].into_iter().any(|it| {
            it == command
                || (is_plain(it)
                    && is_plain(command)
                    && it.split_ascii_whitespace().eq(command.split_ascii_whitespace()))
        })
    };
    if is_command(script) {
        return Some(".".to_owned());
    }
    let (first, _) = script.split_once("&&").filter(|(_, rest)| is_command(rest))?;
    let parsed = Script::parse(&format!("{first}&& true"), Syntax::Posix);
    let [entering, next] = parsed.commands.as_slice() else { return None };
    let is_certain = !parsed.has_unparsed_part()
        && entering.chain == next.chain
        && entering.program == "cd"
        && entering.words.len() == 2
        && !entering.words[1].starts_with('-')
        && !entering.words[1].contains(['*', '?', '[', '{', UNKNOWN, ROOT]);
    is_certain.then(|| entering.words[1].clone())
}

#[cfg(test)]
mod tests;
