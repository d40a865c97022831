//! The files whose content a command prints, among those that it names.

use std::collections::BTreeSet;

use super::arguments::script_and_files;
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
        "sed" | "gsed" => script_and_files(arguments, "-e -f --expression --file").1,
        "awk" | "gawk" => script_and_files(arguments, "-e -f --source --file").1,
        "perl" | "ruby" if arguments.has("-n -p") => script_and_files(arguments, "-e -E").1,
        "select-string" => script_and_files(arguments, "-pattern").1,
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
    // As in `HEAD:.env`. A word such as `:!.env` leaves that file out.
    let blobs = operands.iter().filter_map(|operand| Some(operand.split_once(':')?.1));
    let blobs = Vec::from_iter(blobs.filter(|path| !path.starts_with(['!', '^', '('])));
    let paths = Vec::from_iter(operands.iter().copied().filter(|operand| !operand.contains(':')));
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
    // These options take a name, and then a value.
    let pairs = arguments.options.iter().filter(|option| is_among(&option.name, "--arg --argjson"));
    let values = BTreeSet::from_iter(pairs.map(|option| option.position + 2));
    let pairs =
        arguments.options.iter().filter(|option| is_among(&option.name, "--rawfile --slurpfile"));
    let loaded = BTreeSet::from_iter(pairs.map(|option| option.position + 2));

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
    let is_front_matter = |value: &&str| is_yq && is_among(value, "extract process");
    let has_filter_in_option = arguments.has("--from-file --expression")
        || !arguments.values("-f").iter().all(is_front_matter);
    let has_input =
        command.is_piped || !command.input.is_empty() || !command.redirections.is_empty();
    // With nothing else to read, `yq` takes a lone operand for a file.
    let is_lone_file =
        is_yq && operands.len() == 1 && !has_input && !arguments.has("-n --null-input");
    files.extend(operands.into_iter().skip(usize::from(!has_filter_in_option && !is_lone_file)));
    files
}
