//! What an undo would do to each file. Making the plan changes nothing.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::Restorer;
use super::choice::Choice;
use super::from_git::FromGit;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::undo::paths::{is_in_git_folder, look_at, path_of};
use crate::undo::repository::Repository;
use crate::undo::store::point::{Content, Entry, NoCopyReason, Point};
use crate::undo::store::{fingerprint_of, usual_mode};
use crate::worktree::stored::Wanted;

pub struct Plan {
    /// In the order of their names.
    pub steps: Vec<Step>,
    pub skipped: Vec<Skipped>,
    /// `HEAD` has moved since the point, and will not be moved back.
    pub has_later_commits: bool,
    /// The empty folders of that time, which stay when their files go.
    pub(super) kept_folders: HashSet<PathBuf>,
    /// It holds the files that some steps name.
    _from_git: Option<FromGit>,
}

pub struct Step {
    pub name: String,
    pub action: Action,
    pub(super) path: PathBuf,
    pub(super) goal: Goal,
    /// What was there when the plan was made.
    pub(super) fingerprint: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// Nothing is there now.
    BringBack,
    Replace,
    Delete,
}

/// What a step leaves at its path.
pub(super) enum Goal {
    Nothing,
    Folder,
    Link(String),
    Copy {
        sha256: String,
        mode: u32,
    },
    /// The file at `source` holds the bytes. Git knows no more of a mode than the run bit.
    FromGit {
        source: PathBuf,
        is_executable: bool,
    },
}

pub struct Skipped {
    pub name: String,
    pub reason: String,
    /// It should have come back, and cannot.
    pub is_failure: bool,
}

impl Skipped {
    pub(super) fn failure(name: &str, reason: impl ToString) -> Self {
        Self { name: name.to_owned(), reason: reason.to_string(), is_failure: true }
    }

    fn on_purpose(name: &str, reason: impl ToString) -> Self {
        Self { name: name.to_owned(), reason: reason.to_string(), is_failure: false }
    }
}

impl Restorer<'_> {
    pub fn plan(&self, choice: &Choice) -> Result<Plan> {
        let project = self.worktree.project;
        let from_git = self.fetch(&choice.files)?;
        let mut steps = Vec::new();
        let mut skipped = Vec::new();
        for entry in &choice.files {
            match self.step_for(entry, choice, from_git.as_ref()) {
                Ok(step) => steps.extend(step),
                Err(skip) => skipped.push(skip),
            }
        }
        keep_moved_files(choice, &mut steps, &mut skipped);
        steps.sort_by(|one, other| one.name.cmp(&other.name));

        let has_later_commits = self.has_commits_since(&choice.point)?;
        let folders = choice.point.files.iter().filter(|entry| entry.content == Content::Folder);
        let kept_folders = folders.map(|entry| path_of(project, &entry.name)).collect();
        Ok(Plan { steps, skipped, has_later_commits, kept_folders, _from_git: from_git })
    }

    fn has_commits_since(&self, point: &Point) -> Result<bool> {
        let Some(then) = &point.head else { return Ok(false) };
        let Some(repository) = Repository::of(self.worktree) else { return Ok(false) };
        Ok(repository.commit_named("HEAD")?.is_some_and(|now| now != *then))
    }

    fn fetch(&self, files: &[Entry]) -> Result<Option<FromGit>> {
        let mut wanted = Vec::new();
        for entry in files {
            if let Content::InGit { blob, size, .. } = &entry.content {
                wanted.push(Wanted {
                    path: path_of(self.worktree.project, &entry.name),
                    blob,
                    size: Some(*size),
                });
            }
        }
        if wanted.is_empty() {
            Ok(None)
        } else {
            FromGit::fetch(self.worktree.environment, wanted).map(Some)
        }
    }

    /// `None` if the file already is as it was.
    fn step_for(
        &self,
        entry: &Entry,
        choice: &Choice,
        from_git: Option<&FromGit>,
    ) -> Result<Option<Step>, Skipped> {
        let name = &entry.name;
        let path = path_of(self.worktree.project, name);
        if is_in_git_folder(&path) {
            return Err(Skipped::failure(name, "an undo leaves `.git` alone"));
        }
        let fingerprint = fingerprint_of(&path, self.is_guarded);
        let (goal, content) = goal_of(entry, &path, from_git)?;
        if content.fingerprint().as_ref() == Some(&fingerprint) {
            return Ok(None);
        }

        let present = look_at(&path)
            .map_err(|error| Skipped::failure(name, format!("it cannot be read: {error}")))?;
        if let Some(present) = &present {
            if choice.left.get(name) != Some(&fingerprint) && !choice.named.contains(&path) {
                let reason = "it has changed again since. Name it after `--` to undo it anyway";
                return Err(Skipped::on_purpose(name, reason));
            }
            self.check_can_be_copied(&path, present).map_err(|why| without_copy(name, &why))?;
        }
        if let Goal::Copy { sha256, .. } = &goal {
            self.store
                .read_copy(sha256, &mut io::sink())
                .map_err(|problem| Skipped::failure(name, problem))?;
        }

        let action = match (&goal, present) {
            (Goal::Nothing, _) => Action::Delete,
            (_, Some(_)) => Action::Replace,
            (_, None) => Action::BringBack,
        };
        Ok(Some(Step { name: name.clone(), action, path, goal, fingerprint }))
    }

    /// An undo replaces nothing that it cannot copy first.
    fn check_can_be_copied(&self, path: &Path, present: &Metadata) -> Result<(), NoCopyReason> {
        if present.is_file() && (self.is_guarded)(path) {
            Err(NoCopyReason::Guarded)
        } else if present.is_file() && present.len() > COPIED_FILE_BYTES {
            Err(NoCopyReason::TooLarge)
        } else {
            Ok(())
        }
    }
}

/// A file that was moved stays under its new name unless it comes back under its old one.
fn keep_moved_files(choice: &Choice, steps: &mut Vec<Step>, skipped: &mut Vec<Skipped>) {
    let mut coming_back: HashSet<_> =
        choice.files.iter().map(|entry| entry.name.as_str()).collect();
    for skip in skipped.iter() {
        coming_back.remove(skip.name.as_str());
    }
    let mut absent_origins = HashMap::new();
    for entry in &choice.files {
        if let Some(origin) = entry.moved_from.as_deref()
            && !coming_back.contains(origin)
        {
            absent_origins.insert(entry.name.as_str(), origin);
        }
    }

    steps.retain(|step| {
        let Some(origin) = absent_origins.get(step.name.as_str()) else { return true };
        if choice.named.contains(&step.path) {
            return true;
        }
        let reason = format!("it was moved from {origin}, which this undo does not bring back");
        skipped.push(Skipped::on_purpose(&step.name, reason));
        false
    });
}

/// Also gives the content in a form that has a fingerprint.
fn goal_of(
    entry: &Entry,
    path: &Path,
    from_git: Option<&FromGit>,
) -> Result<(Goal, Content), Skipped> {
    let goal = match &entry.content {
        Content::Absent => Goal::Nothing,
        Content::Folder => Goal::Folder,
        Content::Link { target } => Goal::Link(target.clone()),
        Content::Copied { sha256, mode, .. } => Goal::Copy { sha256: sha256.clone(), mode: *mode },
        Content::NotCopied(why) => {
            return Err(Skipped::failure(&entry.name, format!("no copy is kept, because {why}")));
        }
        Content::InGit { size, is_executable, .. } => {
            let Some(fetched) = from_git.and_then(|from_git| from_git.files.get(path)) else {
                return Err(Skipped::failure(
                    &entry.name,
                    "it was in git, which can no longer restore it exactly",
                ));
            };
            let mode = usual_mode(*is_executable);
            let content = Content::Copied { sha256: fetched.sha256.clone(), size: *size, mode };
            let goal =
                Goal::FromGit { source: fetched.path.clone(), is_executable: *is_executable };
            return Ok((goal, content));
        }
    };
    Ok((goal, entry.content.clone()))
}

pub(super) fn without_copy(name: &str, why: &NoCopyReason) -> Skipped {
    let next_step = match why {
        NoCopyReason::Failed(_) => "An agent's sandbox can be the cause, so run this yourself",
        _ => "Move it away, then undo again",
    };
    Skipped::failure(name, format!("what is there now would be lost, because {why}. {next_step}"))
}
