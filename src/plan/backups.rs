//! Copies of the files that a run changes, in a folder for each run.
//!
//! A project's folder gets shared, packed and mounted into sandboxes. So the copy of a file from outside
//! it goes into the user's home, as does what a purge takes out of the project.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::text::{path_digest, safe_name};
use ghost_runtime::base::{clock, files, limits};
use ghost_runtime::project::{IGNORE_EVERYTHING, Project, USER_STATE, user_state};

use super::disk::{Access, Disk};
use super::{Action, Care, Change, Plan};

pub const BACKUPS: &str = ".agent/backups";
const IGNORE_FILE: &str = ".gitignore";

/// The folders into which one run has copied files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Backups {
    pub in_project: Option<PathBuf>,
    pub in_home: Option<PathBuf>,
}

impl Backups {
    /// The folders as people would write them, if there are any.
    pub fn places(&self, project: &Project, environment: &Environment) -> Option<String> {
        let mut places = Vec::new();
        if let Some(folder) = &self.in_project {
            places.push(project.display(folder) + "/");
        }
        if let Some(folder) = &self.in_home {
            places.push(environment.display(folder) + "/");
        }
        if places.is_empty() { None } else { Some(places.join(" and ")) }
    }
}

struct Writer<'a> {
    project: &'a Project,
    environment: &'a Environment,
    disk: &'a mut Disk,
    before_write: &'a mut dyn FnMut(&str) -> Result<()>,
    backups: Backups,
}

pub(super) fn write(
    plan: &Plan,
    disk: &mut Disk,
    environment: &Environment,
    before_write: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<Backups> {
    let project = &plan.project;
    let mut writer =
        Writer { project, environment, disk, before_write, backups: Backups::default() };
    for change in &plan.changes {
        writer.back_up(change)?;
    }
    Ok(writer.backups)
}

impl Writer<'_> {
    fn back_up(&mut self, change: &Change) -> Result<()> {
        let is_inside = change.path.starts_with(&self.project.root);
        match &change.action {
            Action::File { before: Some(content), care: Care::BackUp, .. } if is_inside => {
                self.copy_to_project(&change.name, content)?;
            }
            Action::File {
                before: Some(content), care: Care::BackUp | Care::KeepInHome, ..
            } => {
                // It may be the last copy, and the original's removal must not reach the disk first.
                let copy = self.copy_to_home(&change.name, content)?;
                let synced =
                    File::options().write(true).open(&copy).and_then(|file| file.sync_all());
                synced.map_err(|error| Problem::io(&copy, "write it", &error))?;
            }
            Action::RemoveFiles { kept_in_home, .. } => {
                for path in kept_in_home {
                    self.copy_file_to_home(&self.project.display(path), path)?;
                }
            }
            Action::InstallRuntime { needs_backup: true, .. } => {
                self.copy_file_to_home(&change.name, &change.path)?;
            }
            Action::File { .. }
            | Action::RemoveCopies { .. }
            | Action::RemoveScratchCopy { .. }
            | Action::InstallRuntime { .. } => {}
        }
        Ok(())
    }

    fn copy_to_project(&mut self, name: &str, content: &[u8]) -> Result<()> {
        (self.before_write)(BACKUPS)?;
        let folder = match self.backups.in_project.clone() {
            Some(folder) => folder,
            None => self.start_run_in_project()?,
        };
        self.disk.swap(&folder.join(place_of(name)), None, Some(content), Access::OwnerOnly)
    }

    fn start_run_in_project(&mut self) -> Result<PathBuf> {
        let all = self.project.path(BACKUPS);
        self.disk.create_folders(all.parent().unwrap_or(&all), Access::Usual)?;
        let folder = new_run_in(&all);

        // A folder with other people's files is not ours to hide; then this run's folder hides itself.
        let is_shared = all.exists() && !all.join(IGNORE_FILE).exists();
        let hidden = if is_shared { &folder } else { &all };
        let ignore_file = hidden.join(IGNORE_FILE);
        if !ignore_file.exists() {
            self.disk.swap(
                &ignore_file,
                None,
                Some(IGNORE_EVERYTHING.as_bytes()),
                Access::OwnerOnly,
            )?;
        }

        self.backups.in_project = Some(folder.clone());
        Ok(folder)
    }

    fn copy_file_to_home(&mut self, name: &str, path: &Path) -> Result<()> {
        if let Some(content) = files::read_bytes(path, limits::BINARY_BYTES)? {
            self.copy_to_home(name, &content)?;
        }
        Ok(())
    }

    /// Returns the copy's path.
    fn copy_to_home(&mut self, name: &str, content: &[u8]) -> Result<PathBuf> {
        (self.before_write)(USER_STATE)?;
        let Some(all) = folder_in_home(self.environment, self.project) else {
            let cause = format!("your home folder, where a copy of {name} goes, is not known");
            return Err(Problem::new(
                cause,
                "Set HOME (on Windows, USERPROFILE) to its full path.",
            ));
        };
        let folder = self.backups.in_home.get_or_insert_with(|| new_run_in(&all));
        let copy = folder.join(place_of(name));
        self.disk.swap(&copy, None, Some(content), Access::OwnerOnly)?;
        Ok(copy)
    }
}

/// The folder that holds a project's runs in the home. `None` without a home folder.
fn folder_in_home(environment: &Environment, project: &Project) -> Option<PathBuf> {
    let state = user_state(environment).filter(|state| state.is_absolute())?;
    let name = project.root.file_name().map_or("".into(), OsStr::to_string_lossy);
    let name = format!("{}-{}", safe_name(&name, "project"), path_digest(&project.root));
    Some(state.join("backups").join(name))
}

/// A name for this run's folder that no earlier run has taken.
fn new_run_in(all: &Path) -> PathBuf {
    let stamp = clock::utc_now().replace(':', "");
    let mut folder = all.join(&stamp);
    let mut count = 1;
    while folder.exists() {
        count += 1;
        folder = all.join(format!("{stamp}-{count}"));
    }
    folder
}

/// Where the copy of the file with this name lies in a run's folder.
fn place_of(name: &str) -> PathBuf {
    let mut place = PathBuf::new();
    for part in Path::new(name).components() {
        match part {
            // Nobody should have to remove a folder named `~` from a shell.
            Component::Normal(name) if name == "~" => place.push("home"),
            // Under its own name, the copy would act on the backups.
            Component::Normal(name) if name == IGNORE_FILE => place.push("gitignore"),
            Component::Normal(name) => place.push(name),
            _ => {}
        }
    }
    place
}

/// The copies in a run's folder, each with its name there.
pub fn copies_in(run: &Path) -> Vec<(String, PathBuf)> {
    let run_as_project = Project { root: run.to_owned() };
    let mut copies = Vec::new();
    for path in files::all_below(run) {
        let name = run_as_project.display(&path);
        if name != IGNORE_FILE && path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            copies.push((name, path));
        }
    }
    copies
}

/// The folders that earlier runs left in the project, oldest first. Those that cannot be listed are left alone.
pub fn backup_runs(project: &Project) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(project.path(BACKUPS)) else { return Vec::new() };
    let mut runs: Vec<_> =
        entries.flatten().map(|entry| entry.path()).filter(|path| is_run(path)).collect();
    runs.sort();
    runs
}

/// A run's folder is named after its time, as in `2026-01-31T090000Z`.
fn is_run(folder: &Path) -> bool {
    let Some(name) = folder.file_name() else { return false };
    let shape = name.to_string_lossy().replace(|character: char| character.is_ascii_digit(), "0");
    shape.starts_with("0000-00-00T000000Z") && folder.is_dir() && !folder.is_symlink()
}
