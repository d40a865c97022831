//! A plan of changes. Building one reads and validates, and only `apply` writes.

mod apply;
mod backups;
mod diff;
mod disk;
mod runtime_copy;

use std::cell::RefCell;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

pub use backups::{BACKUPS, Backups, backup_runs, copies_in};
use ghost_runtime::base::files::Stamp;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits};
use ghost_runtime::checks::commands::ProjectCommand;
use ghost_runtime::project::Project;
use ghost_runtime::undo::store::Store;
use ghost_runtime::worktree::scratch::Place;
pub use runtime_copy::version_of;

use crate::edit::Document;

const MOST_LINKS: usize = 40;

/// The order of writing. Wherever a run is killed, no entry points at something missing, and the
/// record holds what the next run needs to finish the job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Runtime,
    Unwire,
    Content,
    Config,
    Record,
    Wire,
    Cleanup,
    Last,
    /// What cannot be taken back waits until all else has succeeded.
    AfterCommit,
}

/// What becomes of the content that a change replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Care {
    /// It is copied to the project's backups. A file outside the project is copied to the home's.
    BackUp,
    /// It is copied to the home's backups, which outlast the install.
    KeepInHome,
    /// It is ours alone, or must not be copied anywhere.
    NoBackup,
    /// As `NoBackup`, and the new content is for its owner's eyes only.
    Private,
}

#[derive(Debug, Clone)]
pub enum Action {
    /// `None` stands for an absent file.
    File { before: Option<Vec<u8>>, after: Option<Vec<u8>>, care: Care },
    /// Removes files of ours below the change's folder, and then the folders that this leaves empty.
    RemoveFiles {
        stamped: Vec<StampedFile>,
        /// Those of them that are first copied to the home's backups.
        kept_in_home: Vec<PathBuf>,
    },
    /// Removes undo's copies of one checkout. They can take gigabytes, so they are neither read nor backed up.
    RemoveCopies { store: Store, bytes: u64 },
    /// The same for the copy in which a checkout's proofs run again.
    RemoveScratchCopy { copy: Place, bytes: u64 },
    InstallRuntime {
        source: PathBuf,
        /// The stamp of the file that is replaced, if there is one.
        replaced: Option<Stamp>,
        /// That file does not answer as our runtime does, so it may be anyone's.
        needs_backup: bool,
    },
}

/// A file, with the stamp that it had when the plan was made.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StampedFile {
    pub path: PathBuf,
    stamp: Option<Stamp>,
}

#[derive(Debug, Clone)]
pub struct Change {
    /// As people know it: relative to the project, or starting with `~`.
    pub name: String,
    /// With links resolved, so that two names for one file share a change.
    pub path: PathBuf,
    pub purpose: String,
    pub stage: Stage,
    pub action: Action,
}

/// A file to change, and how.
#[derive(Debug, Clone, Copy)]
pub struct Target<'a> {
    /// Relative to the project, or absolute.
    pub name: &'a str,
    pub purpose: &'a str,
    pub stage: Stage,
    pub care: Care,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Kept {
    pub path: String,
    pub reason: String,
}

#[derive(Debug)]
pub struct Plan {
    pub project: Project,
    changes: Vec<Change>,
    claimed: BTreeSet<PathBuf>,
    /// Each file that was read, as it was then. The plan holds only while they all stay so.
    inputs: RefCell<BTreeMap<PathBuf, Option<Vec<u8>>>>,
    /// What the plan leaves alone, where one might expect otherwise.
    pub kept: Vec<Kept>,
    pub warnings: Vec<String>,
    /// Project commands that applying the plan approves.
    pub approves: Vec<ProjectCommand>,
    /// Project commands that stay without approval, since nobody is asked.
    pub unapproved: Vec<ProjectCommand>,
    /// What the config gains from the project, each as its kind, its title and what it does.
    pub adopts: Vec<[String; 3]>,
    /// The files of this user's own wiring, which are not for committing.
    pub personal: Vec<PathBuf>,
}

impl<'a> Target<'a> {
    pub fn new(name: &'a str, purpose: &'a str, stage: Stage) -> Self {
        Self { name, purpose, stage, care: Care::BackUp }
    }

    pub fn with(self, care: Care) -> Self {
        Self { care, ..self }
    }
}

impl StampedFile {
    fn new(path: PathBuf) -> Self {
        Self { stamp: Stamp::of_entry(&path), path }
    }

    fn is_unchanged(&self) -> bool {
        Stamp::of_entry(&self.path) == self.stamp
    }
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match &self.action {
            Action::RemoveFiles { stamped, kept_in_home }
                if kept_in_home.len() == stamped.len() =>
            {
                "move"
            }
            Action::File { after: None, .. } => "remove",
            Action::RemoveFiles { .. }
            | Action::RemoveCopies { .. }
            | Action::RemoveScratchCopy { .. } => "remove",
            Action::File { before: None, .. } => "create",
            Action::InstallRuntime { replaced: None, .. } => "create",
            Action::File { .. } | Action::InstallRuntime { .. } => "update",
        }
    }
}

impl Plan {
    pub fn new(project: &Project) -> Self {
        Self {
            project: project.clone(),
            changes: Vec::new(),
            claimed: BTreeSet::new(),
            inputs: RefCell::default(),
            kept: Vec::new(),
            warnings: Vec::new(),
            approves: Vec::new(),
            unapproved: Vec::new(),
            adopts: Vec::new(),
            personal: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// In the order of writing.
    pub fn changes(&self) -> Vec<&Change> {
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|change| change.stage);
        changes
    }

    pub fn changes_file(&self, name: &str) -> bool {
        self.change_at(&self.resolve(name)).is_some()
    }

    fn change_at(&self, path: &Path) -> Option<&Change> {
        self.changes.iter().find(|change| change.path == path)
    }

    /// Whether the plan gives some file exactly this content.
    pub fn writes(&self, content: &[u8]) -> bool {
        self.changes.iter().any(|change| match &change.action {
            Action::File { after, .. } => after.as_deref() == Some(content),
            _ => false,
        })
    }

    pub fn add(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub fn keep(&mut self, path: &str, reason: &str) {
        if !self.kept.iter().any(|kept| kept.path == path) {
            self.kept.push(Kept { path: path.to_owned(), reason: reason.to_owned() });
        }
    }

    /// Marks a file as wanted. False if it already was, under this name or another.
    pub fn claim(&mut self, name: &str) -> bool {
        self.claimed.insert(self.resolve(name))
    }

    pub fn is_claimed(&self, name: &str) -> bool {
        self.claimed.contains(&self.resolve(name))
    }

    /// Follows symbolic links, also to something that is yet to be created.
    fn follow_links(&self, name: &str) -> PathBuf {
        let mut path = files::canonical(&self.project.path(name));
        for _ in 0..MOST_LINKS {
            let Some(followed) = through_dangling_link(&path) else { break };
            path = files::canonical(&followed);
        }
        path
    }

    /// The one path of the file behind `name`. A hard link goes by the first of its names that was read.
    pub fn resolve(&self, name: &str) -> PathBuf {
        let path = self.follow_links(name);
        let inputs = self.inputs.borrow();
        // Removing one name of a hard link leaves the file under its others.
        let others = inputs.keys().filter(|other| **other == path || !self.removes(other));
        files::other_name_among(&path, others).unwrap_or(path)
    }

    fn removes(&self, path: &Path) -> bool {
        self.changes.iter().any(|change| change.path == path && change.verb() == "remove")
    }

    /// The file as it will be once the plan so far is applied.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_within(name, limits::FILE_BYTES)
    }

    pub fn read_large(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_within(name, limits::BINARY_BYTES)
    }

    fn read_within(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let path = self.resolve(name);
        if let Some(Change { action: Action::File { after, .. }, .. }) = self.change_at(&path) {
            return Ok(after.clone());
        }

        match self.inputs.borrow_mut().entry(path) {
            Entry::Occupied(read) => Ok(read.get().clone()),
            Entry::Vacant(unread) => {
                let content = files::read_bytes(&self.project.path(name), limit)?;
                Ok(unread.insert(content).clone())
            }
        }
    }

    pub fn read_text(&self, name: &str) -> Result<Option<String>> {
        self.read(name)?.map(|bytes| files::decode(&self.project.path(name), bytes)).transpose()
    }

    pub fn document(&self, name: &str) -> Result<Document> {
        Document::new(&self.project.path(name), self.read(name)?.as_deref())
    }

    pub fn edit(
        &mut self,
        target: Target,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<()> {
        let mut document = self.document(target.name)?;
        edit(&mut document)?;
        self.put(target, document.into_bytes())
    }

    /// Plans the file's new content, or with `None` its removal.
    pub fn put(&mut self, target: Target, after: Option<Vec<u8>>) -> Result<()> {
        let read = self.read_large(target.name)?;
        let path = if after.is_some() {
            self.resolve(target.name)
        } else {
            self.follow_links(target.name)
        };

        // A second change to a file takes the place of the first, and starts from the same content.
        let (before, stage, care) = match self.change_at(&path) {
            Some(Change { action: Action::File { after: planned, .. }, .. })
                if *planned == after =>
            {
                return Ok(());
            }
            Some(Change { action: Action::File { before, care, .. }, stage, .. }) => {
                (before.clone(), target.stage.max(*stage), *care)
            }
            _ => (read, target.stage, target.care),
        };
        self.changes.retain(|change| change.path != path);
        if before == after {
            return Ok(());
        }

        require_writable(&path)?;
        self.add(Change {
            name: target.name.to_owned(),
            path,
            purpose: target.purpose.to_owned(),
            stage,
            action: Action::File { before, after, care },
        });
        Ok(())
    }

    /// Shows a planned change under another name.
    pub fn rename(&mut self, name: &str, shown: String) {
        if let Some(change) = self.changes.iter_mut().find(|change| change.name == name) {
            change.name = shown;
        }
    }

    pub fn forgo_backups(&mut self) {
        for change in &mut self.changes {
            if let Action::File { care: care @ Care::BackUp, .. } = &mut change.action {
                *care = Care::NoBackup;
            }
        }
    }

    /// `own_files` lie below `folder`, and the caller has proved each of them to be ours. Those that are
    /// also in `kept_in_home` move to the home's backups.
    pub fn remove_files(
        &mut self,
        folder: &str,
        purpose: &str,
        own_files: Vec<PathBuf>,
        kept_in_home: Vec<PathBuf>,
    ) {
        if own_files.is_empty() {
            return;
        }
        let stamped = own_files.into_iter().map(StampedFile::new).collect();
        self.add(Change {
            name: format!("{folder}/"),
            path: self.project.path(folder),
            purpose: purpose.to_owned(),
            stage: Stage::Cleanup,
            action: Action::RemoveFiles { stamped, kept_in_home },
        });
    }

    /// Fails if a file that the plan read, and does not change itself, holds something else by now.
    fn require_unchanged_inputs(&self) -> Result<()> {
        for (path, read) in self.inputs.borrow().iter() {
            let is_changed_by_us = self.change_at(path).is_some();
            if !is_changed_by_us && files::read_bytes(path, limits::BINARY_BYTES)? != *read {
                return Err(files::changed_meanwhile(path));
            }
        }
        Ok(())
    }
}

/// Where `path` leads if a part of it is a link to something that does not exist.
fn through_dangling_link(path: &Path) -> Option<PathBuf> {
    for part in path.ancestors().take_while(|part| !part.exists()) {
        if let Ok(target) = fs::read_link(part)
            && let Some(folder) = part.parent()
            && let Ok(rest) = path.strip_prefix(part)
        {
            return Some(folder.join(target).join(rest).components().collect());
        }
    }
    None
}

/// Looks at the file or, if that is yet to be created, at the nearest folder above it.
fn require_writable(path: &Path) -> Result<()> {
    for part in path.ancestors() {
        let Ok(metadata) = fs::metadata(part) else { continue };
        // Windows sets the attribute on folders for another purpose.
        if metadata.permissions().readonly() && (metadata.is_file() || cfg!(unix)) {
            let next_step = "Make it writable, then run this again.";
            return Err(Problem::in_file(part, "this is read-only", next_step));
        }
        break;
    }
    Ok(())
}
