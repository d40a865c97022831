//! Changes files that people and other programs own or write too.
//!
//! Each function is told what its caller read, and refuses when the file holds anything else.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::private::{persist, temporary_beside};
use super::{TEMPORARY_PREFIX, canonical, open_regular, open_to_read, owner};
use crate::base::problem::{Problem, Result};

pub fn changed_meanwhile(path: &Path) -> Problem {
    Problem::in_file(path, "another program changed this file at the same time", "Run this again.")
}

/// Creates a file that is absent, with the permissions that the user's umask gives. Nothing is at
/// stake in a new file, so this does not wait for the disk.
pub fn create(path: &Path, content: &[u8]) -> Result<()> {
    write_new(path, content).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => changed_meanwhile(path),
        _ => Problem::io(path, "create it", &error),
    })
}

fn write_new(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path.parent().unwrap_or(path);
    let mut temporary = builder.prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    owner::give_to_folders_owner(temporary.path());

    temporary.write_all(content)?;
    temporary.persist_noclobber(path).map_err(|failed| failed.error)?;
    Ok(())
}

/// Durably rewrites a file. It keeps its owner, its permissions, and every link to it.
///
/// A new file takes the old one's place in one step, where that keeps all of these. Otherwise, as
/// for a file with a hard link, the old file is overwritten.
pub fn replace(path: &Path, before: &[u8], after: &[u8]) -> Result<()> {
    let target = canonical(path);
    let Opened { mut file, may_write } = open_to_change(&target)?;
    let successor = match prepare_successor(&target, &file, after) {
        Ok(None) if !may_write => take_over_from_root(&target, &file, after).map(Some),
        prepared => prepared,
    };
    let successor = successor.map_err(|error| cannot_write(path, &error))?;

    hold_unchanged(&target, &mut file, before)?;
    let Some(successor) = successor else {
        return overwrite(&mut file, before, after).map_err(|error| cannot_write(path, &error));
    };
    // Windows cannot replace a file that is open. Elsewhere it stays open, and so locked, to the end.
    if !cfg!(unix) {
        drop(file);
    }
    persist(successor, &target).map_err(|error| cannot_write(path, &error))
}

pub fn remove(path: &Path, before: &[u8]) -> Result<()> {
    let mut opened = open_to_change(path)?;
    hold_unchanged(path, &mut opened.file, before)?;
    fs::remove_file(path).map_err(|error| Problem::io(path, "remove it", &error))
}

fn cannot_write(path: &Path, error: &io::Error) -> Problem {
    Problem::io(path, "write it", error)
}

/// Tells a file from all others, whichever of its names `path` is. `None` where that is not known.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    identity_in(&fs::metadata(path).ok()?)
}

/// The first of `others` that is a hard link to the file at `path`.
pub fn other_name_among<'a>(
    path: &Path,
    mut others: impl Iterator<Item = &'a PathBuf>,
) -> Option<PathBuf> {
    let file = open_to_read(path).ok()?;
    if link_count(&file).ok()? <= 1 {
        return None;
    }
    let wanted = identity(path)?;
    others.find(|other| identity(other) == Some(wanted)).cloned()
}

fn link_count(file: &File) -> io::Result<u64> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?));
    #[cfg(windows)]
    Ok(winapi_util::file::information(file)?.number_of_links())
}

#[cfg(unix)]
fn identity_in(metadata: &fs::Metadata) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn identity_in(_: &fs::Metadata) -> Option<(u64, u64)> {
    None
}

struct Opened {
    file: File,
    /// Without this, the file can still be removed or replaced, which needs only its folder.
    may_write: bool,
}

fn open_to_change(path: &Path) -> Result<Opened> {
    // Root could write it all the same.
    if fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()) {
        let next_step = "Make it writable, then try again.";
        return Err(Problem::in_file(path, "the file is read-only", next_step));
    }
    let opened = match open_regular(path, File::options().read(true).write(true)) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            open_to_read(path).map(|file| Opened { file, may_write: false })
        }
        writable => writable.map(|file| Opened { file, may_write: true }),
    };
    opened.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => changed_meanwhile(path),
        _ => cannot_write(path, &error),
    })
}

/// A file that root left in the user's folder becomes the user's, or they would be locked out of
/// it. Any other user's file is not ours to take.
fn take_over_from_root(path: &Path, old: &File, content: &[u8]) -> io::Result<NamedTempFile> {
    let metadata = old.metadata()?;
    if !owner::is_roots(&metadata) || link_count(old)? > 1 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let new = temporary_beside(path, &[content])?;
    new.as_file().set_permissions(metadata.permissions())?;
    new.as_file().sync_all()?;
    Ok(new)
}

/// `None` when a new file could not be all that the old one is.
fn prepare_successor(path: &Path, old: &File, content: &[u8]) -> io::Result<Option<NamedTempFile>> {
    if link_count(old)? > 1 {
        return Ok(None);
    }
    let new = temporary_beside(path, &[content])?;
    if owner::copy_attributes(old, new.as_file()).is_err() {
        return Ok(None);
    }
    new.as_file().sync_all()?;
    Ok(Some(new))
}

/// Makes sure that `file` still holds `expected`. Until it is closed, SQLite cannot write it, as
/// this takes the kind of lock that SQLite uses. On Windows an open database cannot be replaced.
fn hold_unchanged(path: &Path, file: &mut File, expected: &[u8]) -> Result<()> {
    #[cfg(unix)]
    super::lock::wait_for(path, std::time::Duration::from_secs(5), || {
        use rustix::fs::{FlockOperation, fcntl_lock};
        use rustix::io::Errno;
        match fcntl_lock(&*file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(None),
            // Where the file cannot be locked at all, the comparison below has to do.
            Ok(()) | Err(_) => Ok(Some(())),
        }
    })?;

    let mut found = Vec::new();
    let read = Read::by_ref(file).take(expected.len() as u64 + 1).read_to_end(&mut found);
    let metadata =
        read.and_then(|_| file.metadata()).map_err(|error| Problem::io(path, "read it", &error))?;
    // An editor saves by putting another file in this one's place.
    let is_unchanged = found == expected && identity_in(&metadata) == identity(path);
    if is_unchanged { Ok(()) } else { Err(changed_meanwhile(path)) }
}

/// The file grows first, so that a full disk shows before any of the old bytes is overwritten.
fn overwrite(file: &mut File, before: &[u8], after: &[u8]) -> io::Result<()> {
    let (start, growth) = after.split_at(before.len().min(after.len()));
    file.seek(SeekFrom::End(0))?;
    if let Err(error) = file.write_all(growth) {
        file.set_len(before.len() as u64)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(start)?;
    file.set_len(after.len() as u64)?;
    file.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_holds_something_else_by_now_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        for theirs in ["old and more", "ol", "new"] {
            fs::write(&path, theirs).unwrap();
            for refused in
                [replace(&path, b"old", b"x"), remove(&path, b"old"), create(&path, b"x")]
            {
                assert!(refused.unwrap_err().cause.contains("another program changed"));
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), theirs);
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn both_names_of_a_hard_link_get_longer_and_shorter_text() {
        let folder = tempfile::tempdir().unwrap();
        let one = folder.path().join("one");
        let other = folder.path().join("other");
        fs::write(&one, "first").unwrap();
        fs::hard_link(&one, &other).unwrap();
        for (before, after) in [("first", "the second"), ("the second", "3rd"), ("3rd", "")] {
            replace(&one, before.as_bytes(), after.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&other).unwrap(), after);
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn extended_attributes_are_kept() {
        use rustix::fs::{XattrFlags, getxattr, setxattr};
        // The temp folder may be in memory, where older kernels keep no such attributes.
        let folder =
            tempfile::tempdir_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        setxattr(&path, "user.note", b"kept", XattrFlags::empty()).unwrap();
        replace(&path, b"old", b"new").unwrap();
        let mut value = [0; 4];
        getxattr(&path, "user.note", &mut value).unwrap();
        assert_eq!(&value, b"kept");
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }
}
