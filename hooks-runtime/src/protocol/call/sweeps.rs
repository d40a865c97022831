//! What a `git clean`, a `git stash` or a `git reset --hard` takes away.

use std::path::{Path, PathBuf};

use super::Call;
use crate::base::{checkout, files};
use crate::shell::destruction::{Destruction, GitStep, Ignored, Step};

pub struct Sweep {
    /// It takes from these files and folders.
    places: Vec<PathBuf>,
    /// The changes to tracked and staged files.
    pub takes_changes: bool,
    pub takes_untracked: bool,
    pub takes_ignored: bool,
}

impl Call<'_> {
    pub fn sweeps(&self) -> Vec<Sweep> {
        self.destructions.iter().filter_map(|step| Sweep::of(self, step)).collect()
    }

    /// Whether the call may delete `folder`, which git ignores.
    pub fn may_delete_ignored(&self, folder: &Path) -> bool {
        let is_swept =
            self.sweeps().iter().any(|sweep| sweep.takes_ignored && sweep.reaches(folder));
        let is_removed = self
            .written
            .iter()
            .any(|written| written.removes_folder && folder.starts_with(&written.file.real));
        is_swept || is_removed
    }
}

impl Sweep {
    fn of(call: &Call<'_>, step: &Step) -> Option<Self> {
        let Destruction::Git(
            git @ (GitStep::Clean(_)
            | GitStep::Reset
            | GitStep::ResetWithSubmodules
            | GitStep::Stash(_)),
        ) = &step.destruction
        else {
            return None;
        };
        let named = call.folder_of(&call.script.commands[step.command]);
        let folder = if named.is_dir() { &named } else { &call.site.project.root };

        Some(match git {
            GitStep::Clean(clean) => Self {
                places: places(&clean.paths, folder, folder),
                takes_changes: false,
                takes_untracked: clean.ignored != Ignored::OnlyRemoved,
                takes_ignored: clean.ignored != Ignored::Kept,
            },
            GitStep::Stash(stash) => Self {
                places: places(&stash.paths, folder, checkout::root(folder)?),
                takes_changes: true,
                takes_untracked: stash.takes_untracked,
                takes_ignored: stash.takes_ignored,
            },
            _ => Self {
                places: vec![checkout::root(folder)?.to_owned()],
                takes_changes: true,
                takes_untracked: false,
                takes_ignored: false,
            },
        })
    }

    pub fn reaches(&self, path: &Path) -> bool {
        self.places.iter().any(|place| path.starts_with(place))
    }
}

/// With no paths, or with one that is a pattern, the command reaches the `whole`.
fn places(paths: &[String], folder: &Path, whole: &Path) -> Vec<PathBuf> {
    let mut places: Vec<_> =
        paths.iter().map(|path| files::without_dots(&folder.join(path))).collect();
    if paths.is_empty() || paths.iter().any(|path| path.starts_with([':', '*'])) {
        places.push(whole.to_owned());
    }
    places
}
