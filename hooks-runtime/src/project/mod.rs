//! An installed repository, and where things are in it.

pub mod approvals;
mod finder;
pub mod generated;
pub mod install_record;
pub mod manifests;
pub mod personal;
pub mod rule_files;
pub mod sessions;

use std::path::{Path, PathBuf};

pub use finder::Location;
use include_dir::{Dir, include_dir};

use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::{files, names};

/// The files that an install starts from.
pub static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub const INSTALL_RECORD: &str = ".agent/install.json";
pub const CONFIG_FILE: &str = "startup-config.yaml";
pub const STATE_ROOT: &str = ".tmp/session-intent";
/// Where we keep what is one user's, and what no project's agent may write.
pub const USER_STATE: &str = "~/.local/state/ghost-setup";
/// How hooks and messages spell the runtime. It is the same on every machine and in every shell. It lies in the
/// home folder, since one in the checkout would be absent from every new worktree.
pub const RUNTIME_COMMAND: &str = "~/.local/bin/ghost-runtime";
/// How the names of our programs and of our packages' files begin.
pub const OUR_NAMES: [&str; 3] = ["ghost-setup", "ghost_setup", "ghost-runtime"];
/// The `.gitignore` by which a folder of ours ignores itself.
pub const IGNORE_EVERYTHING: &str = "*\n";

/// Where [`USER_STATE`] is. `None` without a home folder.
pub fn user_state(environment: &Environment) -> Option<PathBuf> {
    Some(environment.resolve(&environment.home()?, USER_STATE))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        Self { root: files::canonical(root) }
    }

    /// This project as it is installed in another checkout of its repository, when `folder` lies
    /// anywhere in that checkout.
    pub fn in_worktree_at(&self, folder: &Path) -> Option<Self> {
        if folder == self.root || checkout::root(folder) == checkout::root(&self.root) {
            return None;
        }
        let ours = Checkout::around(&self.root)?;
        // The folder may be in a submodule of the other checkout.
        let mut around = std::iter::successors(Checkout::around(folder), |inner| {
            Checkout::around(inner.root.parent()?)
        });
        let theirs = around.find(|checkout| checkout.common_dir == ours.common_dir)?;
        if theirs == ours {
            return None;
        }

        let project = Self::at(&ours.same_folder_in(&theirs.root, &self.root));
        project.path(INSTALL_RECORD).is_file().then_some(project)
    }

    /// `relative` uses `/` on every system.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(names::to_path(relative)).components().collect()
    }

    /// A path as people would write it: relative to the root and with `/`, when it is inside.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) => names::from_path(inside).replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => names::from_path(path).into_owned(),
        }
    }
}
