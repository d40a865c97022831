//! Carries out a plan: all of it, or none.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::Lock;
use ghost_runtime::base::problem::{Problem, Result};

use super::backups::{self, BACKUPS, Backups};
use super::disk::{Access, Disk};
use super::{Action, Care, Plan};

impl Plan {
    /// Returns where the backups went. `before_write` hears of each write ahead
    /// of it, and can stop the run with an error, which undoes the earlier ones.
    pub fn apply(
        &self,
        environment: &Environment,
        before_write: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Backups> {
        // Runs in one project take turns, also with commands that change its backlog file. Other
        // programs take no such lock, so a file that changed since it was read stops the run.
        let _lock = Lock::on_folder(&self.project.root)?;
        let mut disk = Disk::new(&self.project.root);
        match self.write_all(&mut disk, environment, before_write) {
            Ok(backups) => {
                disk.commit()?;
                self.remove_copies()?;
                Ok(backups)
            }
            Err(problem) => {
                let next_step = match disk.roll_back() {
                    Ok(()) => format!("Nothing was changed. {}", problem.next_step),
                    Err(second) => {
                        format!("Undoing the earlier changes failed too; see {BACKUPS}. {second}")
                    }
                };
                Err(Problem { next_step, ..problem })
            }
        }
    }

    fn write_all(
        &self,
        disk: &mut Disk,
        environment: &Environment,
        before_write: &mut dyn FnMut(&str) -> Result<()>,
    ) -> Result<Backups> {
        self.require_unchanged_inputs()?;
        let backups = backups::write(self, disk, environment, before_write)?;

        for change in self.changes() {
            before_write(&change.name)?;
            match &change.action {
                Action::File { before, after, care } => {
                    let access =
                        if *care == Care::Private { Access::OwnerOnly } else { Access::Usual };
                    disk.swap(&change.path, before.as_deref(), after.as_deref(), access)?;
                }
                Action::RemoveFiles { stamped, .. } => disk.remove_at_commit(stamped)?,
                // This waits for the commit.
                Action::RemoveCopies { .. } | Action::RemoveScratchCopy { .. } => {}
                Action::InstallRuntime { source, replaced, .. } => {
                    disk.install_runtime(source, &change.path, *replaced, environment)?
                }
            }
        }

        // Another program may have written to one of them while the changes were made.
        self.require_unchanged_inputs()?;
        Ok(backups)
    }

    /// One checkout's copies that cannot be removed do not keep those of the others.
    fn remove_copies(&self) -> Result<()> {
        let mut remaining = Vec::new();
        let mut first_problem = None;
        for change in &self.changes {
            let removed = match &change.action {
                Action::RemoveCopies { store, .. } => store.remove(),
                Action::RemoveScratchCopy { copy, .. } => copy.remove(),
                _ => continue,
            };
            if let Err(problem) = removed {
                remaining.push(change.name.as_str());
                first_problem.get_or_insert(problem);
            }
        }

        let Some(problem) = first_problem else { return Ok(()) };
        let next_step = format!(
            "All else is done, but copies of your files remain. Delete {} yourself.",
            remaining.join(" and ")
        );
        Err(Problem { next_step, ..problem })
    }
}
