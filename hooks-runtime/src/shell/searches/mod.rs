//! Commands that print from files without naming them, such as `grep -r`. This says what each would look
//! through and look for. Only the disk can say what it would then print.

mod file_options;
mod find;
mod git;
mod grep;
mod pipeline;
mod rule;
mod selection;
mod tool;

use self::grep::Operands;
use super::option_tables::PRINTERS;
use super::{Command, Script, is_among};
use crate::patterns::search_pattern::SearchPattern;

pub use find::Expression;
pub(super) use grep::{files_named, prints_no_lines};
pub use rule::Effect;
pub use selection::{Entry, Ignores, Selection};
pub use tool::{IgnoredFiles, Query, QuerySyntax, ToolSearch};

#[derive(Debug)]
pub struct Search {
    /// The number of the command in its script. A tool's search has none.
    pub command: Option<usize>,
    /// Its paths start here. It is absolute, or relative to the folder where the script begins.
    pub folder: String,
    pub program: Program,
    pub method: Method,
    /// What is printed before each line.
    pub prefix: Prefix,
    /// The searches that its output is then piped through.
    pub filters: Vec<SearchPattern>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Grep,
    Ripgrep,
    Ag,
    Ack,
    Git,
    Find,
    Diff,
    /// A client's own search tool.
    Tool,
}

#[derive(Debug)]
pub enum Method {
    /// Git, with these arguments, lists the files. A name may follow one of the operands and a colon.
    AskGit { arguments: Vec<String>, operands: Vec<String> },
    /// Each root is as it is written, and may be a glob.
    Walk { roots: Vec<String>, selection: Box<Selection>, printed: Printed },
}

/// What is printed of each file that a walk selects.
#[derive(Debug)]
pub enum Printed {
    Everything,
    Lines {
        pattern: SearchPattern,
        /// The lines around a match are printed too.
        has_context: bool,
        /// A binary file is searched as if it were text.
        reads_binary: bool,
    },
    /// How it differs from the file of the same name below the other root.
    Differences {
        includes_new_files: bool,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Prefix {
    pub has_path: bool,
    pub has_line_number: bool,
}

/// What a search's own words say, apart from its place in the script.
struct Reading {
    program: Program,
    method: Method,
    prefix: Prefix,
}

impl Script {
    /// Those searches that can print a file's content.
    pub fn searches(&self) -> impl Iterator<Item = Search> {
        (0..self.commands.len()).filter_map(|number| search_at(&self.commands, number))
    }
}

fn search_at(commands: &[Command], number: usize) -> Option<Search> {
    let command = &commands[number];
    let is_given_files = commands[..number].last().is_some_and(hands_on_files);
    let operands = if is_given_files { Operands::HandedOn } else { Operands::AsWritten };
    let mut printer = number;
    let Reading { program, method, prefix } = match command.program.as_str() {
        "git" => git::search(command)?,
        "diff" => comparison(command)?,
        "find" => {
            printer = find::printer_after(commands, number)?;
            find::search(command, &commands[printer])?
        }
        _ => match reader_of_names(commands, number) {
            Some(reader) => {
                printer = reader;
                grep::search_for_names(command)?
            }
            None => grep::search(command, operands)?,
        },
    };

    let is_silent = command.only_rehearses()
        || commands[number..=printer].iter().any(|stage| stage.discards_output);
    if is_silent {
        return None;
    }
    let filters = pipeline::filters(&commands[printer + 1..], prefix)?;
    Some(Search {
        command: Some(number),
        folder: command.working_folder(),
        program,
        method,
        prefix,
        filters,
    })
}

/// The command that prints from the files which a search lists, as in `grep -rl A . | xargs cat`.
fn reader_of_names(commands: &[Command], number: usize) -> Option<usize> {
    let search = &commands[number];
    grep::program_named(&search.program)?;
    let reader = find::printer_after(commands, number)?;
    let prints = grep::printed(&commands[reader], &commands[reader].arguments()).is_some()
        || is_among(&commands[reader].program, PRINTERS);
    let lists_names = search.arguments().has("-l --files-with-matches");
    if prints && lists_names { Some(reader) } else { None }
}

fn hands_on_files(command: &Command) -> bool {
    command.own_words.is_some() && matches!(command.program.as_str(), "xargs" | "parallel")
}

fn comparison(command: &Command) -> Option<Reading> {
    let arguments = command.arguments();
    let roots = arguments.operands_from(0);
    if roots.len() != 2 || arguments.has("-q --brief") {
        return None;
    }

    let mut selection = Selection { follows_links: true, ..Selection::default() };
    if !arguments.has("-r --recursive") {
        selection.depth = Some(1);
    }
    for glob in arguments.values("-x --exclude") {
        selection.exclude(glob);
    }
    selection.exclusion_files = owned(arguments.values("-X --exclude-from"));

    let printed = Printed::Differences { includes_new_files: arguments.has("-N --new-file") };
    let method = Method::Walk { roots: owned(roots), selection: Box::new(selection), printed };
    Some(Reading { program: Program::Diff, method, prefix: Prefix::default() })
}

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

impl Program {
    /// The arguments that make it pass over the files with this name. Not every tool has any, so a tool
    /// gets just the name.
    pub fn exclusion(self, name: &str) -> String {
        let glob = globset::escape(name);
        match self {
            Self::Grep | Self::Diff => format!("--exclude={}", quoted(&glob)),
            Self::Ripgrep => format!("--glob {}", quoted(&format!("!{glob}"))),
            Self::Ag => format!("--ignore {}", quoted(&glob)),
            Self::Ack => format!("--ignore-file=is:{}", quoted(name)),
            Self::Git => quoted(&format!(":(exclude,glob)**/{glob}")),
            Self::Find => format!("! -name {}", quoted(&glob)),
            Self::Tool => name.to_owned(),
        }
    }
}

/// Always in single quotes where it needs any, since a shell may expand a `!` between double ones.
fn quoted(text: &str) -> String {
    match shlex::try_quote(text) {
        Ok(word) if word == text => text.to_owned(),
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
