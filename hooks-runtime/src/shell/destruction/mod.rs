//! What a script would delete or overwrite, as far as its text shows. Nothing here looks at the disk.

mod git;
mod removal;

use std::rc::Rc;

use super::files::{named_by, paths_in, redirected_by};
use super::purpose::Effect;
use super::{Access, Arguments, Command, Script, UNKNOWN, is_among};
use crate::patterns::patch;

pub use git::{Clean, GitStep, Ignored, Stash};

/// Looking further back for each command would take quadratic time.
const MOST_COMMANDS_BACK: usize = 50;

/// One thing that a command destroys.
#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    /// The number of the command in its script.
    pub command: usize,
    /// Where its paths start, as in [`Command::folder`].
    pub folder: String,
    pub destruction: Destruction,
}

/// Each path is as the command writes it, and may be a glob.
#[derive(Debug, Clone, PartialEq)]
pub enum Destruction {
    Remove {
        path: String,
        depth: Depth,
    },
    /// The file loses all its content. `text` is as much of the new content as the script shows.
    Overwrite {
        path: String,
        text: Rc<str>,
    },
    /// The file is edited in place.
    Alter {
        path: String,
    },
    /// Whatever is in the way at the target is overwritten. With a final `/`, the target is a folder.
    Transfer {
        sources: Vec<String>,
        target: String,
        kind: Transfer,
    },
    /// What `find` would print is removed. The `expression` has tests, and no action but `-print0`.
    Find {
        roots: Vec<String>,
        expression: Vec<String>,
        depth: Depth,
    },
    /// PowerShell picks what is removed in `path` by its name. With no `names`, it picks all.
    Pick {
        path: String,
        names: Vec<String>,
        excluded: Vec<String>,
        depth: Depth,
    },
    Git(GitStep),
}

/// What becomes of a folder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Depth {
    /// It is left alone.
    Files,
    /// All that it holds is reached.
    Trees,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transfer {
    Copy,
    Move,
    /// The target also loses the files that the source lacks.
    Mirror,
}

impl Script {
    pub fn destructions(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (number, command) in self.commands.iter().enumerate() {
            for (path, access) in redirected_by(command) {
                if let Access::Replace(text) = access {
                    let destruction = Destruction::Overwrite { path: path.to_owned(), text };
                    steps.push(Step {
                        command: number,
                        folder: command.folder.clone(),
                        destruction,
                    });
                }
            }

            let destructions = by_program(command, &self.commands[..number]);
            if destructions.is_empty() || command.only_rehearses() {
                continue;
            }
            let folder = command.working_folder();
            for destruction in destructions {
                steps.push(Step { command: number, folder: folder.clone(), destruction });
            }
        }
        steps
    }

    /// Where the command with this number runs if the `cd` before it fails, as in `cd missing; rm -rf *`. It is
    /// `None` if the command would then not run, or if the script may have made that folder.
    pub fn folder_after_failed_cd(&self, number: usize) -> Option<&str> {
        if number > MOST_COMMANDS_BACK {
            return None;
        }
        let command = &self.commands[number];
        let mut last_cd = None;
        for earlier in &self.commands[..number] {
            if earlier.program == "cd" {
                last_cd = Some(earlier);
            } else if earlier.program == "set" || earlier.effect_of_program() == Effect::Works {
                return None;
            }
        }
        last_cd.filter(|cd| cd.chain != command.chain).map(|cd| cd.folder.as_str())
    }
}

/// `earlier` are the commands before it, of which the last may pipe into it.
fn by_program(command: &Command, earlier: &[Command]) -> Vec<Destruction> {
    match command.program.as_str() {
        "git" if command.arguments().operand(0) == "mv" => {
            let mut sources = owned(command.arguments().operands_from(1));
            let moved = sources.pop().map(|target| Destruction::Transfer {
                sources,
                target,
                kind: Transfer::Move,
            });
            moved.into_iter().collect()
        }
        "git" => git::step_of(command, earlier).map(Destruction::Git).into_iter().collect(),
        "find" => removal::by_find(command).into_iter().collect(),
        program if is_among(program, removal::PROGRAMS) => removal::by_remover(command, earlier),
        "cp" | "ln" | "install" | "rsync" | "mv" | "copy-item" | "move-item" | "copy" | "move" => {
            match transfer(&command.program, &command.arguments()) {
                Some(Destruction::Transfer { sources, target, .. })
                    if is_made_from(&sources, &target, earlier) =>
                {
                    vec![Destruction::Alter { path: target }]
                }
                Some(Destruction::Transfer { sources, target, kind })
                    if is_made_folder(&target, earlier) =>
                {
                    vec![Destruction::Transfer { sources, target: target + "/", kind }]
                }
                other => other.into_iter().collect(),
            }
        }
        "apply_patch" if command.input.is_empty() => patched(command.arguments().operand(0)),
        "apply_patch" => patched(&command.input),
        "new-item" if !command.arguments().has("-force") => Vec::new(),
        "tee" | "sponge" | "set-content" | "out-file" | "new-item" => {
            written_by(command, |path, access| match access {
                Access::Replace(text) => Some(Destruction::Overwrite { path, text }),
                _ => None,
            })
        }
        "truncate" | "clear-content" | "dd" | "curl" | "wget" => {
            written_by(command, |path, _| Some(Destruction::Overwrite { path, text: "".into() }))
        }
        "sed" | "gsed" | "perl" | "ruby" | "awk" | "gawk" | "yq" | "sort" | "patch" => {
            written_by(command, |path, _| Some(Destruction::Alter { path }))
        }
        _ => Vec::new(),
    }
}

fn written_by(
    command: &Command,
    effect: fn(String, Access) -> Option<Destruction>,
) -> Vec<Destruction> {
    let written = named_by(command).into_iter().filter(|(_, access)| *access != Access::Read);
    written.filter_map(|(path, access)| effect(path.to_owned(), access)).collect()
}

fn transfer(program: &str, arguments: &Arguments<'_>) -> Option<Destruction> {
    let keeps_target = match program {
        "ln" => !arguments.has("-f --force"),
        "install" => arguments.has("-d --directory"),
        "rsync" => arguments.has("--ignore-existing"),
        _ => arguments.has("-n --no-clobber -i --interactive -b --backup"),
    };
    if keeps_target {
        return None;
    }

    let mut sources = owned(paths_in(arguments));
    let named = arguments.values("-t --target-directory -destination").pop();
    let target = named.map(str::to_owned).or_else(|| sources.pop())?;
    if program == "rsync" {
        // To rsync, a final slash means the folder's content, as `/.` does to cp.
        for source in sources.iter_mut().filter(|source| source.ends_with('/')) {
            source.push('.');
        }
    }

    let deletes = arguments.options.iter().any(|option| option.name.starts_with("--del"));
    // We do not follow rsync's filters. What it would destroy has been copied before the turn.
    if arguments.has("--exclude --include --filter -f --exclude-from --include-from --files-from")
        && program == "rsync"
    {
        return None;
    }
    let kind = match program {
        "mv" | "move-item" | "move" => Transfer::Move,
        "rsync" if deletes => Transfer::Mirror,
        _ => Transfer::Copy,
    };
    Some(Destruction::Transfer { sources, target, kind })
}

/// As in `grep -v x file > new && mv new file`, which is an edit in place.
fn is_made_from(sources: &[String], target: &str, earlier: &[Command]) -> bool {
    let ([source], [.., filter]) = (sources, earlier) else { return false };
    filter.words.iter().any(|word| word == target)
        && redirected_by(filter).iter().any(|(path, _)| path == source)
}

fn is_made_folder(path: &str, earlier: &[Command]) -> bool {
    let mut recent = earlier.iter().rev().take(MOST_COMMANDS_BACK);
    recent.any(|command| {
        command.program == "mkdir"
            && command.words.iter().any(|word| word.trim_end_matches('/') == path)
    })
}

fn patched(text: &str) -> Vec<Destruction> {
    let deleted = patch::deleted_files(text);
    let mut destructions = Vec::new();
    for (path, hunks) in patch::files(text) {
        if deleted.contains(path) {
            destructions.push(Destruction::Remove { path: path.to_owned(), depth: Depth::Files });
        } else {
            destructions.push(Destruction::by_hunks(path.to_owned(), hunks));
        }
    }
    destructions
}

impl Destruction {
    /// Such a step matters only to the steps after it.
    pub fn only_saves(&self) -> bool {
        matches!(
            self,
            Self::Git(
                GitStep::Add { .. }
                    | GitStep::Commit { .. }
                    | GitStep::Stash(_)
                    | GitStep::ApplyStash
                    | GitStep::PopStash
            )
        )
    }

    /// Whether only running the script could tell one of its paths.
    pub fn has_unknown_word(&self) -> bool {
        match self {
            Self::Remove { path, .. }
            | Self::Overwrite { path, .. }
            | Self::Alter { path }
            | Self::Pick { path, .. } => path.contains(UNKNOWN),
            Self::Transfer { sources, target, .. } => {
                target.contains(UNKNOWN) || has_unknown(sources)
            }
            Self::Find { roots, expression, .. } => has_unknown(roots) || has_unknown(expression),
            Self::Git(
                GitStep::RestoreFromIndex(words)
                | GitStep::RestoreFromCommit(words)
                | GitStep::Checkout { words, .. },
            ) => has_unknown(words),
            Self::Git(GitStep::Clean(clean)) => has_unknown(&clean.paths),
            Self::Git(GitStep::RemoveWorktree { path, .. }) => path.contains(UNKNOWN),
            Self::Git(_) => false,
        }
    }

    pub fn by_hunks(path: String, hunks: &str) -> Self {
        if patch::is_whole_file(hunks) {
            Self::Overwrite { path, text: patch::added_text(hunks).into() }
        } else {
            Self::Alter { path }
        }
    }
}

fn owned(words: Vec<&str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

fn has_unknown(words: &[String]) -> bool {
    words.iter().any(|word| word.contains(UNKNOWN))
}
