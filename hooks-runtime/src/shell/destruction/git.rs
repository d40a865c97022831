//! The commands of git that throw uncommitted work away, and those that put it in a safe place first.

use super::owned;
use crate::shell::{Arguments, Command, UNKNOWN};

/// Each list of paths holds git's own pathspecs. An empty one means all.
#[derive(Debug, Clone, PartialEq)]
pub enum GitStep {
    /// Every tracked file loses its changes, staged ones too.
    Reset,
    /// These files become as the index has them.
    RestoreFromIndex(Vec<String>),
    /// These files become as a commit has them, or are removed.
    RestoreFromCommit(Vec<String>),
    /// As in `git checkout name` with no `--`, where only the repository knows whether the first word is a commit.
    Checkout {
        words: Vec<String>,
        is_forced: bool,
    },
    Clean(Clean),
    Stash(Stash),
    ApplyStash,
    PopStash,
    /// The stash that is named is dropped.
    DropStash(String),
    ClearStashes,
    RemoveWorktree {
        path: String,
        is_forced: bool,
    },
    Add {
        paths: Vec<String>,
        takes_untracked: bool,
    },
    /// What is staged is committed, and so are the changes in `paths`. That is `None` where it names none.
    Commit {
        paths: Option<Vec<String>>,
    },
    /// These submodules lose their changes.
    ResetSubmodules(Vec<String>),
    ResetWithSubmodules,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Clean {
    pub paths: Vec<String>,
    pub excluded: Vec<String>,
    pub ignored: Ignored,
    pub takes_folders: bool,
    pub takes_repositories: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Stash {
    pub paths: Vec<String>,
    pub takes_untracked: bool,
    pub takes_ignored: bool,
    /// Some changes in its files may be left out.
    pub is_partial: bool,
}

/// What `git clean` does with the files that git ignores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ignored {
    Kept,
    AlsoRemoved,
    OnlyRemoved,
}

/// `earlier` are the commands before it.
pub(super) fn step_of(command: &Command, earlier: &[Command]) -> Option<GitStep> {
    let arguments = command.arguments();
    if restores_listed_changes(command, &arguments, earlier) {
        return Some(GitStep::RestoreFromIndex(Vec::new()));
    }
    let step = by_arguments(&arguments)?;
    if earlier.last().is_some_and(is_submodule_foreach) {
        // The command runs in each submodule, and not here.
        return discards_all(&step, &arguments).then(|| GitStep::ResetSubmodules(Vec::new()));
    }
    Some(step)
}

/// As in `git diff --name-only | xargs git checkout`, and in `git restore $(git diff --name-only)`.
fn restores_listed_changes(
    command: &Command,
    arguments: &Arguments<'_>,
    earlier: &[Command],
) -> bool {
    if !matches!(arguments.operand(0), "checkout" | "restore") || arguments.has("-S --staged") {
        return false;
    }
    match earlier {
        [.., lister, xargs] if xargs.program == "xargs" => lists_all_changes(lister),
        [.., lister] => lists_all_changes(lister) && command.words.contains(&UNKNOWN.to_string()),
        [] => false,
    }
}

fn is_submodule_foreach(command: &Command) -> bool {
    command.program == "git"
        && command.own_words.is_some()
        && command.arguments().follow("submodule foreach")
}

fn discards_all(step: &GitStep, arguments: &Arguments<'_>) -> bool {
    let names_no_file = arguments.operand(1).trim_matches('.').is_empty();
    names_no_file
        && matches!(step, GitStep::Reset | GitStep::RestoreFromIndex(_) | GitStep::Checkout { .. })
}

fn lists_all_changes(command: &Command) -> bool {
    let arguments = command.arguments();
    let options: Vec<_> = arguments
        .options
        .iter()
        .map(|option| option.name.as_str())
        .filter(|name| *name != "-z")
        .collect();
    command.program == "git"
        && matches!(
            (&arguments.operands_from(0)[..], &options[..]),
            (["diff"] | ["diff", "HEAD"], ["--name-only"]) | (["ls-files"], ["-m" | "--modified"])
        )
}

fn by_arguments(arguments: &Arguments<'_>) -> Option<GitStep> {
    let operands = owned(arguments.operands_from(1));
    let is_forced = force_count(arguments) > 0;
    match arguments.operand(0) {
        "reset" => reset(arguments),
        "submodule" if is_forced && matches!(arguments.operand(1), "deinit" | "update") => {
            Some(GitStep::ResetSubmodules(owned(arguments.operands_from(2))))
        }
        "switch" if is_forced || has_abbreviated(arguments, "--discard-changes") => {
            Some(GitStep::Reset)
        }
        "read-tree" if arguments.has("--reset") && arguments.has("-u") => Some(GitStep::Reset),
        "checkout-index" if is_forced => Some(GitStep::RestoreFromIndex(operands)),
        "checkout" => checkout(arguments, operands),
        "restore" => restore(arguments, operands),
        // Without force, git refuses to remove a file with changes.
        "rm" if is_forced && !arguments.has("--cached") && !operands.is_empty() => {
            Some(GitStep::RestoreFromCommit(operands))
        }
        "clean" if is_forced || arguments.has("-c") => {
            Some(GitStep::Clean(clean(arguments, operands)))
        }
        "stash" => stash(arguments),
        "worktree" if arguments.operand(1) == "remove" => {
            Some(GitStep::RemoveWorktree { path: arguments.operand(2).to_owned(), is_forced })
        }
        "add" => add(arguments, operands),
        "commit" => commit(arguments, operands),
        _ => None,
    }
}

/// Git takes a long option by any start of it.
fn has_abbreviated(arguments: &Arguments<'_>, whole: &str) -> bool {
    arguments.options.iter().any(|option| abbreviates(&option.name, whole))
}

fn abbreviates(option: &str, whole: &str) -> bool {
    option.len() > "--".len() && whole.starts_with(option)
}

fn force_count(arguments: &Arguments<'_>) -> usize {
    let names = arguments.options.iter().map(|option| option.name.as_str());
    names.filter(|name| *name == "-f" || abbreviates(name, "--force")).count()
}

fn reset(arguments: &Arguments<'_>) -> Option<GitStep> {
    if !has_abbreviated(arguments, "--hard") {
        None
    } else if has_abbreviated(arguments, "--recurse-submodules") {
        Some(GitStep::ResetWithSubmodules)
    } else {
        Some(GitStep::Reset)
    }
}

fn add(arguments: &Arguments<'_>, paths: Vec<String>) -> Option<GitStep> {
    let adds_nothing = paths.is_empty() && !arguments.has("-A --all -u --update");
    if adds_nothing || arguments.has("-p --patch -N --intent-to-add") {
        return None;
    }
    Some(GitStep::Add { paths, takes_untracked: !arguments.has("-u --update") })
}

fn commit(arguments: &Arguments<'_>, paths: Vec<String>) -> Option<GitStep> {
    if arguments.has("-p --patch") {
        return None;
    }
    let has_paths = !paths.is_empty() || arguments.has("-a --all");
    Some(GitStep::Commit { paths: has_paths.then_some(paths) })
}

fn checkout(arguments: &Arguments<'_>, words: Vec<String>) -> Option<GitStep> {
    if arguments.has("-p --patch") {
        return None;
    }
    let dashes = arguments.options.iter().find(|option| option.name == "--");
    let mut paths = Vec::new();
    if let Some(dashes) = dashes {
        let after = arguments.operands.iter().filter(|operand| operand.position > dashes.position);
        paths = owned(after.map(|operand| operand.text).collect());
    }

    let is_forced = force_count(arguments) > 0;
    let only_switches =
        dashes.is_some() || words.is_empty() || arguments.has("-b -B --orphan --detach");
    if paths.is_empty() && only_switches {
        is_forced.then_some(GitStep::Reset)
    } else if paths.is_empty() {
        Some(GitStep::Checkout { words, is_forced })
    } else if paths.len() == words.len() {
        Some(GitStep::RestoreFromIndex(paths))
    } else {
        Some(GitStep::RestoreFromCommit(paths))
    }
}

fn restore(arguments: &Arguments<'_>, paths: Vec<String>) -> Option<GitStep> {
    let is_staged = arguments.has("-S --staged");
    if paths.is_empty()
        || arguments.has("-p --patch")
        || (is_staged && !arguments.has("-W --worktree"))
    {
        return None;
    }
    if is_staged || arguments.has("-s --source") {
        Some(GitStep::RestoreFromCommit(paths))
    } else {
        Some(GitStep::RestoreFromIndex(paths))
    }
}

fn clean(arguments: &Arguments<'_>, paths: Vec<String>) -> Clean {
    let ignored = if arguments.has("-X") {
        Ignored::OnlyRemoved
    } else if arguments.has("-x") {
        Ignored::AlsoRemoved
    } else {
        Ignored::Kept
    };
    Clean {
        excluded: owned(arguments.values("-e --exclude")),
        ignored,
        takes_folders: arguments.has("-d") || !paths.is_empty(),
        takes_repositories: force_count(arguments) > 1,
        paths,
    }
}

fn stash(arguments: &Arguments<'_>) -> Option<GitStep> {
    let paths = match arguments.operand(1) {
        "apply" => return Some(GitStep::ApplyStash),
        "pop" | "branch" => return Some(GitStep::PopStash),
        "clear" => return Some(GitStep::ClearStashes),
        "drop" => return Some(GitStep::DropStash(arguments.operand(2).to_owned())),
        "" | "save" => Vec::new(),
        "push" => arguments.operands_from(2),
        _ if arguments.has("--") => arguments.operands_from(1),
        _ => return None,
    };
    let takes_ignored = arguments.has("-a --all");
    Some(GitStep::Stash(Stash {
        paths: owned(paths),
        takes_untracked: takes_ignored || arguments.has("-u --include-untracked"),
        takes_ignored,
        is_partial: arguments.has("-p --patch -S --staged"),
    }))
}
