//! Finds on the disk what a call would destroy.

mod git;
mod search;
mod transfer;
mod variables;

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::paths::entry_at;
use crate::base::files;
use crate::patterns::patch;
use crate::protocol::call::{Call, Site, script_in};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Added, FileEdit};
use crate::shell::destruction::{Depth, Destruction, Step};
use crate::shell::{self, Script, Syntax, UNKNOWN};

const UNKNOWN_FOLDER: &str = "everything in a folder whose name is not known until the command runs (`/`, if that name is empty)";

#[derive(Default)]
pub struct Targets {
    pub(super) found: Vec<Target>,
    pub(super) stashes: Vec<DroppedStash>,
    /// What it would destroy and no copy could hold, each in words that follow "this would destroy".
    pub(super) beyond_copies: Vec<String>,
    pub(super) moves: Vec<Move>,
}

pub(super) struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// A file, a link, or a folder with all that it holds.
pub(super) struct Target {
    /// No folder above it is a link.
    pub path: PathBuf,
    pub metadata: Metadata,
    pub reach: Reach,
    pub effect: Effect,
    pub saved: Saved,
}

impl Target {
    /// The target for something in this folder, which the call treats in the same way.
    pub fn part(&self, path: PathBuf, metadata: Metadata) -> Self {
        Self { path, metadata, reach: self.reach, effect: self.effect.clone(), saved: self.saved }
    }

    pub fn is_edited_or_moved(&self) -> bool {
        matches!(self.effect, Effect::Altered | Effect::Moved)
    }
}

/// How a call comes to a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Named,
    /// Through a folder, a glob or a search, so that the agent may not know of it.
    Swept,
}

/// What a call does to one file.
#[derive(Debug, Clone)]
pub(super) enum Effect {
    Removed,
    /// As much of the new content as is known.
    ReplacedByText(Rc<str>),
    ReplacedByFile(PathBuf),
    Altered,
    Moved,
}

/// What the same script has stashed or committed at a file's place, before it comes to the file.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Saved {
    pub changes: bool,
    pub untracked: bool,
}

pub(super) struct DroppedStash {
    pub repository: PathBuf,
    pub commit: String,
}

/// Goes through a call's steps in order.
struct Finder<'a> {
    site: &'a Site<'a>,
    targets: Targets,
    /// Where the present step's paths start.
    folder: String,
    git: git::EarlierSteps,
    /// The variables that the script uses and nothing has set.
    unset: Vec<String>,
    /// As in PowerShell, a backslash parts the names in a path.
    has_backslashes: bool,
}

impl Targets {
    /// This is quick, and true of most calls.
    pub fn are_surely_none(call: &Call<'_>) -> bool {
        call.destructions.iter().all(|step| step.destruction.only_saves())
            && edits_of(call).is_empty()
    }

    /// This may run git and `find`.
    pub fn of(call: &Call<'_>, capabilities: &Capabilities) -> Self {
        let mut finder = Finder {
            site: &call.site,
            targets: Self::default(),
            folder: String::new(),
            git: git::EarlierSteps::default(),
            unset: Vec::new(),
            has_backslashes: script_in(call.tool, capabilities)
                .is_some_and(|(_, syntax)| syntax == Syntax::PowerShell),
        };
        for edit in edits_of(call) {
            for path in call.site.meant_by_edit(edit, call.respellings) {
                finder.add_edit(call.tool.name, &path, &edit.added);
            }
        }
        match variables::resolve(call, capabilities) {
            Some(resolved) => {
                finder.unset = resolved.unset;
                finder.add_script(&resolved.script, &resolved.script.destructions());
            }
            None => finder.add_script(&call.script, &call.destructions),
        }
        finder.targets
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
            && self.stashes.is_empty()
            && self.beyond_copies.is_empty()
            && self.moves.is_empty()
    }
}

fn edits_of<'a>(call: &'a Call<'_>) -> &'a [FileEdit<'a>] {
    if let Action::Edit(edits) = &call.tool.action { edits } else { &call.tool.writes }
}

impl Finder<'_> {
    fn add_edit(&mut self, tool: &str, path: &Path, added: &Added<'_>) {
        let tool = tool.to_lowercase();
        let effect = match *added {
            Added::Nothing => Effect::Removed,
            Added::Unknown if tool.contains("delete") || tool.contains("remove") => Effect::Removed,
            Added::Text(text) => Effect::ReplacedByText(text.into()),
            Added::Hunks(hunks) if patch::is_whole_file(hunks) => {
                Effect::ReplacedByText(patch::added_text(hunks).into())
            }
            Added::Hunks(_) | Added::Replacement { .. } | Added::Unknown => Effect::Altered,
        };
        match effect {
            Effect::Removed => self.add_removed(path, Reach::Named, Depth::Trees),
            _ => self.add_written(path, Reach::Named, effect),
        }
    }

    fn add_script(&mut self, script: &Script, steps: &[Step]) {
        for step in steps {
            self.folder.clone_from(&step.folder);
            if self.follows_failed_cd(script, step)
                && let Some(earlier) = script.folder_after_failed_cd(step.command)
            {
                earlier.clone_into(&mut self.folder);
            }
            self.add_step(&step.destruction);
        }
    }

    /// Whether a `cd` was to lead to the folder of `step`, which is the present one, and that does not exist.
    fn follows_failed_cd(&self, script: &Script, step: &Step) -> bool {
        !step.folder.is_empty()
            && !step.folder.contains([UNKNOWN, '*'])
            && step.folder == script.commands[step.command].folder
            && !self.place("").is_dir()
    }

    fn add_step(&mut self, destruction: &Destruction) {
        match destruction {
            Destruction::Remove { path, depth } => self.add_removed_word(path, *depth),
            Destruction::Overwrite { path, text } => {
                self.add_written_word(path, &Effect::ReplacedByText(Rc::clone(text)))
            }
            Destruction::Alter { path } => self.add_written_word(path, &Effect::Altered),
            Destruction::Transfer { sources, target, kind } => {
                self.add_transfer(sources, target, *kind)
            }
            Destruction::Find { roots, expression, depth } => {
                self.add_found(roots, expression, *depth)
            }
            Destruction::Pick { path, names, excluded, depth } => {
                self.add_picked(path, names, excluded, *depth)
            }
            Destruction::Git(step) => self.add_git_step(step),
        }
    }

    /// The word as it is seen from where the script begins.
    fn within(&self, word: &str) -> String {
        let whole = shell::within(&self.folder, word);
        if self.has_backslashes { whole.replace('\\', "/") } else { whole }
    }

    /// The path that a word spells, with no glob expanded and no link resolved.
    fn place(&self, word: &str) -> PathBuf {
        self.site.place(self.within(word))
    }

    /// What a word stands for. The parser does not keep quotes, so a word that is a file's very name may be either.
    fn expanded(&self, word: &str) -> Vec<(PathBuf, Reach)> {
        let whole = self.within(word);
        if word.is_empty() || whole.contains(UNKNOWN) {
            return Vec::new();
        }
        let literal = self.site.place(&whole);
        let mut paths = vec![(literal.clone(), Reach::Named)];
        if whole.contains(['*', '?', '[']) {
            for found in self.site.expanded(&whole) {
                let path = self.site.place(found);
                // `.*` also matches `.` and `..`, which no command removes.
                let is_dots = path.ends_with("..") || Some(path.as_path()) == literal.parent();
                if path != literal && !is_dots {
                    paths.push((path, Reach::Swept));
                }
            }
        }
        paths
    }

    fn add_removed_word(&mut self, word: &str, depth: Depth) {
        if let Some(danger) = self.danger_in(word, depth) {
            self.targets.beyond_copies.push(danger);
            return;
        }
        for (path, reach) in self.expanded(word) {
            // With a final slash, it is the folder behind a link that is emptied.
            let path = if word.ends_with('/') { files::canonical(&path) } else { path };
            self.add_removed(&path, reach, depth);
        }
    }

    /// Describes a word that stands for all in the home folder, in `/`, or in a folder that may well be `/`.
    fn danger_in(&self, word: &str, depth: Depth) -> Option<String> {
        let whole = self.within(word);
        let folder = match whole.strip_suffix('*') {
            Some(start) => start.trim_end_matches(['*', '.']).strip_suffix('/')?,
            None if depth == Depth::Trees => whole.strip_suffix('/')?,
            None => return None,
        };
        if folder.strip_prefix(UNKNOWN).is_some_and(|rest| rest.trim_matches('/').is_empty()) {
            return Some(UNKNOWN_FOLDER.to_owned());
        }
        if folder.trim_matches('/').is_empty() {
            return Some(match self.unset.first() {
                Some(name) => format!("everything in `/`, since ${name} is not set"),
                None => "everything in `/`".to_owned(),
            });
        }
        let home = files::canonical(&self.site.environment.home()?);
        let is_home =
            files::canonical(&self.site.place(folder)) == home && home != self.site.project.root;
        is_home.then(|| "everything in the home folder".to_owned())
    }

    fn add_removed(&mut self, path: &Path, reach: Reach, depth: Depth) {
        // What is absent or closed to us, the command cannot remove either.
        let Ok(metadata) = path.symlink_metadata() else { return };
        if !metadata.is_dir() {
            self.push(entry_at(path), metadata, reach, Effect::Removed);
        } else if depth == Depth::Trees {
            self.push(entry_at(path), metadata, Reach::Swept, Effect::Removed);
        }
    }

    fn add_written_word(&mut self, word: &str, effect: &Effect) {
        for (path, reach) in self.expanded(word) {
            self.add_written(&path, reach, effect.clone());
        }
    }

    /// Writing goes through a link.
    fn add_written(&mut self, path: &Path, reach: Reach, effect: Effect) {
        if let Ok(metadata) = path.metadata()
            && metadata.is_file()
        {
            self.push(files::canonical(path), metadata, reach, effect);
        }
    }

    fn push(&mut self, path: PathBuf, metadata: Metadata, reach: Reach, effect: Effect) {
        let saved = self.git.saved_at(&path);
        self.targets.found.push(Target { path, metadata, reach, effect, saved });
    }
}
