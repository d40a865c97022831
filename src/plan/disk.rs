//! The installer's only writes. Each is atomic, and is remembered so that it can be undone.

use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::Stamp;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits};

use super::runtime_copy::Staging;

enum Done {
    CreatedFolder(PathBuf),
    RemovedFolder(PathBuf, Permissions),
    Swapped {
        path: PathBuf,
        before: Option<(Vec<u8>, Permissions)>,
        after: Option<Vec<u8>>,
    },
    /// These files, each with its stamp, go once nothing can fail any more.
    ToRemove(Vec<(PathBuf, Option<Stamp>)>),
    Installed(Staging),
}

pub struct Disk {
    /// Folders are pruned only below this one.
    root: PathBuf,
    done: Vec<Done>,
}

impl Disk {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), done: Vec::new() }
    }

    pub fn create_folders(&mut self, folder: &Path, private: bool) -> Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|part| !part.exists()).collect();
        for part in missing.into_iter().rev() {
            if private {
                files::create_private_dir(part)?;
            } else {
                fs::create_dir_all(part)
                    .map_err(|error| Problem::io(part, "create the folder", &error))?;
                files::give_to_folders_owner(part);
            }
            self.done.push(Done::CreatedFolder(part.to_owned()));
        }
        Ok(())
    }

    /// Goes from `before` to `after`, unless someone else changed the file in the meantime.
    pub fn swap(
        &mut self,
        path: &Path,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
        private: bool,
    ) -> Result<()> {
        let current = files::read_bytes(path, limits::BINARY_BYTES)?;
        if current.as_deref() == after {
            return Ok(());
        }
        if current.as_deref() != before {
            return Err(files::changed_meanwhile(path));
        }
        let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
        if let Some(content) = after {
            let folder = path.parent().unwrap_or(path);
            self.create_folders(folder, private)?;
            sweep_unfinished(folder, content);
        }
        change(path, before, after, private)?;
        let (before, after) = (current.zip(permissions), after.map(<[u8]>::to_vec));
        self.done.push(Done::Swapped { path: path.to_owned(), before, after });
        self.prune_above(path);
        Ok(())
    }

    /// Removes the folders that `path` has left empty, if it is gone.
    fn prune_above(&mut self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            let is_below_root = folder.starts_with(&self.root) && folder != self.root;
            match fs::symlink_metadata(folder) {
                Ok(found)
                    if is_below_root
                        && found.is_dir()
                        && !path.exists()
                        && fs::remove_dir(folder).is_ok() =>
                {
                    self.done.push(Done::RemovedFolder(folder.to_owned(), found.permissions()));
                }
                _ => return,
            }
        }
    }

    /// A removal without a copy cannot be undone, so here it is only checked and noted.
    pub fn remove_at_commit(&mut self, stamped: &[(PathBuf, Option<Stamp>)]) -> Result<()> {
        let has_changed = |(path, stamp): &&(PathBuf, Option<Stamp>)| {
            path.exists() && Stamp::of_entry(path) != *stamp
        };
        if let Some((path, _)) = stamped.iter().find(has_changed) {
            return Err(files::changed_meanwhile(path));
        }
        self.done.push(Done::ToRemove(stamped.to_vec()));
        Ok(())
    }

    /// `replaced` is the stamp that the file at `path` had when the plan was made.
    pub fn install_runtime(
        &mut self,
        source: &Path,
        path: &Path,
        replaced: Option<Stamp>,
        environment: &Environment,
    ) -> Result<()> {
        self.create_folders(path.parent().unwrap_or(path), false)?;
        let staging = Staging::prepare(source, path, environment)?;
        // A run in another project may have installed this very executable meanwhile, or a newer one.
        if ![replaced, Stamp::of_entry(source)].contains(&Stamp::of_entry(path)) {
            return Err(files::changed_meanwhile(path));
        }
        let installed = staging.swap_in();
        self.done.push(Done::Installed(staging));
        installed
    }

    /// Carries out the removals that waited, and drops what only undoing would have needed.
    pub fn commit(mut self) -> Result<()> {
        for done in std::mem::take(&mut self.done) {
            let Done::ToRemove(stamped) = done else { continue };
            for (path, _) in stamped.iter().filter(|(path, stamp)| Stamp::of_entry(path) == *stamp)
            {
                let remove = if path.is_dir() { fs::remove_dir } else { fs::remove_file };
                remove(path).map_err(|error| Problem::io(path, "remove it", &error))?;
                self.prune_above(path);
            }
        }
        Ok(())
    }

    /// Stops at the first failure, so that the backups, which were written first, outlast it.
    pub fn roll_back(self) -> Result<()> {
        self.done.into_iter().rev().try_for_each(undo)
    }
}

/// `None` stands for an absent file.
fn change(path: &Path, before: Option<&[u8]>, after: Option<&[u8]>, private: bool) -> Result<()> {
    match (before, after) {
        (Some(before), Some(after)) => files::replace(path, before, after),
        (Some(before), None) => files::remove(path, before),
        (None, Some(after)) if private => files::write_private(path, after),
        (None, Some(after)) => files::create(path, after),
        (None, None) => Ok(()),
    }
}

fn undo(done: Done) -> Result<()> {
    let failed = |path: &Path, error| Problem::io(path, "restore it", &error);
    match done {
        // The folder stays if someone else has put a file in it.
        Done::CreatedFolder(path) => drop(fs::remove_dir(path)),
        Done::RemovedFolder(path, permissions) => {
            files::create_private_dir(&path)?;
            fs::set_permissions(&path, permissions).map_err(|error| failed(&path, error))?;
        }
        // What someone else has written since is newer than anything that we could restore.
        Done::Swapped { path, after, .. }
            if files::read_bytes(&path, limits::BINARY_BYTES)? != after => {}
        Done::Swapped { path, before, after } => {
            let (content, permissions) = before.unzip();
            change(&path, after.as_deref(), content.as_deref(), true)?;
            if let (Some(permissions), None) = (permissions, after) {
                fs::set_permissions(&path, permissions).map_err(|error| failed(&path, error))?;
            }
        }
        Done::ToRemove(_) => {}
        Done::Installed(staging) => staging.restore()?,
    }
    Ok(())
}

/// Removes what a killed run had begun to write of `content`. Its name and its bytes both show that.
fn sweep_unfinished(folder: &Path, content: &[u8]) {
    for path in files::named_in(folder, files::is_temporary) {
        let begun = files::read_bytes(&path, content.len() as u64).ok().flatten();
        if begun.is_some_and(|begun| !begun.is_empty() && content.starts_with(&begun)) {
            let _ = fs::remove_file(path);
        }
    }
}
