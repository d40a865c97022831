//! Knows the commands that change a project's own files. A proof runs unasked over the user's uncommitted
//! work, so it must only judge.

/// These ask any program to change what it looks at.
const WRITING_OPTIONS: &str = "--fix --fix-only --fix-type --fix-layout --fixit --autofix --auto-fix --write \
    --write-changes --in-place --inplace --apply --apply-unsafe --auto-correct --autocorrect --auto-correct-all \
    --autocorrect-all --replace --update -update --updateSnapshot --update-snapshot --update-snapshots \
    --snapshot-update --test-update-snapshots --force-update-snapshots --update-golden --update-goldens \
    --force-regen --regen-all --bless --accept --inline-snapshot";
/// With one of these after `=`, such an option is off.
const OFF_VALUES: &str = "false 0 no none disable report short-report";

/// The programs to which a letter means the same.
const WRITING_LETTERS: [(char, &str); 7] = [
    ('w', "prettier gofmt goimports gofumpt golines shfmt codespell typos buf"),
    ('u', "jest vitest ava react-scripts craco playwright test-storybook"),
    ('i', "sed gsed perl clang-format yapf autopep8 autoflake docformatter cmake-format toml-sort"),
    ('a', "rubocop"),
    ('A', "rubocop"),
    ('f', "markdownlint"),
    ('F', "ktlint"),
];

/// These write unless they are told only to check.
#[rustfmt::skip]
const FORMATTERS: &[&str] = &[
    "black", "blue", "isort", "pyupgrade", "add-trailing-comma", "reorder-python-imports", "pycln", "darker",
    "mdformat", "pyproject-fmt", "ruff format", "rye fmt", "hatch fmt", "uv format", "ufmt format",
    "usort format", "rustfmt", "cargo fmt", "cargo fix", "cargo sort", "insta accept", "go fmt", "go fix",
    "go generate", "mod tidy", "gci write", "golangci-lint fmt", "deno fmt", "dprint fmt", "oxfmt",
    "sort-package-json", "pretty-quick", "gts fix", "ultracite fix", "manypkg fix", "syncpack format",
    "syncpack fix-mismatches", "nx format", "nx format:write", "doctoc", "terraform fmt", "tofu fmt",
    "mix format", "dotnet format", "dart format", "zig fmt", "taplo fmt", "taplo format", "stylua", "yamlfmt",
    "swiftformat", "scalafmt", "treefmt", "sqlfluff fix", "sqlfluff format", "php-cs-fixer fix", "phpcbf",
    "pint", "spotless:apply", "spotlessApply", "ktlintFormat",
];
const CHECKING_OPTIONS: &str = "--check -check --check-only --diff -diff --dry-run -dry -n -c --test --lint -lint \
    --list-different --verify-no-changes --no-write --version --help";

/// These run the project's hooks, most of which fix what they find.
const HOOK_RUNNERS: [&str; 4] = ["pre-commit run", "prek run", "lefthook run", "lint-staged"];
const GIT_WRITERS: &str = "add apply checkout clean commit mv reset restore rm stash switch";
/// The words after one of these only name a program.
const MENTIONING: &str = "echo printf install add which command type";

/// `words` are one command's. Any of them may be the program, since wrappers are without number.
pub fn writes(words: &[String]) -> bool {
    let run = words.iter().position(|word| is_among(word, MENTIONING)).unwrap_or(words.len());
    let is_git_writer = words.first().is_some_and(|program| program == "git")
        && words.get(1).is_some_and(|verb| is_among(verb, GIT_WRITERS));
    let words = &words[..run];
    let names = Vec::from_iter(words.iter().map(|word| program_name(word)));
    let runs = |command: &&str| {
        let wanted = Vec::from_iter(command.split(' '));
        let plain =
            Vec::from_iter(names.iter().copied().filter(|name| !name.starts_with(['-', '+'])));
        plain.windows(wanted.len()).any(|found| found == wanted)
    };
    let only_checks = words.iter().any(|word| is_among(word, CHECKING_OPTIONS));
    is_git_writer
        || words.iter().any(|word| is_writing_option(word))
        || has_writing_letter(words, &names)
        || HOOK_RUNNERS.iter().any(runs)
        || (!only_checks && FORMATTERS.iter().any(runs))
}

/// Whether `text` sets a variable such as `UPDATE_SNAPSHOTS=1`.
pub fn sets_updating_variable(text: &str) -> bool {
    text.split_whitespace().filter_map(|word| word.split_once('=')).any(|(name, value)| {
        let has = |parts: &str| name.split('_').any(|part| is_among(part, parts));
        let is_on =
            is_among(value.trim_matches(['"', '\'', ';']), "1 true yes always all overwrite");
        is_on && has("UPDATE BLESS SNAPSHOTS FIX") && !has("NO SKIP DISABLE")
    })
}

pub fn is_writing_option(word: &str) -> bool {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    is_among(name, WRITING_OPTIONS) && !is_among(value, OFF_VALUES)
}

fn has_writing_letter(words: &[String], names: &[&str]) -> bool {
    WRITING_LETTERS.iter().any(|(letter, programs)| {
        let Some(program) = names.iter().position(|name| is_among(name, programs)) else {
            return false;
        };
        words[program..].iter().filter_map(|word| word.strip_prefix('-')).any(|letters| {
            // `-i.bak` has a value, and `-Ilib` is no cluster.
            let cluster = letters.split('.').next().unwrap_or_default();
            cluster == letter.to_string()
                || (cluster.len() <= 3
                    && !cluster.starts_with(['-', 'I', 'M'])
                    && cluster.contains(*letter))
        })
    })
}

/// Without its folder and its version, as in `mvdan.cc/gofumpt@latest`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name);
    name.strip_suffix(".js").or(name.strip_suffix(".cjs")).unwrap_or(name)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|item| item == word)
}
