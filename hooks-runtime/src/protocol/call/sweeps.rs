//! What a `git clean`, a `git stash` or a `git reset --hard` takes away.

use std::path::{Path, PathBuf};

use super::Call;
use crate::base::{checkout, files};
use crate::shell::{Arguments, Command};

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
        self.script.commands.iter().filter_map(|command| Sweep::of(self, command)).collect()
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
    fn of(call: &Call<'_>, command: &Command) -> Option<Self> {
        if command.program != "git" {
            return None;
        }
        let arguments = command.arguments();
        let sweep = match arguments.operand(0) {
            "clean" => Self::of_clean,
            "reset" => Self::of_reset,
            "stash" => Self::of_stash,
            _ => return None,
        };
        let folder = call.folder_of(command);
        sweep(&arguments, if folder.is_dir() { &folder } else { &call.site.project.root })
    }

    fn of_clean(arguments: &Arguments<'_>, folder: &Path) -> Option<Self> {
        if arguments.has("-n --dry-run") {
            return None;
        }
        Some(Self {
            places: places(&arguments.operands_from(1), folder, folder),
            takes_changes: false,
            takes_untracked: !arguments.has("-X"),
            takes_ignored: arguments.has("-x -X"),
        })
    }

    fn of_reset(arguments: &Arguments<'_>, folder: &Path) -> Option<Self> {
        if !arguments.has("--hard") {
            return None;
        }
        let places = vec![checkout::root(folder)?.to_owned()];
        Some(Self { places, takes_changes: true, takes_untracked: false, takes_ignored: false })
    }

    fn of_stash(arguments: &Arguments<'_>, folder: &Path) -> Option<Self> {
        let paths = match arguments.operand(1) {
            "" | "save" => Vec::new(),
            "push" => arguments.operands_from(2),
            _ if arguments.has("--") => arguments.operands_from(1),
            _ => return None,
        };
        let takes_ignored = arguments.has("-a --all");
        Some(Self {
            places: places(&paths, folder, checkout::root(folder)?),
            takes_changes: true,
            takes_untracked: takes_ignored || arguments.has("-u --include-untracked"),
            takes_ignored,
        })
    }

    pub fn reaches(&self, path: &Path) -> bool {
        self.places.iter().any(|place| path.starts_with(place))
    }
}

/// With no paths, or with one that is a pattern, the command reaches the `whole`.
fn places(paths: &[&str], folder: &Path, whole: &Path) -> Vec<PathBuf> {
    let mut places: Vec<_> =
        paths.iter().map(|path| files::without_dots(&folder.join(path))).collect();
    if paths.is_empty() || paths.iter().any(|path| path.starts_with([':', '*'])) {
        places.push(whole.to_owned());
    }
    places
}
