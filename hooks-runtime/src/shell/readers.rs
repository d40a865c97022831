//! The files whose content a command prints, among those that it names.

use std::collections::BTreeSet;

use super::arguments::scripts_and_files;
use super::option_tables::{COUNTERS, PATH_OPTIONS, PRINTERS};
use super::{Arguments, Command, is_among, searches};

/// With one of these, git lists the files that differ and not their lines.
const GIT_SUMMARIES: &str = "--stat --numstat --shortstat --dirstat --summary --compact-summary --raw \
                             --name-only --name-status";
const GIT_PATCHES: &str = "-p -u -U -L --patch --unified --patch-with-stat --patch-with-raw \
                           --word-diff --color-words --check";

pub(super) fn files_printed_by<'a>(command: &Command, arguments: &Arguments<'a>) -> Vec<&'a str> {
    let program = command.program.as_str();
    let mut files = match program {
        "git" => return printed_by_git(arguments),
        "jq" | "yq" => return files_of_query(command, arguments),
        "diff" if arguments.has("-q --brief") => return Vec::new(),
        "diff" => [arguments.operands_from(0), arguments.values("--from-file --to-file")].concat(),
        "sed" | "gsed" => scripts_and_files(arguments, "-e -f --expression --file").files,
        "awk" | "gawk" => scripts_and_files(arguments, "-e -f --source --file").files,
        "perl" | "ruby" if arguments.has("-n -p") => scripts_and_files(arguments, "-e -E").files,
        "select-string" => scripts_and_files(arguments, "-pattern").files,
        _ if is_among(program, PRINTERS) => arguments.operands_from(0),
        _ => return searches::files_named(program, arguments),
    };
    files.extend(arguments.values(PATH_OPTIONS));
    files
}

/// Whether nothing of what the command reads reaches its output.
pub(super) fn prints_no_content(command: &Command) -> bool {
    is_among(&command.program, COUNTERS)
        || searches::prints_no_lines(&command.program, &command.arguments())
}

fn printed_by_git<'a>(arguments: &Arguments<'a>) -> Vec<&'a str> {
    let operands = arguments.operands_from(1);
    let is_silent = arguments.has("-s --no-patch --quiet --name-only --name-status");
    let asks_for_patch = arguments.has(GIT_PATCHES) && !is_silent;
    let shows_patch = asks_for_patch || !(is_silent || arguments.has(GIT_SUMMARIES));

    let mut paths = Vec::new();
    let mut blobs = Vec::new();
    for operand in operands {
        match operand.split_once(':') {
            None => paths.push(operand),
            // A word such as `:!.env` leaves that file out.
            Some((_, path)) if path.starts_with(['!', '^', '(']) => {}
            // As in `HEAD:.env`.
            Some((_, path)) => blobs.push(path),
        }
    }

    match arguments.operand(0) {
        "blame" | "annotate" => paths,
        "diff" | "show" if shows_patch => [paths, blobs].concat(),
        "show" => blobs,
        "log" if asks_for_patch => paths,
        "cat-file" if !arguments.has("-e -s -t") => blobs,
        _ => Vec::new(),
    }
}

/// The files of `jq` or `yq`, which follow its filter.
pub(super) fn files_of_query<'a>(command: &Command, arguments: &Arguments<'a>) -> Vec<&'a str> {
    let is_yq = command.program == "yq";
    let values = second_values(arguments, "--arg --argjson");
    let loaded = second_values(arguments, "--rawfile --slurpfile");

    let mut files = Vec::new();
    let mut operands = Vec::new();
    for operand in &arguments.operands {
        let is_verb = is_yq && operands.is_empty() && is_among(operand.text, "e eval ea eval-all");
        if loaded.contains(&operand.position) {
            files.push(operand.text);
        } else if !values.contains(&operand.position) && !is_verb {
            operands.push(operand.text);
        }
    }

    // To `yq`, `-f` can also say what to do with a file's front matter.
    let has_filter_file =
        arguments.values("-f").iter().any(|value| !(is_yq && is_among(value, "extract process")));
    let has_filter_in_option = has_filter_file || arguments.has("--from-file --expression");
    let has_input =
        command.is_piped || !command.input.is_empty() || !command.redirections.is_empty();
    // With nothing else to read, `yq` takes a lone operand for a file.
    let is_lone_file =
        is_yq && operands.len() == 1 && !has_input && !arguments.has("-n --null-input");
    let first_file = if has_filter_in_option || is_lone_file { 0 } else { 1 };
    files.extend(operands.into_iter().skip(first_file));
    files
}

/// The positions of the values of options that take a name first, as in `--arg name value`.
fn second_values(arguments: &Arguments<'_>, names: &str) -> BTreeSet<usize> {
    let options = arguments.options.iter().filter(|option| is_among(&option.name, names));
    options.map(|option| option.position + 2).collect()
}
