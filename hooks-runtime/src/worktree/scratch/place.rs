//! Where a checkout's copy lies: a private folder in the user's home. All of it is a cache.
//!
//! ```text
//! tree/NAME    the copy, under the checkout's own name
//! cargo/       what Cargo builds for it
//! python/      what stands in for Python environments outside the checkout
//! programs/    the same for programs on `PATH`
//! record       which files are known to be the same on both sides
//! project      the root of the project that is copied
//! proofs       the digests of the commands that have run here
//! size         how much room all this takes. Its time is that of the last use
//! ```

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::disk;
use super::staging::Staging;
use crate::base::environment::Environment;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{names, text};
use crate::project::{Project, user_state};

const LOCK: &str = "lock";
const PROJECT: &str = "project";
const PROOFS: &str = "proofs";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    folder: PathBuf,
}

impl Place {
    /// Its folder need not exist. It is `None` without a home folder.
    pub fn of(environment: &Environment, project: &Project) -> Option<Self> {
        let state = user_state(environment).filter(|state| state.is_absolute())?;
        // The name is short, since the paths of sockets and of interpreters have limits.
        let folder = state.join("scratch").join(text::path_digest(&project.root));
        Some(Self { folder: files::canonical(&folder) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The room that it takes now.
    pub fn measured_size(&self) -> u64 {
        disk::size_of(&self.folder)
    }

    /// Waits for a run that uses the copy.
    pub fn remove(&self) -> Result<()> {
        if !self.folder.is_dir() {
            return Ok(());
        }
        self.remove_locked(Lock::acquire(&self.folder.join(LOCK), Lock::USUAL_WAIT)?)
    }

    pub(super) fn remove_locked(&self, _lock: Lock) -> Result<()> {
        // Nothing must say that the copy is warm when only a part of it is left.
        disk::remove(&self.folder.join(PROOFS))
            .and_then(|()| disk::remove(&self.tree()))
            .and_then(|()| disk::remove(&self.cargo()))
            .and_then(|()| disk::remove(&self.folder))
            .map_err(|error| Problem::io(&self.folder, "remove it", &error))
    }

    /// The places of all other checkouts.
    pub(super) fn others(&self) -> Vec<Self> {
        let Some(home) = self.folder.parent() else { return Vec::new() };
        let entries = files::Walk::below(home).down_to_level(1).entries();
        let folders = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        let places = folders.map(|entry| Self { folder: entry.into_path() });
        places.filter(|place| place != self).collect()
    }

    pub(super) fn copy_of(&self, checkout: &Path) -> Result<PathBuf, String> {
        match checkout.file_name() {
            Some(name) if !self.folder.starts_with(checkout) => Ok(self.tree().join(name)),
            _ => Err("the project holds the folder in which its copy would lie".to_owned()),
        }
    }

    /// Also makes the folder.
    pub(super) fn lock(
        &self,
        project: &Project,
        deadline: Option<Instant>,
    ) -> Result<Lock, String> {
        let describe = |problem: Problem| format!("no copy can be kept: {}", problem.cause);
        files::create_private_dir(&self.folder).map_err(describe)?;
        let wait = deadline.map_or(Lock::USUAL_WAIT, |deadline| {
            deadline.saturating_duration_since(Instant::now()).min(Lock::USUAL_WAIT)
        });
        let lock = Lock::acquire(&self.folder.join(LOCK), wait).map_err(describe)?;

        let root = names::from_path(&project.root);
        files::write_expendable(&self.folder.join(PROJECT), root.as_bytes()).map_err(describe)?;
        disk::make_folder(&self.tree()).map_err(disk::cannot_copy(&project.root))?;
        Ok(lock)
    }

    /// `None` while the copy is in use.
    pub(super) fn lock_if_free(&self) -> Option<Lock> {
        Lock::if_free(&self.folder.join(LOCK)).ok().flatten()
    }

    pub(super) fn is_project_gone(&self) -> bool {
        let root = files::read_text(&self.folder.join(PROJECT));
        matches!(root, Ok(Some(root)) if !names::to_path(&root).exists())
    }

    /// Whether this proof has run here before. From now on it has. A failure only gives a run more time.
    pub(super) fn has_run(&self, staging: &Staging<'_>) -> bool {
        let path = self.folder.join(PROOFS);
        let line = text::short_digest(format!("{:?} {}", staging.cwd, staging.command)) + "\n";
        let has_run = fs::read_to_string(&path).is_ok_and(|lines| lines.contains(&line));
        if !has_run {
            let _ = files::append_private(&path, line.as_bytes());
        }
        has_run
    }

    pub(super) fn tree(&self) -> PathBuf {
        self.folder.join("tree")
    }

    pub(super) fn cargo(&self) -> PathBuf {
        self.folder.join("cargo")
    }

    pub(super) fn python(&self) -> PathBuf {
        self.folder.join("python")
    }

    pub(super) fn programs(&self) -> PathBuf {
        self.folder.join("programs")
    }

    /// A run has made this file if it called a program that would have led to the checkout.
    pub(super) fn mark_of_escape(&self) -> PathBuf {
        self.programs().join(".called")
    }

    pub(super) fn record(&self) -> PathBuf {
        self.folder.join("record")
    }

    pub(super) fn size_note(&self) -> PathBuf {
        self.folder.join("size")
    }
}
