//! An installed repository, and where things are in it.

pub mod approvals;
pub mod install_record;

use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{files, git};
use crate::ledger;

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

    /// The nearest installed folder at or above `start`.
    pub fn find(start: &Path) -> Option<Self> {
        start.ancestors().find(|folder| folder.join(INSTALL_RECORD).is_file()).map(Self::at)
    }

    /// This project as it is checked out in another worktree, if that is where `folder` lies.
    pub fn in_worktree_at(&self, folder: &Path) -> Option<Self> {
        let found =
            (folder != self.root).then(|| Self::find(folder)).flatten().filter(|it| it != self)?;
        let (ours, theirs) = (git::root(&self.root)?, git::root(&found.root)?);
        let is_same = git::main_checkout(ours) == git::main_checkout(theirs)
            && self.root.strip_prefix(ours) == found.root.strip_prefix(theirs);
        is_same.then(|| found.clone())
    }

    pub fn require(environment: &Environment) -> Result<Self> {
        Self::find(&environment.working_dir).ok_or_else(|| {
            Problem::in_file(
                &environment.working_dir,
                format!("there is no {INSTALL_RECORD} here or in any folder above"),
                "Change to your project, or run `ghost-setup init` there.",
            )
        })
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

/// Creates the folder that holds all sessions. It ignores itself in git unless it already held
/// other people's files, which a `.gitignore` of ours would hide.
pub fn prepare_state_root(root: &Path) -> Result<()> {
    let ignore_file = root.join(".gitignore");
    if ignore_file.exists() {
        return Ok(());
    }
    files::create_private_dir(root)?;
    let mut entries = std::fs::read_dir(root).into_iter().flatten().flatten();
    if entries.all(|entry| is_ours(&entry.path())) {
        files::write_private(&ignore_file, IGNORE_EVERYTHING.as_bytes())?;
    }
    Ok(())
}

/// A platform's folder of sessions, or a parallel hook's write in progress.
fn is_ours(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(files::TEMPORARY_PREFIX)
        || name == ".gitignore"
        || entry.join(ledger::POINTER_FILE).is_file()
}
