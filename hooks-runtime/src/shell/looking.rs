//! Commands that look around and change nothing, which is how agents with no search tool search.

use super::arguments::scripts_and_files;
use super::{Arguments, Command, is_among, sed};

/// No option makes these write a file or run a program.
const PROGRAMS: &str = "cat nl head tail tac rev grep egrep fgrep ls wc cut tr paste column comm cmp diff \
    jq stat du df which type whereis basename dirname realpath readlink od strings md5sum sha1sum \
    sha256sum shasum whoami id uname printenv get-content get-childitem get-item get-location test-path \
    select-string select-object sort-object measure-object format-list format-table out-string";
const GIT_VERBS: &str = "status log diff show grep blame shortlog describe ls-files ls-tree rev-parse \
    rev-list cat-file merge-base show-ref for-each-ref diff-tree check-ignore name-rev";
const BRANCH_LISTING_OPTIONS: &str = "-a -r -v -l --all --remotes --list --show-current --contains \
    --merged --no-merged --sort --format";
const TAG_LISTING_OPTIONS: &str = "-l -n --list --contains --points-at --sort --format";

pub(super) fn only_looks(command: &Command) -> bool {
    let arguments = command.arguments();
    match command.program.as_str() {
        "git" => git_only_looks(&arguments),
        "rg" => !arguments.has("--pre --hostname-bin"),
        "find" => !arguments.has("-delete -fprint -fprint0 -fprintf -fls"),
        "fd" | "fdfind" => true,
        "sort" | "tree" => !arguments.has("-o --output --compress-program"),
        "date" | "file" => !arguments.has("-s --set -C"),
        "yq" => !arguments.has("-i --inplace -s"),
        "uniq" | "xxd" => arguments.operands.len() < 2,
        "sed" | "gsed" => sed_only_looks(&arguments),
        "awk" | "gawk" => awk_only_looks(&arguments),
        program => is_among(program, PROGRAMS),
    }
}

fn sed_only_looks(arguments: &Arguments<'_>) -> bool {
    const HARMLESS_OPTIONS: &str = "-n -e -E -r -s -z -- --quiet --expression";
    let scripts = scripts_and_files(arguments, "-e --expression").scripts;
    arguments.options.iter().all(|option| is_among(&option.name, HARMLESS_OPTIONS))
        && scripts.into_iter().all(sed::only_prints)
}

fn awk_only_looks(arguments: &Arguments<'_>) -> bool {
    let code = arguments.operand(0);
    // Before the first `print`, a `>` compares.
    let redirects = code.find("print").is_some_and(|at| code[at..].contains(['>', '|']));
    let may_run_commands = code.contains("system") || code.contains("getline");
    !arguments.has("-f -i") && !redirects && !may_run_commands
}

fn git_only_looks(arguments: &Arguments<'_>) -> bool {
    let prints = match (arguments.operand(0), arguments.operand(1)) {
        ("branch", _) => only_lists(arguments, BRANCH_LISTING_OPTIONS),
        ("tag", _) => only_lists(arguments, TAG_LISTING_OPTIONS),
        ("remote" | "reflog", "" | "show" | "get-url")
        | ("stash" | "worktree", "list" | "show") => true,
        ("config", _) => arguments.has("--get --get-all --list -l"),
        (verb, _) => is_among(verb, GIT_VERBS),
    };
    prints
        && has_harmless_git_settings(arguments)
        && !arguments.options.iter().any(|option| writes_or_runs(&option.name))
}

/// Whether `git branch` or `git tag` lists. Without `--list`, a name after the verb is one to create.
fn only_lists(arguments: &Arguments<'_>, listing_options: &str) -> bool {
    let has_only_listing_options = arguments
        .options
        .iter()
        .all(|option| is_among(&option.name, listing_options) || is_global(&option.name));
    has_only_listing_options && (arguments.operands.len() == 1 || arguments.has("-l --list"))
}

/// Git accepts long options abbreviated. Those that begin so write a file or run a program.
fn writes_or_runs(option: &str) -> bool {
    ["--ou", "--op", "--ext", "-O"].iter().any(|start| option.starts_with(start))
}

fn is_global(option: &str) -> bool {
    is_among(option, "-C -P --no-pager --no-optional-locks")
}

/// A setting before the verb can name a program to run, or turn the repository's hooks off.
pub(super) fn has_harmless_git_settings(arguments: &Arguments<'_>) -> bool {
    let verb_at = arguments.operands.first().map_or(0, |verb| verb.position);
    let mut before_verb = arguments.options.iter().filter(|option| option.position < verb_at);
    before_verb.all(|option| {
        is_global(&option.name)
            || (option.name == "-c" && option.value.is_some_and(is_harmless_setting))
    })
}

fn is_harmless_setting(setting: &str) -> bool {
    const STARTS: [&str; 5] =
        ["user.name=", "user.email=", "commit.gpgsign=", "color.", "core.quotepath="];
    let setting = setting.to_ascii_lowercase();
    STARTS.iter().any(|start| setting.starts_with(start))
}
