//! The options of `grep`, and of the programs that people use in its place.

use super::file_options::{
    selection_of_ack, selection_of_ag, selection_of_grep, selection_of_ripgrep,
};
use super::{Method, Prefix, Printed, Program, Reading, owned};
use crate::patterns::search_pattern::{Dialect, SearchPattern};
use crate::shell::{Arguments, Command, Redirection, is_among};

const CONTEXT: &str = "-A -B -C --context --after-context --before-context --after --before";

pub(super) fn program_named(name: &str) -> Option<Program> {
    match name {
        "grep" | "egrep" | "fgrep" | "rgrep" | "ggrep" => Some(Program::Grep),
        "rg" => Some(Program::Ripgrep),
        "ag" => Some(Program::Ag),
        "ack" => Some(Program::Ack),
        _ => None,
    }
}

/// Whether it is a search that gives only names, counts or an exit code.
pub(in crate::shell) fn prints_no_lines(name: &str, arguments: &Arguments<'_>) -> bool {
    let own = match program_named(name) {
        Some(Program::Grep) => "-q -L --quiet --silent --files-without-match",
        Some(Program::Ripgrep) => {
            "-q --quiet --files --files-without-match --count-matches --type-list"
        }
        Some(Program::Ag) => "-L -g --files-without-matches --filename-pattern --list-file-types",
        Some(_) => "-L -f -g --files-without-matches",
        None => return false,
    };
    arguments.has(own) || arguments.has("-l -c --count --files-with-matches")
}

/// The files that a search prints from and names. What a recursive one reaches through a bare `*` is
/// as unnamed as what it finds below `.`.
pub(in crate::shell) fn files_named<'a>(name: &str, arguments: &Arguments<'a>) -> Vec<&'a str> {
    let Some(program) = program_named(name).filter(|_| !prints_no_lines(name, arguments)) else {
        return Vec::new();
    };
    let (_, mut paths) = patterns_and_paths(program, arguments);
    if is_recursive(name, arguments) {
        paths.retain(|path| {
            let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
            !is_among(last, "* .* **")
        });
    }
    paths
}

/// Where a search finds the files that it starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    AsWritten,
    /// `xargs` adds some that the script does not show.
    HandedOn,
}

pub(super) fn search(command: &Command, operands: Operands) -> Option<Reading> {
    walk(command, operands, printed(command, &command.arguments())?)
}

/// A search that lists the files with a match, for another command to print from.
pub(super) fn search_for_names(command: &Command) -> Option<Reading> {
    let pattern = pattern(command, program_named(&command.program)?, &command.arguments());
    let printed = Printed::Lines { pattern, has_context: true, reads_binary: true };
    let reading = walk(command, Operands::AsWritten, printed)?;
    Some(Reading { prefix: Prefix::default(), ..reading })
}

fn walk(command: &Command, operands: Operands, printed: Printed) -> Option<Reading> {
    let program = program_named(&command.program)?;
    let arguments = command.arguments();
    if !is_recursive(&command.program, &arguments) {
        return None;
    }

    let (_, mut roots) = patterns_and_paths(program, &arguments);
    let has_input = command.is_piped
        || !command.input.is_empty()
        || command.redirections.iter().any(|(kind, _)| *kind == Redirection::Reads);
    if roots.is_empty()
        && operands == Operands::AsWritten
        && (program == Program::Grep || !has_input)
    {
        roots.push("");
    }

    let selection = match program {
        Program::Grep => selection_of_grep(&arguments),
        Program::Ripgrep => selection_of_ripgrep(&arguments),
        Program::Ag => selection_of_ag(&arguments),
        _ => selection_of_ack(&arguments),
    };
    let method = Method::Walk { roots: owned(roots), selection: Box::new(selection), printed };
    Some(Reading { program, method, prefix: prefix(program, &arguments) })
}

fn is_recursive(name: &str, arguments: &Arguments<'_>) -> bool {
    !is_among(name, "grep egrep fgrep ggrep")
        || arguments.has("-r -R --recursive --dereference-recursive")
        || arguments.values("-d --directories").contains(&"recurse")
}

fn patterns_and_paths<'a>(
    program: Program,
    arguments: &Arguments<'a>,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let (giving_text, giving_file) = match program {
        Program::Ag => ("", ""),
        Program::Ack => ("--match", ""),
        _ => ("-e --regexp", "-f --file"),
    };
    let mut operands = arguments.operands_from(0);
    if arguments.has(giving_text) || arguments.has(giving_file) {
        return (arguments.values(giving_text), operands);
    }
    let paths = operands.split_off(operands.len().min(1));
    (operands, paths)
}

/// It is `None` if the command is no search, or prints no lines.
pub(super) fn printed(command: &Command, arguments: &Arguments<'_>) -> Option<Printed> {
    let program = program_named(&command.program)?;
    if prints_no_lines(&command.program, arguments) {
        return None;
    }
    if arguments.has("--passthru --passthrough") {
        return Some(Printed::Everything);
    }

    let has_context = arguments.has(CONTEXT)
        || arguments.options.iter().any(|option| is_line_count(&option.name));
    let reads_binary = arguments.has("-a --text --null-data")
        || arguments.values("--binary-files").contains(&"text")
        || (program == Program::Grep && arguments.has("-z"));
    Some(Printed::Lines {
        pattern: pattern(command, program, arguments),
        has_context,
        reads_binary,
    })
}

/// As in `grep -3`.
fn is_line_count(option: &str) -> bool {
    option[1..].bytes().all(|byte| byte.is_ascii_digit())
}

fn pattern(command: &Command, program: Program, arguments: &Arguments<'_>) -> SearchPattern {
    let (texts, _) = patterns_and_paths(program, arguments);
    let has_smart_case = arguments.has("-S --smart-case")
        || (program == Program::Ag && !arguments.has("-s --case-sensitive"));
    let has_capital = texts.iter().any(|text| has_capital(text));
    let takes_files = matches!(program, Program::Grep | Program::Ripgrep);
    SearchPattern {
        texts: owned(texts),
        files: owned(arguments.values(if takes_files { "-f --file" } else { "" })),
        dialect: dialect(command, program, arguments),
        ignores_case: arguments.has("-i -y --ignore-case") || (has_smart_case && !has_capital),
        whole_words: arguments.has("-w --word-regexp"),
        whole_lines: takes_files && arguments.has("-x --line-regexp"),
        is_inverted: arguments.has("-v --invert-match"),
        spans_lines: match program {
            Program::Grep => arguments.has("-z --null-data"),
            Program::Ripgrep => arguments.has("-U --multiline --null-data"),
            _ => program == Program::Ag,
        },
    }
}

fn dialect(command: &Command, program: Program, arguments: &Arguments<'_>) -> Dialect {
    if command.program == "fgrep" || arguments.has("-F -Q --fixed-strings --literal") {
        Dialect::Fixed
    } else if program != Program::Grep || arguments.has("-P --perl-regexp") {
        Dialect::Perl
    } else if command.program == "egrep" || arguments.has("-E --extended-regexp") {
        Dialect::Extended
    } else {
        Dialect::Basic
    }
}

/// The letter in a class such as `\S` is none.
fn has_capital(regex: &str) -> bool {
    regex.char_indices().any(|(at, letter)| letter.is_uppercase() && !regex[..at].ends_with('\\'))
}

pub(super) fn prefix(program: Program, arguments: &Arguments<'_>) -> Prefix {
    let hiding_path = match program {
        Program::Ripgrep => "-I --no-filename --heading -p --pretty --json",
        Program::Ag => "--nofilename --heading -H --group",
        _ => "-h --no-filename",
    };
    Prefix {
        has_path: !arguments.has(hiding_path),
        has_line_number: matches!(program, Program::Ag | Program::Ack)
            || arguments.has("-n --line-number"),
    }
}
