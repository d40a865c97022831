//! Goes from a call's targets to the files that would be lost with them.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::output::Output;
use super::paths::{Territory, is_born_since, is_in_git_folder};
use super::store::home_of_stores;
use super::targets::Target;
use super::wording::shown;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::is_among;
use crate::project::Project;

const WALK_TIME: Duration = Duration::from_secs(5);
const MOST_FILES: usize = 1_000_000;
/// Git writes these anew all the time, so their age says nothing.
const GITS_OWN: &str = "HEAD index config packed-refs objects refs reftable logs modules worktrees lfs rebase-merge \
    rebase-apply MERGE_HEAD";

pub struct Threats<'a> {
    environment: &'a Environment,
    project: &'a Project,
    pub territory: Territory,
    began_at: i64,
    /// Most edits are settled without it.
    output: OnceCell<Output<'a>>,
    deadline: Instant,
    /// As in [`super::Targets`].
    pub beyond_copies: Vec<String>,
}

impl<'a> Threats<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project, began_at: i64) -> Self {
        Self {
            environment,
            project,
            territory: Territory::of(environment, project),
            began_at,
            output: OnceCell::new(),
            deadline: Instant::now() + WALK_TIME,
            beyond_copies: Vec::new(),
        }
    }

    pub fn output(&self) -> &Output<'a> {
        self.output.get_or_init(|| Output::around(self.environment, &self.territory))
    }

    /// The files, links and empty folders, each once. A folder of output is not looked into.
    pub fn files_in(&mut self, targets: Vec<Target>) -> Vec<Target> {
        let mut files = Vec::new();
        for target in targets {
            if target.metadata.is_dir() {
                self.add_folder(target, &mut files);
            } else if is_in_git_folder(&target.path) {
                self.note_part_of_git(&target);
            } else {
                files.push(target);
            }
        }
        let mut seen = HashSet::new();
        files.retain(|file| file.is_altered() || seen.insert(file.path.clone()));
        files
    }

    fn add_folder(&mut self, top: Target, files: &mut Vec<Target>) {
        if let Some(vital) = self.vital_in(&top.path) {
            return self.beyond_copies.push(vital.to_owned());
        }

        let mut folders = vec![(top.path.clone(), top.metadata.clone())];
        while let Some((folder, metadata)) = folders.pop() {
            if self.output().includes_folder(&folder) {
                continue;
            }
            if is_in_git_folder(&folder) {
                self.note_part_of_git(&top.part(folder, metadata));
                continue;
            }
            if Instant::now() > self.deadline || files.len() > MOST_FILES {
                if !self.is_new(&top.metadata) && !top.is_altered() {
                    self.beyond_copies.push(format!(
                        "{}, which has too many files to look at",
                        self.shown(&top.path)
                    ));
                }
                return;
            }

            let entries = entries_of(&folder);
            if entries.is_empty() {
                files.push(top.part(folder, metadata));
            }
            for (path, metadata) in entries {
                if metadata.is_dir() {
                    folders.push((path, metadata));
                } else if !path.ends_with(".git") {
                    files.push(top.part(path, metadata));
                }
            }
        }
    }

    fn vital_in(&self, folder: &Path) -> Option<&'static str> {
        let home = self.environment.home().map(|home| files::canonical(&home));
        let stores = home_of_stores(self.environment).map(|stores| files::canonical(&stores));
        if folder.parent().is_none() {
            Some("all in `/`")
        } else if home.is_some_and(|home| home.starts_with(folder)) {
            Some("the home folder")
        } else if stores
            .is_some_and(|stores| stores.starts_with(folder) || folder.starts_with(stores))
        {
            Some("the copies that undo keeps")
        } else {
            None
        }
    }

    /// Git's lock files, and a repository or another file in one that this turn has made, are the agent's to remove.
    fn note_part_of_git(&mut self, target: &Target) {
        let path = &target.path;
        let git_folder =
            path.ancestors().filter(|folder| folder.ends_with(".git")).last().unwrap_or(path);
        let name = path.file_name().map(|name| name.to_string_lossy());
        let is_passing = name.is_some_and(|name| {
            name.ends_with(".lock") || name.ends_with("MSG") || name.ends_with(".swp")
        });
        let top = path.strip_prefix(git_folder).ok().and_then(|inside| inside.iter().next());
        let is_gits_own = top.is_none_or(|top| is_among(&top.to_string_lossy(), GITS_OWN));
        let is_own = git_folder.symlink_metadata().is_ok_and(|metadata| self.is_new(&metadata))
            || (!is_gits_own && self.is_new(&target.metadata));

        if !(target.is_altered() || is_passing || is_own || self.output().includes_file(path)) {
            let part =
                if path == git_folder { "the repository" } else { "a part of the repository," };
            self.beyond_copies.push(format!("{part} {}", self.shown(path)));
        }
    }

    fn is_new(&self, metadata: &Metadata) -> bool {
        is_born_since(metadata, self.began_at) == Some(true)
    }

    fn shown(&self, path: &Path) -> String {
        match self.project.display(path) {
            name if name.is_empty() => "the project's folder".to_owned(),
            name => shown(self.environment, &name),
        }
    }
}

/// What we may not list, the command may not remove.
fn entries_of(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    entries.flatten().filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect()
}
