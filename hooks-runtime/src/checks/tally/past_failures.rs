//! Changes a runner's command so that it goes on after a failure.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::phrases::number;
use crate::base::text::is_among;
use crate::shell::{Command, Script, Syntax};

/// A word as it is written, with its quotes.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+"#)
        .expect("the pattern is fixed, and tested")
});

/// The options that make a runner stop early, and those that it needs to go on.
fn options_of(runner: &Command) -> Option<(&'static str, &'static [&'static str])> {
    let arguments = runner.arguments();
    let mut verbs =
        arguments.operands.iter().map(|operand| operand.text).filter(|verb| !verb.starts_with('+'));
    match (runner.program.as_str(), verbs.next(), verbs.next()) {
        ("pytest" | "py.test", ..) => {
            Some(("", &["--maxfail=0", "--continue-on-collection-errors"]))
        }
        ("unittest", ..) => Some(("-f --failfast", &[])),
        ("jest" | "vitest" | "mocha", ..) => Some(("-b --bail", &[])),
        ("go", Some("test"), _) => Some(("-failfast --failfast", &[])),
        ("cargo", Some("test" | "t"), _) => Some(("", &["--no-fail-fast"])),
        ("cargo", Some("nextest"), Some("run" | "r")) => {
            Some(("--fail-fast --ff --nff --max-fail", &["--no-fail-fast"]))
        }
        _ => None,
    }
}

/// `command` changed so that its runner goes on after a failure, if it is a plain call of a known runner that would
/// stop early.
pub fn past_failures(command: &str) -> Option<String> {
    let command = command.trim();
    if command.contains([';', '&', '|', '\n', '`', '$']) {
        return None;
    }
    let script = Script::parse(command, Syntax::Posix);
    let runner = script.commands.last().filter(|_| !script.has_unparsed_part())?;
    let (unwanted, wanted) = options_of(runner)?;

    // The runner's arguments must be the last words that are written, whatever wraps it.
    let arguments = runner.words.get(1..)?;
    let written: Vec<&str> = WORD.find_iter(command).map(|word| word.as_str()).collect();
    let (start, written_arguments) = written.split_at(written.len().checked_sub(arguments.len())?);
    if shlex::split(&written_arguments.join(" "))? != arguments
        || !start.last()?.ends_with(runner.words.first()?)
        || start.contains(&"-c")
    {
        return None;
    }

    let own_count = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let (own, passed_on) = written_arguments.split_at(own_count);
    let mut words = start.to_vec();
    let mut may_be_value = false;
    for &word in own {
        let is_unwanted = is_among(word.split_once('=').map_or(word, |(name, _)| name), unwanted);
        let is_its_value = may_be_value && number(word).is_some();
        if !is_unwanted && !is_its_value {
            words.push(word);
        }
        may_be_value = is_unwanted;
    }
    words.extend(wanted.iter().filter(|option| !own.contains(option)));
    words.extend(passed_on);
    (words != written).then(|| words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_call_goes_on_after_a_failure() {
        for (command, wanted) in [
            ("cargo test", "cargo test --no-fail-fast"),
            (
                "A=1 cargo +stable test -p a -- --skip 'b  c'",
                "A=1 cargo +stable test -p a --no-fail-fast -- --skip 'b  c'",
            ),
            ("cargo nextest run --max-fail 2", "cargo nextest run --no-fail-fast"),
            (
                "uv run -- python -m pytest -x t/*.py",
                "uv run -- python -m pytest -x t/*.py --maxfail=0 --continue-on-collection-errors",
            ),
            ("python3 -m unittest -f", "python3 -m unittest"),
            ("npx jest --bail=1 src", "npx jest src"),
            ("npx vitest run --bail 1", "npx vitest run"),
            ("mocha -b -g \"a -b\"", "mocha -g \"a -b\""),
            ("go test -failfast ./...", "go test ./..."),
        ] {
            assert_eq!(past_failures(command).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn any_other_command_is_left_alone() {
        for command in [
            "",
            "cargo test --no-fail-fast",
            "cargo build",
            "go test ./...",
            "npx jest",
            "npm test",
            "make && cargo test",
            "cargo test | tail",
            "cargo test > log",
            "cargo test # all",
            "sh -c 'pytest'",
            "sh -c pytest",
            "(pytest)",
            "echo pytest",
        ] {
            assert_eq!(past_failures(command), None, "{command}");
        }
    }
}
