//! A plan of changes. Building one reads and validates, and only `apply` writes.

mod apply;
mod diff;
mod disk;
mod runtime_copy;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use apply::BACKUPS;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits};
use ghost_runtime::checks::commands::ProjectCommand;
use ghost_runtime::project::Project;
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
}

/// What becomes of the content that a change replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Care {
    BackUp,
    /// It is ours alone, or must not be copied anywhere.
    NoBackup,
    /// As `NoBackup`, and the new content is for its owner's eyes only.
    Private,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// `None` stands for an absent file.
    File {
        before: Option<Vec<u8>>,
        after: Option<Vec<u8>>,
        care: Care,
    },
    RemoveFolder,
    InstallRuntime {
        source: PathBuf,
        replaces: bool,
    },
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
    /// What the plan leaves alone, where one might expect otherwise.
    pub kept: Vec<Kept>,
    pub warnings: Vec<String>,
    /// Project commands that applying the plan approves.
    pub approves: Vec<ProjectCommand>,
}

impl<'a> Target<'a> {
    pub fn new(name: &'a str, purpose: &'a str, stage: Stage) -> Self {
        Self { name, purpose, stage, care: Care::BackUp }
    }

    pub fn with(self, care: Care) -> Self {
        Self { care, ..self }
    }
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match &self.action {
            Action::File { after: None, .. } | Action::RemoveFolder => "remove",
            Action::File { before: None, .. } | Action::InstallRuntime { replaces: false, .. } => {
                "create"
            }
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
            kept: Vec::new(),
            warnings: Vec::new(),
            approves: Vec::new(),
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

    /// Follows links, also to something that is yet to be created.
    pub fn resolve(&self, name: &str) -> PathBuf {
        let mut path = files::canonical(&self.project.path(name));
        for _ in 0..MOST_LINKS {
            let mut missing = path.ancestors().take_while(|part| !part.exists());
            let Some(followed) = missing.find_map(|link| {
                let target = link.parent()?.join(fs::read_link(link).ok()?);
                Some(target.join(path.strip_prefix(link).ok()?).components().collect::<PathBuf>())
            }) else {
                break;
            };
            path = files::canonical(&followed);
        }
        path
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
        match self.changes.iter().find(|change| change.path == path).map(|change| &change.action) {
            Some(Action::File { after, .. }) => Ok(after.clone()),
            _ => files::read_bytes(&self.project.path(name), limit),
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
        let before = self.read(target.name)?;
        let mut document = Document::new(&self.project.path(target.name), before.as_deref())?;
        edit(&mut document)?;
        self.put_over(target, before, document.into_bytes())
    }

    /// Plans the file's new content, or with `None` its removal.
    pub fn put(&mut self, target: Target, after: Option<Vec<u8>>) -> Result<()> {
        self.put_over(target, self.read_large(target.name)?, after)
    }

    /// As `put`, for content that was derived from `read`. If the file holds anything else when the
    /// plan is applied, the run stops.
    pub fn put_over(
        &mut self,
        target: Target,
        read: Option<Vec<u8>>,
        after: Option<Vec<u8>>,
    ) -> Result<()> {
        let path = self.resolve(target.name);
        let position = self.changes.iter().position(|change| change.path == path);
        let (before, stage, care) = match position.map(|position| &self.changes[position]) {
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
        let (name, purpose) = (target.name.to_owned(), target.purpose.to_owned());
        self.add(Change {
            name,
            path,
            purpose,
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

    /// Of a link to a folder, only the link goes.
    pub fn remove_folder(&mut self, name: &str, purpose: &str) {
        let path = self.project.path(name);
        if path.is_dir() || disk::set_aside_path(&path).exists() {
            let (name, purpose) = (format!("{name}/"), purpose.to_owned());
            self.add(Change {
                name,
                path,
                purpose,
                stage: Stage::Cleanup,
                action: Action::RemoveFolder,
            });
        }
    }
}

fn require_writable(path: &Path) -> Result<()> {
    let nearest = path.ancestors().find_map(|part| Some((part, fs::metadata(part).ok()?)));
    match nearest {
        // Windows sets the attribute on folders for another purpose.
        Some((part, metadata))
            if metadata.permissions().readonly() && (metadata.is_file() || cfg!(unix)) =>
        {
            Err(Problem::in_file(
                part,
                "this is read-only",
                "Make it writable, then run this again.",
            ))
        }
        _ => Ok(()),
    }
}
