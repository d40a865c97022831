//! The options of `grep`, and of the programs that people use in its place.

use fancy_regex::Regex;

use super::selection::globs_of_type;
use super::{Ignores, Method, Prefix, Printed, Program, Selection, owned};
use crate::patterns::globs;
use crate::patterns::ignore_rules::{Rule, Target};
use crate::patterns::search_pattern::{Dialect, SearchPattern};
use crate::shell::{Arguments, Command, Redirection, UNKNOWN, is_among};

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

pub(super) fn search(command: &Command, is_given_files: bool) -> Option<(Program, Method, Prefix)> {
    walk(command, is_given_files, printed(command, &command.arguments())?)
}

/// A search that lists the files with a match, for another command to print from.
pub(super) fn search_for_names(command: &Command) -> Option<(Program, Method, Prefix)> {
    let pattern = pattern(command, program_named(&command.program)?, &command.arguments());
    let (program, method, _) =
        walk(command, false, Printed::Lines { pattern, has_context: true, reads_binary: true })?;
    Some((program, method, Prefix::default()))
}

fn walk(
    command: &Command,
    is_given_files: bool,
    printed: Printed,
) -> Option<(Program, Method, Prefix)> {
    let program = program_named(&command.program)?;
    let arguments = command.arguments();
    if !is_recursive(&command.program, &arguments) {
        return None;
    }
    let (_, mut roots) = patterns_and_paths(program, &arguments);
    let has_input = command.is_piped
        || !command.input.is_empty()
        || command.redirections.iter().any(|(kind, _)| *kind == Redirection::Reads);
    if roots.is_empty() && !is_given_files && (program == Program::Grep || !has_input) {
        roots.push("");
    }
    let selection = match program {
        Program::Grep => selection_of_grep(&arguments),
        Program::Ripgrep => selection_of_ripgrep(&arguments),
        Program::Ag => selection_of_ag(&arguments),
        _ => selection_of_ack(&arguments),
    };
    let method = Method::Walk { roots: owned(roots), selection: Box::new(selection), printed };
    Some((program, method, prefix(program, &arguments)))
}

fn is_recursive(name: &str, arguments: &Arguments<'_>) -> bool {
    !is_among(name, "grep egrep fgrep ggrep")
        || arguments.has("-r -R --recursive --dereference-recursive")
        || arguments.values("-d --directories").contains(&"recurse")
}

pub(super) fn patterns_and_paths<'a>(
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
    let is_number = |name: &str| name[1..].bytes().all(|byte| byte.is_ascii_digit());
    let has_context =
        arguments.has(CONTEXT) || arguments.options.iter().any(|option| is_number(&option.name));
    let reads_binary = arguments.has("-a --text --null-data")
        || arguments.values("--binary-files").contains(&"text")
        || (program == Program::Grep && arguments.has("-z"));
    Some(Printed::Lines {
        pattern: pattern(command, program, arguments),
        has_context,
        reads_binary,
    })
}

pub(super) fn pattern(
    command: &Command,
    program: Program,
    arguments: &Arguments<'_>,
) -> SearchPattern {
    let (texts, _) = patterns_and_paths(program, arguments);
    let is_grep = program == Program::Grep;
    let dialect = if command.program == "fgrep" || arguments.has("-F -Q --fixed-strings --literal")
    {
        Dialect::Fixed
    } else if !is_grep || arguments.has("-P --perl-regexp") {
        Dialect::Perl
    } else if command.program == "egrep" || arguments.has("-E --extended-regexp") {
        Dialect::Extended
    } else {
        Dialect::Basic
    };
    let has_smart_case = arguments.has("-S --smart-case")
        || (program == Program::Ag && !arguments.has("-s --case-sensitive"));
    let has_capital = texts.iter().any(|text| has_capital(text));
    let takes_files = is_grep || program == Program::Ripgrep;
    SearchPattern {
        texts: owned(texts),
        files: owned(arguments.values(if takes_files { "-f --file" } else { "" })),
        dialect,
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

/// A glob that the script does not show could take in any file, and need not leave out any.
fn rule(glob: &str, admits: bool) -> Option<Rule> {
    Rule::new(&if admits { glob.replace(UNKNOWN, "*") } else { glob.to_owned() }, admits)
}

pub(super) fn selection_of_grep(arguments: &Arguments<'_>) -> Selection {
    let mut selection = Selection {
        rules_apply_to_roots: true,
        follows_links: arguments.has("-R --dereference-recursive"),
        exclusion_files: owned(arguments.values("--exclude-from")),
        ..Selection::default()
    };
    for option in &arguments.options {
        let (admits, target) = match option.name.as_str() {
            "--include" => (true, Target::Files),
            "--exclude" => (false, Target::Files),
            "--exclude-dir" => (false, Target::Folders),
            _ => continue,
        };
        let glob = option.value.unwrap_or_default();
        selection.rules.extend(rule(glob, admits).map(|rule| rule.only_for(target)));
    }
    // A file that no option names is searched, unless the first of them is an `--include`.
    let first =
        arguments.options.iter().find(|option| is_among(&option.name, "--include --exclude"));
    selection.needs_rule = first.is_some_and(|option| option.name == "--include");
    selection
}

fn selection_of_ripgrep(arguments: &Arguments<'_>) -> Selection {
    let unrestricted = arguments
        .options
        .iter()
        .filter(|option| is_among(&option.name, "-u --unrestricted"))
        .count();
    let heeds =
        |switch: &str| unrestricted == 0 && !arguments.has("--no-ignore") && !arguments.has(switch);
    let mut selection = Selection {
        ignores: Ignores {
            names: if heeds("--no-ignore-dot") { vec![".ignore", ".rgignore"] } else { Vec::new() },
            of_git: heeds("--no-ignore-vcs"),
            of_git_anywhere: arguments.has("--no-require-git"),
            of_parents: heeds("--no-ignore-parent"),
            can_unhide: true,
        },
        exclusion_files: owned(arguments.values("--ignore-file")),
        skips_hidden: unrestricted < 2 && !arguments.has("-. --hidden"),
        follows_links: arguments.has("-L --follow"),
        depth: last_number(arguments, "-d --max-depth --maxdepth"),
        ..Selection::default()
    };
    for option in &arguments.options {
        let value = option.value.unwrap_or_default();
        match option.name.as_str() {
            "-g" | "--glob" | "--iglob" => {
                let admits = !value.starts_with('!');
                let glob = value.strip_prefix('!').unwrap_or(value);
                for alternative in globs::alternatives(glob).into_iter().flatten() {
                    let Some(mut rule) = rule(&alternative, admits) else { continue };
                    rule.ignores_case = option.name == "--iglob";
                    selection.rules.push(rule);
                    selection.needs_rule |= admits;
                }
            }
            // A type of the command's own making could hold any file.
            "-t" | "--type" if arguments.has("--type-add") => selection.add_type("all", true),
            "-t" | "--type" => selection.add_type(value, true),
            "-T" | "--type-not" => selection.add_type(value, false),
            _ => {}
        }
    }
    selection
}

fn selection_of_ag(arguments: &Arguments<'_>) -> Selection {
    let heeds_ignores = !arguments.has("-u --unrestricted -a --all-types");
    let mut selection = Selection {
        ignores: Ignores {
            names: if heeds_ignores { vec![".ignore"] } else { Vec::new() },
            of_git: heeds_ignores && !arguments.has("-U --skip-vcs-ignores"),
            of_git_anywhere: true,
            ..Ignores::default()
        },
        exclusion_files: owned(arguments.values("-p --path-to-ignore")),
        skips_hidden: !arguments.has("--hidden -u --unrestricted"),
        follows_links: arguments.has("-f --follow"),
        depth: last_number(arguments, "--depth").map(|depth| depth.saturating_add(1)),
        path_regex: arguments
            .values("-G --file-search-regex")
            .pop()
            .and_then(|text| Regex::new(text).ok()),
        ..Selection::default()
    };
    if arguments.has("-n --norecurse") {
        selection.depth = Some(1);
    }
    for glob in arguments.values("--ignore --ignore-dir") {
        selection.exclude(glob);
    }
    add_types_by_flag(arguments, &mut selection);
    selection
}

fn selection_of_ack(arguments: &Arguments<'_>) -> Selection {
    let mut selection =
        Selection { follows_links: arguments.has("--follow"), ..Selection::default() };
    for folder in [vec![".git", "node_modules"], arguments.values("--ignore-dir")].concat() {
        selection.exclude(&format!("{}/", folder.trim_start_matches("is:")));
    }
    for filter in arguments.values("--ignore-file") {
        match filter.split_once(':') {
            Some(("is", name)) => selection.exclude(&globs::literal(name)),
            Some(("ext", ending)) => selection.exclude(&format!("*.{ending}")),
            _ => {}
        }
    }
    for name in arguments.values("-t --type") {
        selection.add_type(name.trim_start_matches("no"), !name.starts_with("no"));
    }
    add_types_by_flag(arguments, &mut selection);
    selection
}

/// As in `ag --python`.
fn add_types_by_flag(arguments: &Arguments<'_>, selection: &mut Selection) {
    for name in arguments.options.iter().filter_map(|option| option.name.strip_prefix("--")) {
        if globs_of_type(name).is_some() {
            selection.add_type(name, true);
        }
    }
}

pub(super) fn last_number(arguments: &Arguments<'_>, options: &str) -> Option<usize> {
    arguments.values(options).pop()?.parse().ok()
}
