//! The writes to a copy. A run may have left anything there, so none of them follows a link or reuses a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::files::{Walk, room_for};

/// Files that are removed when this is dropped.
#[derive(Default)]
pub struct Temporary(pub Vec<PathBuf>);

impl Drop for Temporary {
    fn drop(&mut self) {
        for path in &self.0 {
            // What stays is removed with the next use of the copy.
            let _ = remove(path);
        }
    }
}

/// Words an error of the system's for the user.
pub fn cannot_copy(path: &Path) -> impl FnOnce(io::Error) -> String {
    move |error| format!("{} could not be copied: {error}", path.display())
}

/// Removes whatever is at `path`.
pub fn remove(path: &Path) -> io::Result<()> {
    let metadata = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        found => found?,
    };
    if !metadata.is_dir() {
        // On Windows, a link to a folder is removed as a folder.
        return fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error));
    }
    fs::remove_dir_all(path).or_else(|_| {
        open_up(path)?;
        fs::remove_dir_all(path)
    })
}

/// Tests leave folders that may not be listed or written.
fn open_up(folder: &Path) -> io::Result<()> {
    set_mode(folder, 0o700)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            open_up(&entry.path())?;
        }
    }
    Ok(())
}

/// Makes `path` a real folder, unless it is one.
pub fn make_folder(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Ok(());
    }
    remove(path)?;
    fs::create_dir(path)
}

pub fn write_new(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    File::create_new(path)?.write_all(bytes)?;
    set_mode(path, if is_executable { 0o755 } else { 0o644 })
}

/// The room that the files below `folder` take.
pub fn size_of(folder: &Path) -> u64 {
    let sizes = Walk::below(folder).files().filter_map(|entry| entry.metadata().ok());
    sizes.map(|metadata| room_for(metadata.len())).sum()
}

/// It works on a read-only file too.
pub fn set_time(path: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        const WRITE_ATTRIBUTES: u32 = 0x100;
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, WRITE_ATTRIBUTES);
    }
    options.read(true).open(path)?.set_modified(time)
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(windows)]
fn set_mode(_: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

/// Windows must be told whether a link leads to a folder, and its target may not be there yet.
#[cfg(windows)]
pub fn make_link(target: &Path, link: &Path, is_to_folder: bool) -> io::Result<()> {
    if is_to_folder {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

#[cfg(unix)]
pub fn make_link(target: &Path, link: &Path, _is_to_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
