//! Carries a plan out. All that is there now is copied first, and each file is then replaced in one step. So after a
//! kill or a failure every file is whole, and the same undo finishes the work.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use super::plan::{Goal, Plan, Skipped, Step, without_copy};
use super::{Restorer, disk};
use crate::base::problem::{Problem, Result};
use crate::base::{files, names};
use crate::undo::paths::{link_above, look_at};
use crate::undo::store::point::{
    ABSENT, Age, Cause, Content, End, Entry, FOLDER, NoCopyReason, Point,
};
use crate::undo::store::{Copier, Pace, SavedPoint, fingerprint_of, writes};

#[derive(Default)]
pub struct Applied {
    /// The point that holds what this undo has replaced.
    pub point: Option<String>,
    pub problems: Vec<Problem>,
}

impl Restorer<'_> {
    /// Afterwards the plan's steps are those that were carried out, and the others are among its skipped files.
    pub fn apply(&self, plan: &mut Plan) -> Applied {
        let mut applied = Applied::default();
        // It holds the lock to the end, so that no copy is cleared away meanwhile.
        let mut copier = Copier::new(self.store, self.is_guarded, Pace::Thorough);
        let copied = match &mut copier {
            Ok(copier) => self.copy_present(copier, plan),
            Err(problem) => Err(problem.clone()),
        };
        let replaced = copied.unwrap_or_else(|problem| {
            plan.skip_steps_that_replace(&NoCopyReason::failed(&problem));
            applied.problems.push(problem);
            None
        });

        self.carry_out_all(plan);
        self.remove_emptied_folders(plan);

        if let Some(SavedPoint { id, point }) = replaced {
            if let Err(problem) = self.save_end(&id, point.files, plan) {
                applied.problems.push(problem);
            }
            applied.point = Some(id);
        }
        applied
    }

    /// What stands in a file's way goes first, and a folder only after what it holds.
    fn carry_out_all(&self, plan: &mut Plan) {
        plan.steps.reverse();
        plan.keep_steps(|step| if step.deletes() { self.carry_out(step) } else { Ok(()) });
        plan.steps.reverse();
        plan.keep_steps(|step| if step.deletes() { Ok(()) } else { self.carry_out(step) });
    }

    /// Saves what this undo has changed, so that it can be taken back in turn.
    fn save_end(&self, id: &str, replaced: Vec<Entry>, plan: &Plan) -> Result<()> {
        let mut end = End { changes: replaced, ..End::default() };
        for step in &plan.steps {
            end.left.insert(step.name.clone(), fingerprint_of(&step.path, self.is_guarded));
        }
        end.changes.retain(|entry| end.left.contains_key(&entry.name));
        self.store.save_end(id, &end)
    }

    /// Makes a point of what the steps will replace. It is `None` if no step is left.
    fn copy_present(&self, copier: &mut Copier<'_>, plan: &mut Plan) -> Result<Option<SavedPoint>> {
        let mut files = Vec::new();
        plan.keep_steps(|step| {
            let entry = match look_at(&step.path) {
                Ok(Some(metadata)) => {
                    copier.copy(step.name.clone(), &step.path, &metadata, Age::Older)
                }
                Ok(None) => Some(Entry::older(step.name.clone(), Content::Absent)),
                Err(_) => None,
            };
            match entry {
                Some(Entry { content: Content::NotCopied(why), .. }) => {
                    Err(without_copy(&step.name, &why))
                }
                Some(entry) if entry.content.fingerprint().as_ref() == Some(&step.fingerprint) => {
                    files.push(entry);
                    Ok(())
                }
                _ => Err(changed_meanwhile(step)),
            }
        });
        if files.is_empty() {
            return Ok(None);
        }
        let point = Point::new(Cause::Undo, None, files);
        Ok(Some(SavedPoint { id: copier.save(None, &point)?, point }))
    }

    fn carry_out(&self, step: &Step) -> Result<(), Skipped> {
        let path = &step.path;
        if let Some(link) = link_above(path) {
            let link = self.worktree.project.display(link);
            return Err(Skipped::failure(
                &step.name,
                format!("{link} is now a link, and undo never writes through a link"),
            ));
        }
        let result = match &step.goal {
            Goal::Nothing => {
                self.require_unchanged(step)?;
                disk::remove(path)
            }
            Goal::Folder => {
                self.require_unchanged(step)?;
                disk::make_folder(path)
            }
            Goal::Link(_) | Goal::Copy { .. } | Goal::FromGit { .. } => {
                let temporary = disk::temporary_for(path);
                let replaced = self.replace(step, &temporary);
                // It is still there only if the step has failed, and then the next undo removes it.
                let _ = fs::remove_file(&temporary);
                return replaced;
            }
        };
        result.map_err(|error| cannot_change(step, &error))
    }

    fn replace(&self, step: &Step, temporary: &Path) -> Result<(), Skipped> {
        self.prepare(step, temporary).map_err(|problem| Skipped::failure(&step.name, problem))?;
        self.require_unchanged(step)?;
        disk::put_in_place(temporary, &step.path).map_err(|error| cannot_change(step, &error))
    }

    /// Only what has just been copied may go.
    fn require_unchanged(&self, step: &Step) -> Result<(), Skipped> {
        let now = fingerprint_of(&step.path, self.is_guarded);
        // Earlier steps make and remove folders, which hold nothing of their own.
        let is_unchanged = now == step.fingerprint || now == ABSENT || now == FOLDER;
        if is_unchanged { Ok(()) } else { Err(changed_meanwhile(step)) }
    }

    /// Writes the file or the link beside its place. It does not wait for the disk, since the store or git keeps the bytes.
    fn prepare(&self, step: &Step, temporary: &Path) -> Result<()> {
        let cannot_write = |error| Problem::io(&step.path, "write it", &error);
        disk::make_folders(step.path.parent().unwrap_or(&step.path)).map_err(cannot_write)?;
        writes::permit().map_err(cannot_write)?;
        // A killed undo may have left one. If that stays, creating the new one fails.
        let _ = fs::remove_file(temporary);

        match &step.goal {
            Goal::Link(target) => {
                disk::make_link(&names::to_path(target), temporary).map_err(cannot_write)?
            }
            Goal::Copy { sha256, mode } => {
                let mut file = disk::create(temporary, 0o600).map_err(cannot_write)?;
                self.store.read_copy(sha256, &mut file)?;
                disk::set_mode(&file, *mode).map_err(cannot_write)?;
            }
            Goal::FromGit { source, is_executable } => {
                let present = look_at(&step.path).map_err(cannot_write)?.filter(Metadata::is_file);
                disk::write_from_git(source, temporary, *is_executable, present.as_ref())
                    .map_err(cannot_write)?;
            }
            Goal::Nothing | Goal::Folder => {}
        }
        files::give_to_folders_owner(temporary);
        Ok(())
    }

    /// Removing a folder fails while it holds anything, and that ends the way up.
    fn remove_emptied_folders(&self, plan: &Plan) {
        let root = &self.worktree.project.root;
        for step in plan.steps.iter().filter(|step| step.deletes()) {
            for folder in step.path.ancestors().skip(1) {
                let is_wanted = plan.kept_folders.contains(folder)
                    || root.starts_with(folder)
                    || !folder.starts_with(root);
                if is_wanted || writes::permit().and_then(|()| fs::remove_dir(folder)).is_err() {
                    break;
                }
            }
        }
    }
}

impl Plan {
    /// A step for which `attempt` fails moves to the skipped files.
    fn keep_steps(&mut self, mut attempt: impl FnMut(&Step) -> Result<(), Skipped>) {
        self.steps.retain(|step| match attempt(step) {
            Ok(()) => true,
            Err(skipped) => {
                self.skipped.push(skipped);
                false
            }
        });
    }

    /// When nothing could be copied, only the files that are absent now can come back.
    fn skip_steps_that_replace(&mut self, why: &NoCopyReason) {
        self.keep_steps(|step| {
            if step.fingerprint == ABSENT { Ok(()) } else { Err(without_copy(&step.name, why)) }
        });
    }
}

impl Step {
    fn deletes(&self) -> bool {
        matches!(self.goal, Goal::Nothing)
    }
}

fn cannot_change(step: &Step, error: &io::Error) -> Skipped {
    Skipped::failure(&step.name, Problem::io(&step.path, "change it", error))
}

fn changed_meanwhile(step: &Step) -> Skipped {
    Skipped::failure(&step.name, "it has changed while the undo was waiting. Run it again")
}
