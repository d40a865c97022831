//! Copies of the files that a run changes, in a folder for each run.

use std::fs;
use std::path::{Component, Path, PathBuf};

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::{clock, files, limits};
use ghost_runtime::project::{IGNORE_EVERYTHING, Project};

use super::disk::Disk;
use super::{Action, Care, Plan};

pub const BACKUPS: &str = ".agent/backups";
const IGNORE_FILE: &str = ".gitignore";

/// Returns the run's folder, if anything needed a backup.
pub(super) fn write(
    plan: &Plan,
    disk: &mut Disk,
    before_write: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let mut folder = None;
    for change in &plan.changes {
        let content = match &change.action {
            Action::File { before, care: Care::BackUp, .. } => before.clone(),
            Action::InstallRuntime { needs_backup: true, .. } => {
                files::read_bytes(&change.path, limits::BINARY_BYTES)?
            }
            _ => None,
        };
        let Some(content) = content else { continue };
        before_write(BACKUPS)?;
        let folder = match &folder {
            Some(folder) => folder,
            None => folder.insert(start_run(&plan.project, disk)?),
        };
        disk.swap(&folder.join(place_of(&change.name)), None, Some(&content), true)?;
    }
    Ok(folder)
}

/// Where the copy of the file with this name lies in a run's folder.
fn place_of(name: &str) -> PathBuf {
    let parts = Path::new(name).components().filter_map(|part| match part {
        // Nobody should have to remove a folder named `~` from a shell.
        Component::Normal(name) if name == "~" => Some("home".as_ref()),
        Component::Normal(name) => Some(name),
        _ => None,
    });
    parts.collect()
}

fn start_run(project: &Project, disk: &mut Disk) -> Result<PathBuf> {
    let all = project.path(BACKUPS);
    disk.create_folders(all.parent().unwrap_or(&all), false)?;
    let stamp = clock::utc_now().replace(':', "");
    let mut names =
        (1..).map(|count| if count == 1 { stamp.clone() } else { format!("{stamp}-{count}") });
    let folder = all.join(names.find(|name| !all.join(name).exists()).unwrap_or_default());
    // A folder with other people's files is not ours to hide; then this run's folder hides itself.
    let hidden = if all.exists() && !all.join(IGNORE_FILE).exists() { &folder } else { &all };
    if !hidden.join(IGNORE_FILE).exists() {
        disk.swap(&hidden.join(IGNORE_FILE), None, Some(IGNORE_EVERYTHING.as_bytes()), true)?;
    }
    Ok(folder)
}

/// The backups that nobody needs once the install is purged: the runs that copied nothing but
/// `managed` files, which the purge removes or restores. Any other run, such as the one that retired
/// the Python harness's scripts, holds the last copy of something that was there before us.
pub fn disposable_backups(project: &Project, managed: &[&str]) -> Vec<PathBuf> {
    let all = project.path(BACKUPS);
    let mut found = Vec::new();
    for run in backup_runs(project) {
        let copies = files::all_below(&run);
        let is_managed = |copy: &PathBuf| {
            !copy.is_symlink()
                && managed
                    .iter()
                    .chain(&[IGNORE_FILE])
                    .any(|name| *copy == run.join(place_of(name)))
        };
        if copies.iter().all(is_managed) {
            found.extend(copies);
        }
    }
    let ignore_file = all.join(IGNORE_FILE);
    let text = files::read_text(&ignore_file).ok().flatten();
    found.extend((text.as_deref() == Some(IGNORE_EVERYTHING)).then_some(ignore_file));
    found
}

/// The folders that earlier runs left, oldest first.
pub fn backup_runs(project: &Project) -> Vec<PathBuf> {
    let entries = fs::read_dir(project.path(BACKUPS)).into_iter().flatten().flatten();
    let mut runs: Vec<_> = entries.map(|entry| entry.path()).filter(|it| is_run(it)).collect();
    runs.sort();
    runs
}

/// A run's folder is named after its time, as in `2026-01-31T090000Z`.
fn is_run(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let shape = name.replace(|character: char| character.is_ascii_digit(), "0");
    shape.starts_with("0000-00-00T000000Z") && folder.is_dir() && !folder.is_symlink()
}
