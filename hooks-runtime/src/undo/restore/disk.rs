//! The single changes that an undo makes to files, links and folders.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::files::{self, Walk};
use crate::base::text;
use crate::undo::paths::look_at;
use crate::undo::store::{mode_of, writes};

/// The name is the same each time, so that the next undo clears what a kill has left.
pub fn temporary_for(path: &Path) -> PathBuf {
    path.with_file_name(format!(".ghost-undo-{}", text::path_digest(path)))
}

pub fn remove(path: &Path) -> io::Result<()> {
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

pub fn make_folder(path: &Path) -> io::Result<()> {
    if look_at(path)?.is_some_and(|metadata| !metadata.is_dir()) {
        remove(path)?;
    }
    make_folders(path)
}

pub fn make_folders(path: &Path) -> io::Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        writes::permit()?;
        fs::create_dir(folder)?;
        files::give_to_folders_owner(folder);
    }
    Ok(())
}

/// A rename replaces a link, and never follows it.
pub fn put_in_place(temporary: &Path, path: &Path) -> io::Result<()> {
    if look_at(path)?.is_some_and(|metadata| metadata.is_dir()) {
        remove(path)?;
    }
    writes::permit()?;
    fs::rename(temporary, path)
}

/// It gets the mode of the file that it replaces, or else that of any new file, with the run bits as git has them.
pub fn write_from_git(
    source: &Path,
    target: &Path,
    is_executable: bool,
    replaced: Option<&Metadata>,
) -> io::Result<()> {
    let mut file = create(target, if is_executable { 0o777 } else { 0o666 })?;
    if let Some(replaced) = replaced {
        let mode = mode_of(replaced) & 0o666;
        // Whoever may read it may run it.
        let run_bits = if is_executable { (mode & 0o444) >> 2 } else { 0 };
        set_mode(&file, mode | run_bits)?;
    }
    io::copy(&mut files::open_to_read(source)?, &mut file)?;
    Ok(())
}

#[cfg(unix)]
pub fn create(path: &Path, mode: u32) -> io::Result<File> {
    std::os::unix::fs::OpenOptionsExt::mode(File::options().write(true).create_new(true), mode)
        .open(path)
}

#[cfg(unix)]
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))
}

#[cfg(unix)]
pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
pub fn create(path: &Path, _mode: u32) -> io::Result<File> {
    File::create_new(path)
}

#[cfg(windows)]
pub fn set_mode(_: &File, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(windows)]
pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}
