//! The product's one understanding of shell. [`Script::parse`] reads a script once, into the list of the
//! commands that it would run. The guards, the rules and the proofs all ask their questions of that list.
//!
//! To make the list, `bounds` limits the cost, `powershell` rewrites that syntax as POSIX, and `parser`
//! gives a syntax tree. `walk` goes through the tree, and asks `wrappers` what runs inside a command such
//! as `sudo`. Text that cannot be parsed gets a `rough` reading.
//!
//! Each question has its module: `pattern` for whether a guard names a command, `purpose` for whether a
//! script only looks or saves, `files` for what it reads and writes, `destruction` for what it throws
//! away, `searches` for what a search would print, and `subjects` for what triggers a rule. They share
//! `arguments`, which tells options from operands. `recipes` and `node_scripts` give the shell behind
//! `make test` and `npm test`.
//!
//! The tree comes from the `shuck-parser` crate, since `tree-sitter-bash` fails on here-documents that agents often
//! write. To teach the runtime a program, add a row to `option_tables` or `wrappers`.
//!
//! The work stays linear in the length of the script. Where that takes a limit, the script records which
//! one it met.

mod arguments;
mod bounds;
pub mod destruction;
mod exports;
mod files;
mod folders;
mod looking;
mod meaning;
pub mod node_scripts;
mod notations;
mod option_tables;
mod output;
mod parser;
mod pattern;
mod powershell;
mod purpose;
mod readers;
mod reads;
pub mod recipes;
mod rehearsal;
mod rough;
mod same_run;
mod saving;
pub mod searches;
mod sed;
mod statements;
mod subjects;
pub mod testing;
mod walk;

mod wrappers;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::is_among;
use crate::patterns::limits::Limit;
use exports::Exports;

pub use arguments::Arguments;
pub use files::{Access, FileUse};
pub use folders::{entered, within};
pub use option_tables::{known_programs, without_version};
pub use pattern::CommandPatterns;
pub use purpose::Purpose;
pub use reads::FileRead;
pub use same_run::{folder_of_run, is_narrowing};
pub use statements::{is_one_chain, stopping_at_failure};

pub use crate::patterns::words::UNKNOWN;

/// This stands at the start of a path for the project's root, which a script can ask git or its client for.
pub const ROOT: char = '⌂';

/// Values by their names.
pub type Variables = BTreeMap<String, String>;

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
        bounds::parse(text, syntax, Variables::new())
    }

    /// Like [`Self::parse`], for a shell that begins with these variables.
    pub fn parse_with(text: &str, syntax: Syntax, variables: Variables) -> Self {
        bounds::parse(text, syntax, variables)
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
        Arguments::of(&self.program, self.words_after_program())
    }

    /// Whether it starts the command that is listed after it, as `sudo` does.
    pub fn runs_another(&self) -> bool {
        self.own_words.is_some()
    }

    fn words_after_program(&self) -> &[String] {
        self.words.get(1..).unwrap_or(&[])
    }

    /// The folder that its paths start from, which `git -C` changes.
    pub fn working_folder(&self) -> String {
        folders::working_folder(self).unwrap_or_else(|| UNKNOWN.to_string())
    }

    /// Whether one of its redirections writes a file.
    fn redirects_to_file(&self) -> bool {
        self.redirections.iter().any(|(kind, _)| *kind != Redirection::Reads)
    }
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let bare = [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending));
    bare.map(str::to_owned).unwrap_or(name)
}

#[cfg(test)]
mod tests;
