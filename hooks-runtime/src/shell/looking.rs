//! Commands that look around and change nothing, which is how agents with no search tool search.

use super::arguments::script_and_files;
use super::{Arguments, Command, is_among, sed};

/// No option makes these write a file or run a program.
const PROGRAMS: &str = "cat nl head tail tac rev grep egrep fgrep ls wc cut tr paste column comm cmp diff \
    jq stat du df which type whereis basename dirname realpath readlink od strings md5sum sha1sum \
    sha256sum shasum whoami id uname printenv get-content get-childitem get-item get-location test-path \
    select-string select-object sort-object measure-object format-list format-table out-string";
const GIT_VERBS: &str = "status log diff show grep blame shortlog describe ls-files ls-tree rev-parse \
    rev-list cat-file merge-base show-ref for-each-ref diff-tree check-ignore name-rev";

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
        "sed" | "gsed" => {
            let (scripts, _) = script_and_files(&arguments, "-e --expression");
            let is_known = |name: &str| is_among(name, "-n -e -E -r -s -z -- --quiet --expression");
            arguments.options.iter().all(|it| is_known(&it.name))
                && scripts.into_iter().all(sed::only_prints)
        }
        "awk" | "gawk" => {
            let code = arguments.operand(0);
            // Before the first `print`, a `>` compares.
            let printing = code.find("print").map_or("", |at| &code[at..]);
            !arguments.has("-f -i")
                && !printing.contains(['>', '|'])
                && !["system", "getline"].iter().any(|it| code.contains(it))
        }
        program => is_among(program, PROGRAMS),
    }
}

fn git_only_looks(arguments: &Arguments<'_>) -> bool {
    // Git accepts long options abbreviated. Those that begin so write a file or run a program.
    let is_active =
        |name: &str| ["--ou", "--op", "--ext", "-O"].iter().any(|it| name.starts_with(it));
    let lists = |options: &str| {
        arguments.options.iter().all(|it| is_among(&it.name, options) || is_global(&it.name))
            && (arguments.operands.len() == 1 || arguments.has("-l --list"))
    };
    let prints = match (arguments.operand(0), arguments.operand(1)) {
        ("branch", _) => lists(
            "-a -r -v -l --all --remotes --list --show-current --contains --merged --no-merged --sort --format",
        ),
        ("tag", _) => lists("-l -n --list --contains --points-at --sort --format"),
        ("remote" | "reflog", "" | "show" | "get-url")
        | ("stash" | "worktree", "list" | "show") => true,
        ("config", _) => arguments.has("--get --get-all --list -l"),
        (verb, _) => is_among(verb, GIT_VERBS),
    };
    prints
        && has_harmless_git_settings(arguments)
        && !arguments.options.iter().any(|it| is_active(&it.name))
}

fn is_global(option: &str) -> bool {
    is_among(option, "-C -P --no-pager --no-optional-locks")
}

/// A setting before the verb can name a program to run, or turn the repository's hooks off.
pub(super) fn has_harmless_git_settings(arguments: &Arguments<'_>) -> bool {
    let verb_at = arguments.operands.first().map_or(0, |verb| verb.position);
    let is_harmless = |setting: &str| {
        ["user.name=", "user.email=", "commit.gpgsign=", "color.", "core.quotepath="]
            .iter()
            .any(|start| setting.to_ascii_lowercase().starts_with(start))
    };
    let mut before_verb = arguments.options.iter().filter(|it| it.position < verb_at);
    before_verb
        .all(|it| is_global(&it.name) || (it.name == "-c" && it.value.is_some_and(is_harmless)))
}
