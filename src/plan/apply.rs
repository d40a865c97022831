//! Carries out a plan: all of it, or none.

use std::fs::File;
use std::path::{Path, PathBuf};

use ghost_runtime::base::clock;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::IGNORE_EVERYTHING;

use super::disk::Disk;
use super::{Action, Care, Plan};

pub const BACKUPS: &str = ".agent/backups";

impl Plan {
    /// Returns the folder of backups, if any were made. `before_write` hears of each write ahead
    /// of it, and can stop the run with an error, which undoes the earlier ones.
    pub fn apply(
        &self,
        environment: &Environment,
        before_write: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        // Where a folder can be locked, runs in one project take turns. Anywhere, a file that
        // changed since it was read stops the run.
        let folder = File::open(&self.project.root);
        let _ = folder.as_ref().map(File::lock);
        let mut disk = Disk::new(&self.project.root);
        match self.write_all(&mut disk, environment, before_write) {
            Ok(backups) => {
                disk.commit();
                Ok(backups)
            }
            Err(problem) => Err(match disk.roll_back() {
                Ok(()) => Problem {
                    next_step: format!("Nothing was changed. {}", problem.next_step),
                    ..problem
                },
                Err(second) => {
                    let next_step =
                        format!("Undoing the earlier changes failed too; see {BACKUPS}. {second}");
                    Problem { next_step, ..problem }
                }
            }),
        }
    }

    fn write_all(
        &self,
        disk: &mut Disk,
        environment: &Environment,
        before_write: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let backups = self.back_up(disk, before_write)?;
        for change in self.changes() {
            before_write(&change.name)?;
            match &change.action {
                Action::File { before, after, care } => {
                    disk.swap(
                        &change.path,
                        before.as_deref(),
                        after.as_deref(),
                        *care == Care::Private,
                    )?;
                }
                Action::RemoveFolder => disk.remove_folder(&change.path)?,
                Action::InstallRuntime { source, .. } => {
                    disk.install_runtime(source, &change.path, environment)?
                }
            }
        }
        Ok(backups)
    }

    fn back_up(
        &self,
        disk: &mut Disk,
        before_write: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let mut folder = None;
        for change in &self.changes {
            let Action::File { before: Some(content), care: Care::BackUp, .. } = &change.action
            else {
                continue;
            };
            before_write(BACKUPS)?;
            let folder = match &folder {
                Some(folder) => folder,
                None => folder.insert(self.start_backups(disk)?),
            };
            let parts = Path::new(&change.name).components().filter_map(|part| match part {
                std::path::Component::Normal(name) => Some(name),
                _ => None,
            });
            disk.swap(&folder.join(parts.collect::<PathBuf>()), None, Some(content), true)?;
        }
        Ok(folder)
    }

    fn start_backups(&self, disk: &mut Disk) -> Result<PathBuf> {
        let all = self.project.path(BACKUPS);
        disk.create_folders(all.parent().unwrap_or(&all), false)?;
        let stamp = clock::utc_now().replace(':', "");
        let mut names =
            (1..).map(|count| if count == 1 { stamp.clone() } else { format!("{stamp}-{count}") });
        let folder = all.join(names.find(|name| !all.join(name).exists()).unwrap_or_default());
        // A folder with other people's files is not ours to hide; then this run's folder hides itself.
        let hidden = if all.exists() && !all.join(".gitignore").exists() { &folder } else { &all };
        if !hidden.join(".gitignore").exists() {
            disk.swap(&hidden.join(".gitignore"), None, Some(IGNORE_EVERYTHING.as_bytes()), true)?;
        }
        Ok(folder)
    }
}
