//! Carries a plan out. All that is there now is copied first, and each file is then replaced in one step. So after a
//! kill or a failure every file is whole, and the same undo finishes the work.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::Restorer;
use super::plan::{Goal, Plan, Skipped, Step, without_copy};
use crate::base::files::{self, Walk};
use crate::base::problem::{Problem, Result};
use crate::base::{names, text};
use crate::undo::paths::{link_above, look_at};
use crate::undo::store::point::{
    ABSENT, Age, Cause, Content, End, Entry, FOLDER, Hindrance, Point,
};
use crate::undo::store::{Copier, Pace, fingerprint_of, mode_of, writes};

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
        let copied = copier
            .as_mut()
            .map_err(|problem| problem.clone())
            .and_then(|copier| self.copy_present(copier, plan));
        let mut present = Vec::new();
        match copied {
            Ok((id, files)) => {
                applied.point = id;
                present = files;
            }
            Err(problem) => {
                let why = Hindrance::Failed(problem.to_string());
                plan.keep_steps(|step| {
                    if step.fingerprint == ABSENT {
                        Ok(())
                    } else {
                        Err(without_copy(&step.name, &why))
                    }
                });
                applied.problems.push(problem);
            }
        }

        // What stands in a file's way goes first, and a folder only after what it holds.
        plan.steps.reverse();
        plan.keep_steps(|step| {
            if matches!(step.goal, Goal::Nothing) { self.carry_out(step) } else { Ok(()) }
        });
        plan.steps.reverse();
        plan.keep_steps(|step| {
            if matches!(step.goal, Goal::Nothing) { Ok(()) } else { self.carry_out(step) }
        });
        self.remove_emptied_folders(plan);

        if let Some(id) = &applied.point {
            let left = plan
                .steps
                .iter()
                .map(|step| (step.name.clone(), fingerprint_of(&step.path, self.is_guarded)));
            let mut end = End { changes: present, left: left.collect(), ..End::default() };
            end.changes.retain(|entry| end.left.contains_key(&entry.name));
            applied.problems.extend(self.store.save_end(id, &end).err());
        }
        applied
    }

    /// Returns the point's id, unless no step is left, and its files.
    fn copy_present(
        &self,
        copier: &mut Copier<'_>,
        plan: &mut Plan,
    ) -> Result<(Option<String>, Vec<Entry>)> {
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
            return Ok((None, files));
        }
        let point = Point::new(Cause::Undo, None, files);
        Ok((Some(copier.save(None, &point)?), point.files))
    }

    fn carry_out(&self, step: &Step) -> Result<(), Skipped> {
        let path = &step.path;
        if let Some(link) = link_above(path) {
            let link = self.worktree.project.display(link);
            return Err(Skipped::failure(
                &step.name,
                format!("{link} is now a link, and nothing is written through one"),
            ));
        }
        let result = match &step.goal {
            Goal::Nothing => self.require_unchanged(step).map(|()| remove(path)),
            Goal::Folder => self.require_unchanged(step).map(|()| make_folder(path)),
            _ => {
                let temporary = temporary_for(path);
                let result = match self.prepare(step, &temporary) {
                    Ok(()) => self.require_unchanged(step).map(|()| put_in_place(&temporary, path)),
                    Err(problem) => Err(Skipped::failure(&step.name, problem)),
                };
                // It is still there only if the step has failed.
                let _ = fs::remove_file(&temporary);
                result
            }
        };
        result?
            .map_err(|error| Skipped::failure(&step.name, Problem::io(path, "change it", &error)))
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
        make_folders(step.path.parent().unwrap_or(&step.path)).map_err(cannot_write)?;
        writes::permit().map_err(cannot_write)?;
        // A killed undo may have left one.
        let _ = fs::remove_file(temporary);

        match &step.goal {
            Goal::Link(target) => {
                make_link(&names::to_path(target), temporary).map_err(cannot_write)?
            }
            Goal::Copy { sha256, mode } => {
                let mut file = create(temporary, 0o600).map_err(cannot_write)?;
                self.store.read_copy(sha256, &mut file)?;
                set_mode(&file, *mode).map_err(cannot_write)?;
            }
            Goal::FromGit { source, is_executable } => {
                let present = look_at(&step.path).map_err(cannot_write)?.filter(Metadata::is_file);
                write_from_git(source, temporary, *is_executable, present.as_ref())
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
        for step in plan.steps.iter().filter(|step| matches!(step.goal, Goal::Nothing)) {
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
        self.steps
            .retain(|step| attempt(step).map_err(|skipped| self.skipped.push(skipped)).is_ok());
    }
}

fn changed_meanwhile(step: &Step) -> Skipped {
    Skipped::failure(&step.name, "it has changed while the undo was waiting. Run it again")
}

/// The name is the same each time, so that the next undo clears what a kill has left.
fn temporary_for(path: &Path) -> PathBuf {
    path.with_file_name(format!(".ghost-undo-{}", text::path_digest(path)))
}

fn remove(path: &Path) -> io::Result<()> {
    writes::permit()?;
    match look_at(path)? {
        Some(metadata) if metadata.is_dir() => remove_empty_tree(path),
        // On Windows, a link to a folder is removed as a folder.
        Some(metadata) if cfg!(windows) && metadata.is_symlink() && path.is_dir() => {
            fs::remove_dir(path)
        }
        Some(_) => fs::remove_file(path),
        None => Ok(()),
    }
}

/// It fails at the first file, of which no copy has been made.
fn remove_empty_tree(top: &Path) -> io::Result<()> {
    let mut folders: Vec<_> = Walk::below(top).entries().map(|entry| entry.into_path()).collect();
    folders.reverse();
    if folders.iter().any(|folder| folder.is_symlink() || !folder.is_dir()) {
        return Err(io::Error::other("a folder with other files is in its place"));
    }
    folders.iter().try_for_each(fs::remove_dir)?;
    fs::remove_dir(top)
}

fn make_folder(path: &Path) -> io::Result<()> {
    if look_at(path)?.is_some_and(|metadata| !metadata.is_dir()) {
        remove(path)?;
    }
    make_folders(path)
}

fn make_folders(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        writes::permit()?;
        fs::create_dir(folder)?;
        files::give_to_folders_owner(folder);
    }
    Ok(())
}

/// A rename replaces a link, and never follows it.
fn put_in_place(temporary: &Path, path: &Path) -> io::Result<()> {
    if look_at(path)?.is_some_and(|metadata| metadata.is_dir()) {
        remove(path)?;
    }
    writes::permit()?;
    fs::rename(temporary, path)
}

/// It gets the mode of the file that it replaces, or else that of any new file, with the run bits as git has them.
fn write_from_git(
    source: &Path,
    target: &Path,
    is_executable: bool,
    replaced: Option<&Metadata>,
) -> io::Result<()> {
    let mut file = create(target, if is_executable { 0o777 } else { 0o666 })?;
    if let Some(replaced) = replaced {
        let mode = mode_of(replaced) & 0o666;
        set_mode(&file, if is_executable { mode | (mode & 0o444) >> 2 } else { mode })?;
    }
    io::copy(&mut files::open_to_read(source)?, &mut file)?;
    Ok(())
}

#[cfg(unix)]
fn create(path: &Path, mode: u32) -> io::Result<File> {
    std::os::unix::fs::OpenOptionsExt::mode(File::options().write(true).create_new(true), mode)
        .open(path)
}

#[cfg(unix)]
fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))
}

#[cfg(unix)]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn create(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

#[cfg(windows)]
fn set_mode(_: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(windows)]
fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}
