//! An installed repository, and where things are in it.

pub mod approvals;
mod finder;
pub mod install_record;
pub mod sessions;

use std::path::{Path, PathBuf};

pub use finder::Location;

use crate::base::environment::Environment;
use crate::base::{files, git};

pub const INSTALL_RECORD: &str = ".agent/install.json";
pub const CONFIG_FILE: &str = "startup-config.yaml";
pub const STATE_ROOT: &str = ".tmp/session-intent";
/// How hooks and messages spell the runtime. It is the same on every machine and in every shell.
pub const RUNTIME_COMMAND: &str = "~/.local/bin/ghost-runtime";
/// The `.gitignore` by which a folder of ours ignores itself.
pub const IGNORE_EVERYTHING: &str = "*\n";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// Absolute, with links resolved.
    pub root: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Self {
        Self { root: files::canonical(root) }
    }

    /// This project as it is checked out in another worktree, if that is where `folder` lies.
    pub fn in_worktree_at(&self, environment: &Environment, folder: &Path) -> Option<Self> {
        let found = (folder != self.root)
            .then(|| Location::of(environment, folder).installed)
            .flatten()
            .filter(|it| it != self)?;
        let (ours, theirs) = (git::root(&self.root)?, git::root(&found.root)?);
        let is_same = git::main_checkout(ours) == git::main_checkout(theirs)
            && self.root.strip_prefix(ours) == found.root.strip_prefix(theirs);
        is_same.then(|| found.clone())
    }

    /// `relative` uses `/` on every system.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    /// A path as people would write it: relative to the root and with `/`, when it is inside.
    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) => inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.display().to_string(),
        }
    }
}
