//! The installer's only writes. Each is atomic, and is remembered so that it can be undone.

use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::Stamp;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits};

use super::StampedFile;
use super::runtime_copy::Staging;

/// Who may read a new file or folder.
#[derive(Clone, Copy)]
pub enum Access {
    /// Whoever the user's umask allows.
    Usual,
    OwnerOnly,
}

/// A file as it was before we changed it.
struct Original {
    content: Vec<u8>,
    permissions: Permissions,
}

enum Done {
    CreatedFolder(PathBuf),
    RemovedFolder {
        path: PathBuf,
        permissions: Permissions,
    },
    /// `None` stands for an absent file.
    Swapped {
        path: PathBuf,
        before: Option<Original>,
        after: Option<Vec<u8>>,
    },
    /// These files go once nothing can fail any more.
    ToRemove(Vec<StampedFile>),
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

    pub fn create_folders(&mut self, folder: &Path, access: Access) -> Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|part| !part.exists()).collect();
        for part in missing.into_iter().rev() {
            match access {
                Access::OwnerOnly => files::create_private_dir(part)?,
                Access::Usual => {
                    fs::create_dir_all(part)
                        .map_err(|error| Problem::io(part, "create the folder", &error))?;
                    files::give_to_folders_owner(part);
                }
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
        access: Access,
    ) -> Result<()> {
        let current = files::read_bytes(path, limits::BINARY_BYTES)?;
        if current.as_deref() == after {
            return Ok(());
        }
        if current.as_deref() != before {
            return Err(files::changed_meanwhile(path));
        }
        let original = match current {
            Some(content) => {
                let metadata = fs::metadata(path).map_err(|_| files::changed_meanwhile(path))?;
                Some(Original { content, permissions: metadata.permissions() })
            }
            None => None,
        };

        if let Some(content) = after {
            let folder = path.parent().unwrap_or(path);
            self.create_folders(folder, access)?;
            sweep_unfinished(folder, content);
        }
        change(path, before, after, access)?;

        self.done.push(Done::Swapped {
            path: path.to_owned(),
            before: original,
            after: after.map(<[u8]>::to_vec),
        });
        self.prune_above(path);
        Ok(())
    }

    /// Removes the folders that `path` has left empty, if it is gone.
    fn prune_above(&mut self, path: &Path) {
        if path.exists() {
            return;
        }
        for folder in path.ancestors().skip(1) {
            if !folder.starts_with(&self.root) || folder == self.root {
                return;
            }
            let Ok(metadata) = fs::symlink_metadata(folder) else { return };
            // The system refuses to remove a folder that still holds something.
            if !metadata.is_dir() || fs::remove_dir(folder).is_err() {
                return;
            }
            let permissions = metadata.permissions();
            self.done.push(Done::RemovedFolder { path: folder.to_owned(), permissions });
        }
    }

    /// A removal without a copy cannot be undone, so here it is only checked and noted.
    pub fn remove_at_commit(&mut self, stamped: &[StampedFile]) -> Result<()> {
        for file in stamped {
            if file.path.exists() && !file.is_unchanged() {
                return Err(files::changed_meanwhile(&file.path));
            }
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
        self.create_folders(path.parent().unwrap_or(path), Access::Usual)?;
        let staging = Staging::prepare(source, path, environment)?;
        // A run in another project may have installed this very executable meanwhile, or a newer one.
        let present = Stamp::of_entry(path);
        if present != replaced && present != Stamp::of_entry(source) {
            return Err(files::changed_meanwhile(path));
        }

        // A swap that failed halfway must be undone too.
        let installed = staging.swap_in();
        self.done.push(Done::Installed(staging));
        installed
    }

    /// Carries out the removals that waited, and drops what only undoing would have needed.
    pub fn commit(mut self) -> Result<()> {
        for done in std::mem::take(&mut self.done) {
            let Done::ToRemove(stamped) = done else { continue };
            for StampedFile { path, .. } in stamped.iter().filter(|file| file.is_unchanged()) {
                let removed =
                    if path.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) };
                removed.map_err(|error| Problem::io(path, "remove it", &error))?;
                self.prune_above(path);
            }
        }
        Ok(())
    }

    /// Stops at the first failure, so that the backups, which were written first, outlast it.
    pub fn roll_back(self) -> Result<()> {
        for done in self.done.into_iter().rev() {
            undo(done)?;
        }
        Ok(())
    }
}

/// `None` stands for an absent file.
fn change(path: &Path, before: Option<&[u8]>, after: Option<&[u8]>, access: Access) -> Result<()> {
    match (before, after) {
        (Some(before), Some(after)) => files::replace(path, before, after),
        (Some(before), None) => files::remove(path, before),
        (None, Some(after)) => match access {
            Access::OwnerOnly => files::write_private(path, after),
            Access::Usual => files::create(path, after),
        },
        (None, None) => Ok(()),
    }
}

fn undo(done: Done) -> Result<()> {
    match done {
        Done::CreatedFolder(path) => {
            // The folder stays if someone else has put a file in it.
            let _ = fs::remove_dir(path);
            Ok(())
        }
        Done::RemovedFolder { path, permissions } => {
            files::create_private_dir(&path)?;
            restore_permissions(&path, permissions)
        }
        Done::Swapped { path, before, after } => swap_back(&path, before, after.as_deref()),
        Done::ToRemove(_) => Ok(()),
        Done::Installed(staging) => staging.restore(),
    }
}

fn swap_back(path: &Path, original: Option<Original>, written: Option<&[u8]>) -> Result<()> {
    // What someone else has written since is newer than anything that we could restore.
    if files::read_bytes(path, limits::BINARY_BYTES)?.as_deref() != written {
        return Ok(());
    }
    let Some(Original { content, permissions }) = original else {
        return change(path, written, None, Access::OwnerOnly);
    };

    change(path, written, Some(&content), Access::OwnerOnly)?;
    // A file that was only rewritten has kept its permissions.
    if written.is_none() {
        restore_permissions(path, permissions)?;
    }
    Ok(())
}

fn restore_permissions(path: &Path, permissions: Permissions) -> Result<()> {
    fs::set_permissions(path, permissions).map_err(|error| Problem::io(path, "restore it", &error))
}

/// Removes what a killed run had begun to write of `content`. Its name and its bytes both show that.
/// This is only tidying, so a file that cannot be read or removed stays.
fn sweep_unfinished(folder: &Path, content: &[u8]) {
    for path in files::named_in(folder, files::is_temporary) {
        if let Ok(Some(begun)) = files::read_bytes(&path, content.len() as u64)
            && !begun.is_empty()
            && content.starts_with(&begun)
        {
            let _ = fs::remove_file(path);
        }
    }
}
