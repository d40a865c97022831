//! The one answer to "does this guard cover that file?", for a call and for a diff.

use std::path::Path;

use crate::patterns::globs::Globs;
use crate::project::Project;
use crate::protocol::call::any_file_in;

/// The files that a guard is about.
pub(super) enum Cover<'a> {
    /// Those that its globs name, in the project or in the home folder.
    Globs(&'a Globs),
    /// The file at this canonical path.
    File(&'a Path),
    /// The folder at this canonical path, with all that it holds.
    Folder(&'a Path),
    /// Every file whose path ends with these names, wherever it lies.
    Ending(&'a str),
}

/// A file or a folder that is read or changed.
pub(super) struct Target<'a> {
    /// Its names relative to the project. One that is reached through a link has two.
    pub names: &'a [String],
    /// Its name in the form `~/…`.
    pub name_in_home: Option<&'a str>,
    /// With links resolved.
    pub path: &'a Path,
    /// It is a folder, and is deleted or moved with all that it holds.
    pub is_removed_folder: bool,
}

impl Cover<'_> {
    pub fn includes(&self, target: &Target<'_>) -> bool {
        match *self {
            Self::Globs(globs) => {
                target.is_named_by(globs)
                    || (target.is_removed_folder && target.holds_any_of(globs))
            }
            Self::File(file) => target.path == file || target.takes_away(file),
            Self::Folder(folder) => {
                target.path.starts_with(folder)
                    || target.takes_away(folder)
                    || target.is_search_beside(folder)
            }
            Self::Ending(ending) => target.path.ends_with(ending),
        }
    }

    /// For a file that is known only by its name in the project, as in a diff.
    pub fn includes_file(&self, project: &Project, name: &str) -> bool {
        let names = [name.to_owned()];
        self.includes(&Target {
            names: &names,
            name_in_home: None,
            path: &project.path(name),
            is_removed_folder: false,
        })
    }
}

impl Target<'_> {
    /// A folder is named when all that it holds is.
    fn is_named_by(&self, globs: &Globs) -> bool {
        for name in self.names.iter().filter(|name| !name.is_empty()) {
            if globs.cover(name) || (globs.cover(&any_file_in(name)) && self.path.is_dir()) {
                return true;
            }
        }
        self.name_in_home.is_some_and(|name| globs.cover_in_home(name))
    }

    /// Whether this folder is guarded as a whole, or has a guarded place in it. Its files are not listed:
    /// `rm -rf node_modules` would then run into a guard for `*.lock`.
    fn holds_any_of(&self, globs: &Globs) -> bool {
        for name in self.names {
            if !name.is_empty() && globs.cover(&any_file_in(name)) {
                return true;
            }
            let mut below =
                globs.places().filter_map(|place| Path::new(place).strip_prefix(name).ok());
            if below.any(|rest| !rest.as_os_str().is_empty() && self.path.join(rest).exists()) {
                return true;
            }
        }
        false
    }

    fn takes_away(&self, path: &Path) -> bool {
        self.is_removed_folder && path.starts_with(self.path) && path.exists()
    }

    /// Whether this stands for the files that `find` deletes in the folder just above `folder`.
    fn is_search_beside(&self, folder: &Path) -> bool {
        self.path.ends_with("{}") && self.path.parent() == folder.parent()
    }
}
