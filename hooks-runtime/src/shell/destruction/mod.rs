//! What a script would delete or overwrite, as far as its text shows. Nothing here looks at the disk.

mod git;
mod removal;
mod transfer;

use std::rc::Rc;

use super::files::{named_by, redirected_by};
use super::purpose::Effect;
use super::{Access, Command, Script, UNKNOWN, is_among};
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
            transfer::by_git_mv(command).into_iter().collect()
        }
        "git" => git::step_of(command, earlier).map(Destruction::Git).into_iter().collect(),
        "find" => removal::by_find(command).into_iter().collect(),
        program if is_among(program, removal::PROGRAMS) => removal::by_remover(command, earlier),
        "cp" | "ln" | "install" | "rsync" | "mv" | "copy-item" | "move-item" | "copy" | "move" => {
            transfer::by_copy_or_move(command, earlier).into_iter().collect()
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

fn patched(text: &str) -> Vec<Destruction> {
    let deleted = patch::deleted_files(text);
    let mut destructions = Vec::new();
    for (path, hunks) in patch::files(text) {
        let is_deleted = deleted.contains(path);
        let path = path.to_owned();
        destructions.push(if is_deleted {
            Destruction::Remove { path, depth: Depth::Files }
        } else if patch::is_whole_file(hunks) {
            Destruction::Overwrite { path, text: patch::added_text(hunks).into() }
        } else {
            Destruction::Alter { path }
        });
    }
    destructions
}

impl Destruction {
    /// Whether it destroys nothing, and so matters only to the steps after it.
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
}

fn owned(words: Vec<&str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

fn has_unknown(words: &[String]) -> bool {
    words.iter().any(|word| word.contains(UNKNOWN))
}
