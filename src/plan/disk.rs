//! The installer's only writes. Each is atomic, and is remembered so that it can be undone.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::{self, TEMPORARY_PREFIX};
use ghost_runtime::base::limits;
use ghost_runtime::base::problem::{Problem, Result};

use super::runtime_copy;

const STAGING_PREFIX: &str = ".ghost-runtime-";
/// A staging folder this old belongs to no run that is still going.
const STAGING_LIFETIME: Duration = Duration::from_secs(60);

enum Done {
    CreatedFolder(PathBuf),
    RemovedFolder(PathBuf, Permissions),
    Swapped {
        path: PathBuf,
        before: Option<(Vec<u8>, Permissions)>,
        after: Option<Vec<u8>>,
    },
    SetAside(PathBuf),
    /// The staging folder holds the previous runtime, if there was one.
    Installed {
        path: PathBuf,
        staging: PathBuf,
    },
}

pub struct Disk {
    /// Folders are pruned only below this one.
    root: PathBuf,
    done: Vec<Done>,
}

/// Where a folder waits until its removal is final.
pub fn set_aside_path(folder: &Path) -> PathBuf {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    folder.with_file_name(format!("{TEMPORARY_PREFIX}removed-{name}"))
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
            return Err(Problem::in_file(
                path,
                "another program changed this file meanwhile",
                "Run this again.",
            ));
        }
        let permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
        let folder = path.parent().unwrap_or(path);
        match after {
            None => {
                fs::remove_file(path).map_err(|error| Problem::io(path, "remove it", &error))?
            }
            Some(content) => {
                self.create_folders(folder, private)?;
                sweep_unfinished(folder, content);
                match (before, private) {
                    (_, true) => files::write_private(path, content)?,
                    (Some(_), false) => files::replace(path, content)?,
                    (None, false) => create(path, content)
                        .map_err(|error| Problem::io(path, "create it", &error))?,
                }
            }
        }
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

    pub fn remove_folder(&mut self, path: &Path) -> Result<()> {
        let aside = set_aside_path(path);
        if path.exists() {
            let _ = fs::remove_dir_all(&aside);
            fs::rename(path, aside).map_err(|error| Problem::io(path, "remove it", &error))?;
        }
        self.done.push(Done::SetAside(path.to_owned()));
        Ok(())
    }

    /// Copies `source` beside `path`, sees it run, and renames it into place, so that a hook that
    /// starts at any moment finds a whole runtime.
    pub fn install_runtime(
        &mut self,
        source: &Path,
        path: &Path,
        environment: &Environment,
    ) -> Result<()> {
        let failed = |error: io::Error| Problem::io(path, "install the runtime", &error);
        let folder = path.parent().unwrap_or(path);
        self.create_folders(folder, false)?;
        sweep_staging(folder);
        let staging =
            tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(folder).map_err(failed)?;
        let staged = staging.path().join(path.file_name().unwrap_or_default());
        copy_program(source, &staged).map_err(failed)?;
        runtime_copy::version_of(&staged, environment).map_err(|why| {
            let cause = format!("the new runtime does not run from this folder: {why}");
            Problem::in_file(folder, cause, "Allow programs to run there, then try again.")
        })?;
        let previous = staging.path().join("previous");
        if fs::hard_link(path, &previous).is_err() && path.exists() {
            fs::copy(path, &previous).map_err(failed)?;
        }
        let staging = staging.keep();
        self.done.push(Done::Installed { path: path.to_owned(), staging: staging.clone() });
        match fs::rename(&staged, path) {
            // Windows lets a running program be renamed, but not replaced.
            Err(_) if cfg!(windows) => {
                fs::rename(path, staging.join("running")).and_then(|()| fs::rename(&staged, path))
            }
            renamed => renamed,
        }
        .map_err(failed)
    }

    /// Clears away what only undoing would have needed.
    pub fn commit(mut self) {
        for done in std::mem::take(&mut self.done) {
            match done {
                Done::SetAside(path) => {
                    let _ = fs::remove_dir_all(set_aside_path(&path));
                    self.prune_above(&path);
                }
                Done::Installed { staging, .. } => drop(fs::remove_dir_all(staging)),
                _ => {}
            }
        }
    }

    /// Stops at the first failure, so that the backups, which were written first, outlast it.
    pub fn roll_back(self) -> Result<()> {
        self.done.into_iter().rev().try_for_each(|done| {
            let (path, undone) = match done {
                Done::CreatedFolder(path) => {
                    // It stays if someone else has put a file in it.
                    let _ = fs::remove_dir(path);
                    return Ok(());
                }
                Done::Swapped { path, after, .. }
                    if files::read_bytes(&path, limits::BINARY_BYTES)? != after =>
                {
                    return Ok(());
                }
                Done::Swapped { path, before: None, .. } => (path.clone(), fs::remove_file(path)),
                Done::Swapped { path, before: Some((content, permissions)), .. } => {
                    files::write_private(&path, &content)?;
                    (path.clone(), fs::set_permissions(path, permissions))
                }
                Done::RemovedFolder(path, permissions) => {
                    let made = fs::create_dir_all(&path)
                        .and_then(|()| fs::set_permissions(&path, permissions));
                    (path, made)
                }
                Done::SetAside(path) => (path.clone(), fs::rename(set_aside_path(&path), path)),
                Done::Installed { path, staging } => {
                    (path.clone(), restore_runtime(&path, &staging))
                }
            };
            undone.map_err(|error| Problem::io(&path, "restore it", &error))
        })
    }
}

/// Nothing is at stake in a new file, so this spares the wait for the disk.
fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut temporary =
        builder.prefix(TEMPORARY_PREFIX).tempfile_in(path.parent().unwrap_or(path))?;
    temporary.write_all(content)?;
    temporary.persist_noclobber(path).map(drop).map_err(|error| error.error)
}

/// The copy takes the source's time of change, by which a later run knows it without reading it.
fn copy_program(source: &Path, destination: &Path) -> io::Result<()> {
    let mut original = File::open(source)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    let mut copy = options.write(true).create_new(true).open(destination)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)?;
    copy.sync_all()
}

fn restore_runtime(path: &Path, staging: &Path) -> io::Result<()> {
    let previous = staging.join("previous");
    if previous.symlink_metadata().is_ok() {
        fs::rename(previous, path)?;
    } else if path.is_file() {
        fs::remove_file(path)?;
    }
    let _ = fs::remove_dir_all(staging);
    Ok(())
}

fn entries_named(folder: &Path, prefix: &'static str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}

/// Removes what a killed run had begun to write of `content`.
fn sweep_unfinished(folder: &Path, content: &[u8]) {
    for path in entries_named(folder, TEMPORARY_PREFIX) {
        let begun = files::read_bytes(&path, content.len() as u64).ok().flatten();
        if begun.is_some_and(|begun| content.starts_with(&begun)) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Removes what a killed run left, and on Windows an old runtime that was running at the time.
fn sweep_staging(folder: &Path) {
    for path in entries_named(folder, STAGING_PREFIX) {
        let age = fs::metadata(&path)
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > STAGING_LIFETIME) {
            let _ = fs::remove_dir_all(path);
        }
    }
}
