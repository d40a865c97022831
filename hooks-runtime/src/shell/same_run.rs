//! Tells whether one command line runs what another does, or a part of that.

use super::testing::is_test_file;
use super::{ROOT, Script, Syntax, UNKNOWN, is_among, program_name};
use crate::base::text::up_to;

struct TestRunner {
    /// The words that start it.
    words: &'static [&'static str],
    /// The flags with which a run passes exactly when it would without them. One that ends with `=` takes any value.
    harmless_flags: &'static str,
    /// The options whose value chooses among the tests that would run anyway.
    filters: &'static str,
    /// Its operands choose likewise. Those of the others can add any file.
    takes_names: bool,
}

const FOR_JAVASCRIPT: &str = "--verbose --silent --color --colors --no-color --no-colors --bail \
                              --reporter=dot --reporter=spec --reporter=verbose";
const FOR_PACKAGE_MANAGERS: &str = "-s --silent --verbose --color --no-color \
                                    --reporter=dot --reporter=spec --reporter=verbose";
const RUNNERS: [TestRunner; 13] = [
    TestRunner {
        words: &["pytest"],
        harmless_flags: "-q -qq -v -vv -vvv -x -xq -xv -qx -ra -rA -rf -rs -l --quiet --verbose --exitfirst \
                         --no-header --disable-warnings --showlocals --tb= --color= --durations=",
        filters: "-k",
        takes_names: false,
    },
    TestRunner {
        words: &["unittest"],
        harmless_flags: "-q -v -f --quiet --verbose",
        filters: "-k",
        takes_names: false,
    },
    TestRunner {
        words: &["jest"],
        harmless_flags: FOR_JAVASCRIPT,
        filters: "-t --testNamePattern",
        takes_names: true,
    },
    TestRunner {
        words: &["vitest"],
        harmless_flags: FOR_JAVASCRIPT,
        filters: "-t --testNamePattern",
        takes_names: true,
    },
    TestRunner {
        words: &["mocha"],
        harmless_flags: FOR_JAVASCRIPT,
        filters: "-g --grep -f --fgrep",
        takes_names: false,
    },
    TestRunner {
        words: &["node", "--test"],
        harmless_flags: "--test-reporter=spec --test-reporter=tap ",
        filters: "--test-name-pattern",
        takes_names: false,
    },
    TestRunner {
        words: &["cargo", "test"],
        harmless_flags: "-q -v --quiet --verbose --no-fail-fast --nocapture --show-output --color=",
        filters: "--test",
        takes_names: true,
    },
    TestRunner {
        words: &["nextest", "run"],
        harmless_flags: "-v --verbose --no-fail-fast --status-level= --final-status-level= --color=",
        filters: "--test",
        takes_names: true,
    },
    TestRunner {
        words: &["go", "test"],
        harmless_flags: "-v -json -count=1 -failfast",
        filters: "-run",
        takes_names: false,
    },
    TestRunner {
        words: &["npm"],
        harmless_flags: FOR_PACKAGE_MANAGERS,
        filters: "-t -g --grep",
        takes_names: false,
    },
    TestRunner {
        words: &["pnpm"],
        harmless_flags: FOR_PACKAGE_MANAGERS,
        filters: "-t -g --grep",
        takes_names: false,
    },
    TestRunner {
        words: &["yarn"],
        harmless_flags: FOR_PACKAGE_MANAGERS,
        filters: "-t -g --grep",
        takes_names: false,
    },
    TestRunner {
        words: &["make"],
        harmless_flags: "-s --silent --no-print-directory",
        filters: "",
        takes_names: false,
    },
];

/// One plain call of a known runner.
struct TestRun {
    runner: &'static TestRunner,
    /// Up to the runner's last word, as in `uv run pytest`.
    launch: Vec<String>,
    /// Without the harmless flags.
    arguments: Vec<String>,
}

impl TestRunner {
    fn is_harmless(&self, word: &str) -> bool {
        let mut flags = self.harmless_flags.split(' ');
        flags.any(|flag| word == flag || (flag.ends_with('=') && word.starts_with(flag)))
    }

    /// How many of `words` there are up to its last one.
    fn end_in(&self, words: &[String]) -> Option<usize> {
        let is_here = |window: &[String]| {
            window.iter().map(|word| program_name(word)).eq(self.words.iter().copied())
        };
        Some(words.windows(self.words.len()).position(is_here)? + self.words.len())
    }
}

impl TestRun {
    fn of(text: &str) -> Option<Self> {
        // With any of these, the shell does more than to split words.
        if text.contains(['|', '&', ';', '<', '>', '$', '`', '(', '{', '*', '?', '#', '~', '\n']) {
            return None;
        }
        let mut launch = shlex::split(text)?;
        let (runner, end) =
            RUNNERS.iter().find_map(|runner| Some((runner, runner.end_in(&launch)?)))?;
        let mut arguments = launch.split_off(end);
        arguments.retain(|word| !runner.is_harmless(word));
        arguments.pop_if(|word| word == "--");
        Some(Self { runner, launch, arguments })
    }
}

/// If `script` runs `command` and ends with its exit code, this gives the folder in which it
/// runs, relative to where the script begins. It may differ by a leading `cd`, a final `2>&1`, and flags that
/// cannot change the result, such as `-q`.
pub fn folder_of_run(script: &str, command: &str) -> Option<String> {
    if is_just(script, command) {
        return Some(".".to_owned());
    }
    let (first, rest) = script.split_once("&&")?;
    if !is_just(rest, command) {
        return None;
    }

    let parsed = Script::parse(&format!("{first}&& true"), Syntax::Posix);
    let [entering, next] = parsed.commands.as_slice() else { return None };
    let [_, folder] = entering.words.as_slice() else { return None };
    let is_certain = !parsed.has_unparsed_part()
        && entering.chain == next.chain
        && entering.program == "cd"
        && !folder.starts_with('-')
        && !folder.contains(['*', '?', '[', '{', UNKNOWN, ROOT]);
    is_certain.then(|| folder.clone())
}

/// Whether `text` is `command`, with or without a final `2>&1`.
fn is_just(text: &str, command: &str) -> bool {
    let text = text.trim();
    let command = command.trim();
    is_same_run(text, command)
        || text.strip_suffix(" 2>&1").is_some_and(|start| is_same_run(start, command))
}

fn is_same_run(text: &str, command: &str) -> bool {
    if has_same_words(text, command) {
        return true;
    }
    // Every shell call comes here, and nearly all begin otherwise.
    if text.split_ascii_whitespace().next() != command.split_ascii_whitespace().next() {
        return false;
    }
    match (TestRun::of(text), TestRun::of(command)) {
        (Some(one), Some(other)) => one.launch == other.launch && one.arguments == other.arguments,
        _ => false,
    }
}

/// Outside quotes, the amount of space between words makes no difference.
fn has_same_words(text: &str, command: &str) -> bool {
    const QUOTING: [char; 4] = ['\'', '"', '\\', '\n'];
    if text.contains(QUOTING) || command.contains(QUOTING) {
        return text == command;
    }
    text.split_ascii_whitespace().eq(command.split_ascii_whitespace())
}

/// Whether `narrow` runs some of the tests that `whole` runs, in the same way, and nothing else.
pub fn is_narrowing(narrow: &str, whole: &str) -> bool {
    let (Some(narrow), Some(whole)) = (TestRun::of(narrow), TestRun::of(whole)) else {
        return false;
    };
    let sets_variables = |run: &TestRun| run.launch.iter().any(|word| word.contains('='));
    let is_launched_alike = narrow.launch == whole.launch
        || (std::ptr::eq(narrow.runner, whole.runner)
            && !sets_variables(&narrow)
            && !sets_variables(&whole));
    if !is_launched_alike || narrow.runner.filters.is_empty() {
        return false;
    }

    let mut added = narrow.arguments;
    let mut replaced = Vec::new();
    for word in &whole.arguments {
        match added.iter().position(|other| other == word) {
            Some(position) => drop(added.remove(position)),
            None if word.starts_with('-') => return false,
            None => replaced
                .push(word.trim_end_matches("...").trim_start_matches("./").trim_end_matches('/')),
        }
    }
    let Some(operands) = operands_among(&added, narrow.runner) else { return false };
    if replaced.is_empty() {
        // A path beside those that `whole` names would add tests.
        let is_found_anyway = |operand: &&str| narrow.runner.takes_names || is_test_path(operand);
        let names_place = whole.arguments.iter().any(|word| is_place(word));
        return operands.iter().all(is_found_anyway) && (operands.is_empty() || !names_place);
    }
    !operands.is_empty()
        && operands.iter().all(|operand| replaced.iter().any(|place| lies_in(operand, place)))
}

/// `None` if there is any option but a filter.
fn operands_among<'a>(words: &'a [String], runner: &TestRunner) -> Option<Vec<&'a str>> {
    let mut operands = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, _)) if is_among(option, runner.filters) => {}
            _ if is_among(word, runner.filters) => drop(words.next()?),
            _ if is_among(word, "-- --exact --lib") => {}
            _ if word.starts_with(['-', '/']) || word.contains("../") => return None,
            _ => operands.push(word.as_str()),
        }
    }
    Some(operands)
}

/// Whether a runner would find it by itself, as `tests/test_a.py::test_b` or `tests.test_a`.
fn is_test_path(operand: &str) -> bool {
    let path = up_to(operand, &[':']);
    is_test_file(path) || path.split('.').any(is_test_file)
}

/// The others are options, and verbs such as the `run` of `vitest run`.
fn is_place(word: &str) -> bool {
    !word.starts_with('-') && !is_among(word, "run test discover")
}

fn lies_in(operand: &str, place: &str) -> bool {
    let below = operand.trim_start_matches("./").strip_prefix(place);
    is_among(place, ".")
        || place.is_empty()
        || below.is_some_and(|rest| rest.starts_with(['/', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_cannot_change_the_result_are_passed_over() {
        for (script, command, is_same) in [
            ("pytest -q", "pytest", true),
            ("uv run pytest --tb=short tests -vv 2>&1", "uv run pytest -q tests", true),
            ("cargo test -q -- --nocapture", "cargo test", true),
            ("go test -v ./...", "go test ./...", true),
            ("npm test --silent -- --verbose", "npm test", true),
            ("make -s test", "make test", true),
            ("make -q test", "make test", false),
            ("npx jest -v", "npx jest", false),
            ("pytest -q -k a", "pytest", false),
            ("pytest -q --co", "pytest", false),
            ("pytest -q; true", "pytest", false),
            ("pytest -q", "pytest tests", false),
            ("sh suite -q", "sh suite", false),
        ] {
            assert_eq!(folder_of_run(script, command).is_some(), is_same, "{script}");
        }
    }

    #[test]
    fn a_narrowing_runs_nothing_that_the_whole_does_not() {
        for (narrow, whole, is_part) in [
            ("pytest -k 'a and b' -q", "pytest", true),
            ("python -m pytest tests/test_a.py::test_b", "uv run pytest -q", true),
            ("pytest tests/test_a.py", "pytest tests/", true),
            ("pytest tests -k a", "pytest tests", true),
            ("cargo test --workspace limiter -- --exact", "cargo test --workspace", true),
            ("go test ./parser -run=TestA", "go test ./...", true),
            ("npm test -- -t nested", "npm test", true),
            ("npx vitest run src/a.test.ts", "npx vitest run", true),
            ("pytest tests_slow/a.py", "pytest tests", false),
            ("pytest check_a.py", "pytest", false),
            ("pytest tests other", "pytest tests", false),
            ("pytest", "pytest tests", false),
            ("pytest -m slow", "pytest", false),
            ("pytest ../other", "pytest", false),
            ("SLOW=1 pytest -k a", "pytest", false),
            ("pytest -k a && true", "pytest", false),
            ("cargo test -- --ignored", "cargo test", false),
            ("cargo test a", "cargo test --lib", false),
            ("npm run e2e", "npm test", false),
            ("npm run e2e", "npm run test", false),
            ("make test deploy", "make test", false),
        ] {
            assert_eq!(is_narrowing(narrow, whole), is_part, "{narrow}");
        }
    }
}
