//! `find`, where it hands its files to a program that prints from them.

use super::file_options::{last_number, selection_of_grep};
use super::{Entry, Method, Prefix, Printed, Program, Reading, Selection, grep, hands_on_files};
use crate::patterns::wildcards::{Options, Pattern};
use crate::shell::option_tables::PRINTERS;
use crate::shell::{Command, UNKNOWN, is_among};

/// What lies in deeper brackets counts as a test that cannot be judged.
const DEEPEST: usize = 32;

/// The tests and actions of a `find`.
#[derive(Debug)]
pub enum Expression {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Name(Box<Pattern>),
    Path(Box<Pattern>),
    IsFolder(bool),
    Prune,
    /// It prints the file's name, or runs a command on it.
    Action,
    /// A test of something else, such as the file's age.
    Unknown,
}

#[derive(Default)]
struct Effects {
    may_act: bool,
    is_pruned: bool,
}

/// The number of the command that gets the files of the `find` with this number.
pub(super) fn printer_after(commands: &[Command], number: usize) -> Option<usize> {
    let next = commands.get(number + 1)?;
    if commands[number].own_words.is_some() {
        let is_given_file = next.words.iter().any(|word| word.ends_with("/{}"));
        return is_given_file.then_some(number + 1);
    }
    let is_handed_on = next.is_piped && hands_on_files(next) && number + 2 < commands.len();
    is_handed_on.then_some(number + 2)
}

pub(super) fn search(find: &Command, printer: &Command) -> Option<Reading> {
    let arguments = printer.arguments();
    let (printed, prefix) = match grep::program_named(&printer.program) {
        Some(program) => (grep::printed(printer, &arguments)?, grep::prefix(program, &arguments)),
        None if is_among(&printer.program, PRINTERS) => (Printed::Everything, Prefix::default()),
        None => return None,
    };

    let words = &find.words[1..];
    let option_count = words.iter().take_while(|word| is_among(word, "-H -L -P -E")).count();
    let words = &words[option_count..];
    let root_count = words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count();
    let (roots, tests) = words.split_at(root_count);

    let selection = Selection {
        expression: Some(Expression::of(tests)),
        depth: last_number(&find.arguments(), "-maxdepth"),
        follows_links: find.words.iter().any(|word| word == "-L"),
        rules_apply_to_roots: false,
        ..selection_of_grep(&arguments)
    };
    let roots = if roots.is_empty() { vec![".".to_owned()] } else { roots.to_vec() };
    let method = Method::Walk { roots, selection: Box::new(selection), printed };
    Some(Reading { program: Program::Find, method, prefix })
}

impl Expression {
    fn of(words: &[String]) -> Self {
        let mut reader = Reader { rest: words, has_action: false };
        let whole = reader.alternatives(0);
        if reader.has_action { whole } else { Self::All(vec![whole, Self::Action]) }
    }

    /// Whether `find` may act on this file, or may enter this folder.
    pub(super) fn admits(&self, entry: &Entry<'_>) -> bool {
        let mut effects = Effects::default();
        self.test(entry, true, &mut effects);
        if entry.is_folder { !effects.is_pruned } else { effects.may_act }
    }

    /// It is `None` if the result cannot be known. `is_certain` says that `find` surely gets this far.
    fn test(&self, entry: &Entry<'_>, is_certain: bool, effects: &mut Effects) -> Option<bool> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                // One part that is true decides `Any`, and one that is false decides `All`.
                let deciding = matches!(self, Self::Any(_));
                let mut result = Some(!deciding);
                for part in parts {
                    match part.test(entry, is_certain && result.is_some(), effects) {
                        Some(value) if value == deciding => return Some(deciding),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            Self::Not(inner) => inner.test(entry, is_certain, effects).map(|value| !value),
            Self::Name(pattern) => Some(pattern.matches(entry.name())),
            Self::Path(pattern) => Some(pattern.matches(entry.path)),
            Self::IsFolder(wanted) => Some(entry.is_folder == *wanted),
            Self::Prune => {
                effects.is_pruned |= is_certain;
                Some(true)
            }
            Self::Action => {
                effects.may_act = true;
                Some(true)
            }
            Self::Unknown => None,
        }
    }
}

struct Reader<'a> {
    rest: &'a [String],
    has_action: bool,
}

impl<'a> Reader<'a> {
    /// Reads up to the next closing bracket, and passes over it.
    fn alternatives(&mut self, depth: usize) -> Expression {
        let mut alternatives = Vec::new();
        let mut parts = Vec::new();
        let mut is_negated = false;
        while let Some(word) = self.next() {
            match word {
                ")" => break,
                "-o" | "-or" => alternatives.push(Expression::All(std::mem::take(&mut parts))),
                "-a" | "-and" => {}
                "!" | "-not" => is_negated = !is_negated,
                _ => {
                    let part = self.primary(word, depth);
                    parts.push(if is_negated { Expression::Not(Box::new(part)) } else { part });
                    is_negated = false;
                }
            }
        }
        alternatives.push(Expression::All(parts));
        Expression::Any(alternatives)
    }

    fn primary(&mut self, word: &str, depth: usize) -> Expression {
        match word {
            "(" if depth < DEEPEST => self.alternatives(depth + 1),
            "-name" | "-iname" => {
                self.pattern_of(word).map_or(Expression::Unknown, Expression::Name)
            }
            "-path" | "-ipath" | "-wholename" => {
                self.pattern_of(word).map_or(Expression::Unknown, Expression::Path)
            }
            "-type" => match self.next() {
                Some(kind @ ("f" | "d")) => Expression::IsFolder(kind == "d"),
                _ => Expression::Unknown,
            },
            "-maxdepth" | "-mindepth" => {
                self.next();
                Expression::All(Vec::new())
            }
            "-prune" => Expression::Prune,
            "-print" | "-print0" => {
                self.has_action = true;
                Expression::Action
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                self.skip_command();
                self.has_action = true;
                Expression::Action
            }
            _ => Expression::Unknown,
        }
    }

    /// Reads the glob of this test. It is `None` if the script does not show it, or if it is not valid.
    fn pattern_of(&mut self, test: &str) -> Option<Box<Pattern>> {
        let glob = self.next()?;
        if glob.contains(UNKNOWN) {
            return None;
        }
        let options = Options { ignores_case: test.starts_with("-i"), crosses_folders: true };
        Pattern::new(&glob.replace("**", "*"), options).ok().map(Box::new)
    }

    fn skip_command(&mut self) {
        while let Some(word) = self.next() {
            if word == ";" || word == "+" {
                break;
            }
        }
    }

    fn next(&mut self) -> Option<&'a str> {
        let (first, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(first)
    }
}
