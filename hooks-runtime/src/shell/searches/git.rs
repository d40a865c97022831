//! `git grep`. Git itself is asked which files match, since only it knows its revisions and pathspecs.

use super::{Method, Prefix, Program, grep, owned};
use crate::shell::{Command, UNKNOWN, is_among};

const WITHOUT_LINES: &str =
    "-l -L -c -q --name-only --files-with-matches --files-without-match --count --quiet";
/// These choose what matches. No other option is passed on, since some run a program.
const CHOOSING_LINES: &str = "-i -w -v -E -G -F -P --ignore-case --word-regexp --invert-match \
    --extended-regexp --basic-regexp --fixed-strings --perl-regexp --and --or --not --all-match";
const CHOOSING_FILES: &str = "--cached --untracked --no-index --exclude-standard \
                              --no-exclude-standard --recurse-submodules --no-recursive";

pub(super) fn search(command: &Command) -> Option<(Program, Method, Prefix)> {
    let arguments = command.arguments();
    if arguments.operand(0) != "grep" || arguments.has(WITHOUT_LINES) {
        return None;
    }
    let verb_at = arguments.operands[0].position;
    let options =
        Vec::from_iter(arguments.options.iter().filter(|option| option.position > verb_at));
    let mut operands = Vec::from_iter(arguments.operands.iter().skip(1));
    let has_groups = operands.iter().any(|operand| operand.text == "(");
    operands.retain(|operand| !is_among(operand.text, "( )"));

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
        lines = vec!["-e", "."];
    }

    // Before a `--` an operand may be a revision. After it, one could pass for an option.
    let dashes = options.iter().find(|option| option.name == "--").map(|option| option.position);
    operands.retain(|operand| !operand.text.contains(UNKNOWN));
    let mut words = [files, lines].concat();
    let count = operands.partition_point(|operand| dashes.is_none_or(|at| operand.position < at));
    let operands = Vec::from_iter(operands.iter().map(|operand| operand.text));
    words.extend(&operands[..count]);
    if count < operands.len() {
        words.push("--");
        words.extend(&operands[count..]);
    }
    let method = Method::AskGit { arguments: owned(words), operands: owned(operands) };
    Some((Program::Git, method, grep::prefix(Program::Git, &arguments)))
}
