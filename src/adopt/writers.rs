//! Knows the commands that change a project's own files. A proof runs unasked over the user's uncommitted
//! work, so it must only judge.

use ghost_runtime::base::text::is_among;
use ghost_runtime::base::text::up_to;

/// These ask any program to change what it looks at.
const WRITING_OPTIONS: &str = "--fix --fix-only --fix-type --fix-layout --fixit --autofix --auto-fix --write \
    --write-changes --in-place --inplace --apply --apply-unsafe --auto-correct --autocorrect --auto-correct-all \
    --autocorrect-all -update --updateSnapshot --update-snapshot --update-snapshots \
    --snapshot-update --test-update-snapshots --force-update-snapshots --update-golden --update-goldens \
    --force-regen --regen-all --bless --inline-snapshot";
/// With one of these after `=`, such an option is off.
const OFF_VALUES: &str = "false 0 no none disable report short-report";

/// The programs to which a letter means the same.
const WRITING_LETTERS: [(char, &str); 8] = [
    ('w', "prettier gofmt goimports gofumpt golines shfmt codespell typos buf"),
    ('u', "jest vitest ava react-scripts craco playwright test-storybook"),
    ('i', "clang-format yapf autopep8 autoflake docformatter cmake-format toml-sort"),
    ('a', "rubocop"),
    ('A', "rubocop"),
    ('f', "markdownlint"),
    ('F', "ktlint"),
    ('o', "remark"),
];
/// The same for the long options that mean something else elsewhere.
const WRITING_WORDS: [(&str, &str); 4] = [
    ("--update", "vitest"),
    ("--accept", "cargo"),
    ("--output", "remark"),
    ("--replace", "google-java-format"),
];

/// These write unless they are told only to check.
#[rustfmt::skip]
const FORMATTERS: &[&str] = &[
    "black", "blue", "isort", "pyupgrade", "add-trailing-comma", "reorder-python-imports", "pycln", "darker",
    "mdformat", "pyproject-fmt", "ruff format", "rye fmt", "hatch fmt", "uv format", "ufmt format",
    "usort format", "rustfmt", "cargo fmt", "cargo fix", "cargo sort", "go fmt", "go fix",
    "go generate", "gci write", "golangci-lint fmt", "deno fmt", "dprint fmt", "oxfmt",
    "sort-package-json", "pretty-quick", "gts fix", "ultracite fix", "manypkg fix", "syncpack format",
    "syncpack fix-mismatches", "nx format", "nx format:write", "doctoc", "terraform fmt", "tofu fmt",
    "mix format", "dotnet format", "dart format", "zig fmt", "taplo fmt", "taplo format", "stylua", "yamlfmt",
    "swiftformat", "scalafmt", "treefmt", "sqlfluff fix", "sqlfluff format", "php-cs-fixer fix", "phpcbf",
    "pint", "vue-cli-service lint", "cargo insta accept", "go mod tidy", "go get",
];
const CHECKING_OPTIONS: &str = "--check -check --check-only --diff -diff --dry-run -dry -n -c --test --lint -lint \
    --list-different --verify-no-changes --no-write --no-fix --version --help";

/// These run the project's hooks, most of which fix what they find.
const HOOK_RUNNERS: [&str; 4] = ["pre-commit run", "prek run", "lefthook run", "lint-staged"];
const GIT_WRITERS: &str = "add apply checkout clean commit mv reset restore rm stash switch";
/// These are targets of a build, and can stand anywhere among its arguments.
const WRITING_TARGETS: &str = "spotless:apply spotlessApply ktlintFormat";
/// These only name other programs.
const MENTIONING: &str = "echo printf which command type";
/// The first operand of these is a program, after one of the verbs that follow. The parser unwraps the others.
const LAUNCHERS: &str = "python py node go bundle npm pnpm yarn bun cross-env";
const LAUNCHING_VERBS: &str = "run exec dlx tool x";
/// Any operand of these may be one.
const CONTAINERS: &str = "docker podman docker-compose nix nix-shell";

/// `words` are one command's.
pub fn writes(words: &[String]) -> bool {
    let Some(program) = words.first().map(|word| program_name(word)) else { return false };
    if is_among(program, MENTIONING) || words.iter().take(3).any(|word| word == "install") {
        return false;
    }
    // A word with no letter stands for a program that a variable names.
    if is_among(program, CONTAINERS) || !program.contains(char::is_alphabetic) {
        return any_word_writes(words);
    }

    words.iter().any(|word| is_writing_option(word) || is_among(word, WRITING_TARGETS))
        || begins_with_writer(words)
        || (is_among(program, LAUNCHERS) && launches_writer(&words[1..]))
}

/// `arguments` are those of one of the [`LAUNCHERS`].
fn launches_writer(arguments: &[String]) -> bool {
    let program = arguments.iter().position(|word| {
        !word.starts_with('-') && !word.contains('=') && !is_among(word, LAUNCHING_VERBS)
    });
    program.is_some_and(|start| begins_with_writer(&arguments[start..]))
}

/// For words of which any may be the program.
pub fn any_word_writes(words: &[String]) -> bool {
    words.iter().any(|word| is_writing_option(word))
        || (0..words.len()).any(|start| begins_with_writer(&words[start..]))
}

fn begins_with_writer(words: &[String]) -> bool {
    let Some((first, arguments)) = words.split_first() else { return false };
    let program = program_name(first);
    if program == "git" && arguments.first().is_some_and(|verb| is_among(verb, GIT_WRITERS)) {
        return true;
    }
    if has_writing_letter(program, arguments) || has_writing_word(program, arguments) {
        return true;
    }

    let operands =
        arguments.iter().map(String::as_str).filter(|word| !word.starts_with(['-', '+']));
    let command: Vec<_> = std::iter::once(program).chain(operands).collect();
    let only_checks = arguments.iter().any(|word| is_among(word, CHECKING_OPTIONS));
    begins_with_any(&command, &HOOK_RUNNERS)
        || (!only_checks && begins_with_any(&command, FORMATTERS))
}

/// Each of `beginnings` is a program, and perhaps its verbs.
fn begins_with_any(command: &[&str], beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| {
        beginning.split(' ').enumerate().all(|(index, word)| command.get(index) == Some(&word))
    })
}

fn has_writing_word(program: &str, arguments: &[String]) -> bool {
    WRITING_WORDS
        .iter()
        .any(|(option, owner)| *owner == program && arguments.iter().any(|word| word == option))
}

/// Whether `text` sets a variable such as `UPDATE_SNAPSHOTS=1`.
pub fn sets_updating_variable(text: &str) -> bool {
    text.split_whitespace().filter_map(|word| word.split_once('=')).any(|(name, value)| {
        let is_on =
            is_among(value.trim_matches(['"', '\'', ';']), "1 true yes always all overwrite");
        let asks_for_update =
            name.split('_').any(|part| is_among(part, "UPDATE BLESS SNAPSHOTS FIX"));
        let is_negated = name.split('_').any(|part| is_among(part, "NO SKIP DISABLE"));
        is_on && asks_for_update && !is_negated
    })
}

pub fn is_writing_option(word: &str) -> bool {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    is_among(name, WRITING_OPTIONS) && !is_among(value, OFF_VALUES)
}

fn has_writing_letter(program: &str, arguments: &[String]) -> bool {
    let clusters = arguments.iter().filter_map(|word| word.strip_prefix('-'));
    let mut clusters = clusters.filter(|letters| letters.len() <= 3 && !letters.starts_with('-'));
    clusters.any(|cluster| {
        WRITING_LETTERS
            .iter()
            .any(|(letter, programs)| cluster.contains(*letter) && is_among(program, programs))
    })
}

/// Without its folder and its version, as in `mvdan.cc/gofumpt@latest` and `clang-format-14`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = up_to(name, &['@']);
    let name = name.strip_suffix(".js").or(name.strip_suffix(".cjs")).unwrap_or(name);
    name.trim_end_matches(|character: char| character.is_ascii_digit() || "-.".contains(character))
}
