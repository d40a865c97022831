//! `git grep`. Git itself is asked which files match, since only it knows its revisions and pathspecs.

use super::{Method, Program, Reading, grep, owned};
use crate::shell::{Command, UNKNOWN, is_among};

const WITHOUT_LINES: &str =
    "-l -L -c -q --name-only --files-with-matches --files-without-match --count --quiet";
/// These choose what matches. No other option is passed on, since some run a program.
const CHOOSING_LINES: &str = "-i -w -v -E -G -F -P --ignore-case --word-regexp --invert-match \
    --extended-regexp --basic-regexp --fixed-strings --perl-regexp --and --or --not --all-match";
const CHOOSING_FILES: &str = "--cached --untracked --no-index --exclude-standard \
                              --no-exclude-standard --recurse-submodules --no-recursive";

pub(super) fn search(command: &Command) -> Option<Reading> {
    let arguments = command.arguments();
    if arguments.operand(0) != "grep" || arguments.has(WITHOUT_LINES) {
        return None;
    }
    let verb_at = arguments.operands[0].position;
    let options: Vec<_> =
        arguments.options.iter().filter(|option| option.position > verb_at).collect();
    let mut operands: Vec<_> = arguments.operands.iter().skip(1).collect();
    let has_groups = operands.iter().any(|operand| operand.text == "(");
    operands.retain(|operand| !is_among(operand.text, "( )"));

    // The words that choose the lines are kept apart from those that choose the files.
    let mut lines = Vec::new();
    let mut files = vec!["grep", "-l", "-z"];
    if !arguments.has("-a --text") {
        files.push("-I");
    }
    for option in &options {
        let name = option.name.as_str();
        match (name, option.value) {
            ("-e" | "-f", Some(value)) => lines.extend([name, value]),
            ("--max-depth", Some(value)) => files.extend([name, value]),
            _ if is_among(name, CHOOSING_LINES) => lines.push(name),
            _ if is_among(name, CHOOSING_FILES) => files.push(name),
            _ => {}
        }
    }
    if !arguments.has("-e -f") {
        let pattern = *operands.first()?;
        operands.remove(0);
        lines.extend(["-e", pattern.text]);
    }
    if has_groups || lines.iter().any(|word| word.contains(UNKNOWN)) {
        // What it looks for cannot be told, so any line may match.
        lines = vec!["-e", "."];
    }

    // Before a `--` an operand may be a revision. After it, one could pass for an option.
    let dashes = options.iter().find(|option| option.name == "--").map(|option| option.position);
    operands.retain(|operand| !operand.text.contains(UNKNOWN));
    let count = operands.partition_point(|operand| dashes.is_none_or(|at| operand.position < at));
    let operands: Vec<_> = operands.iter().map(|operand| operand.text).collect();
    let (before_dashes, after_dashes) = operands.split_at(count);

    let mut words = files;
    words.extend(lines);
    words.extend(before_dashes);
    if !after_dashes.is_empty() {
        words.push("--");
        words.extend(after_dashes);
    }
    let method = Method::AskGit { arguments: owned(words), operands: owned(operands) };
    Some(Reading { program: Program::Git, method, prefix: grep::prefix(Program::Git, &arguments) })
}
