//! Writes our own files, which only their owner may read.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::owner::give_to_folders_owner;
use super::{TEMPORARY_PREFIX, require_regular};
use crate::base::problem::{Problem, Result};

/// Atomically writes one of our own files, owner-only.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    write_by_rename(path, &[bytes])
}

fn write_by_rename(path: &Path, parts: &[&[u8]]) -> Result<()> {
    temporary_beside(path, parts)
        .and_then(|temporary| persist(temporary, path))
        .map_err(|error| Problem::io(path, "write it", &error))
}

/// Atomically writes a file whose content we can afford to lose in a power cut. Renaming over a
/// file makes ext4 flush it, which doubles what a hook costs; exchanging the two does not.
pub fn write_expendable(path: &Path, bytes: &[u8]) -> Result<()> {
    write_expendable_parts(path, &[bytes])
}

/// The same, for a content that is too large to be joined in memory first.
pub fn write_expendable_parts(path: &Path, parts: &[&[u8]]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if path.is_file() && exchange(path, parts).is_ok() {
        return Ok(());
    }
    // Not every file system can exchange files. Any other failure shows again here.
    write_by_rename(path, parts)
}

/// The old content ends up under the temporary name, and is deleted with it.
#[cfg(target_os = "linux")]
fn exchange(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};

    let temporary = temporary_beside(path, parts)?;
    renameat_with(CWD, temporary.path(), CWD, path, RenameFlags::EXCHANGE)?;
    Ok(())
}

pub(super) fn temporary_beside(path: &Path, parts: &[&[u8]]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    give_to_folders_owner(temporary.path());
    for part in parts {
        temporary.as_file_mut().write_all(part)?;
    }
    Ok(temporary)
}

/// Windows refuses to replace a file while a reader or a virus scanner has it open.
pub(super) fn persist(mut temporary: NamedTempFile, path: &Path) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(2);
    loop {
        let Err(failed) = temporary.persist(path) else { return Ok(()) };
        let may_pass = cfg!(windows) && failed.error.kind() == io::ErrorKind::PermissionDenied;
        if !may_pass || Instant::now() > deadline {
            return Err(failed.error);
        }
        temporary = failed.file;
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Appends to one of our own files in a single write, so that parallel records never interleave.
pub fn append_private(path: &Path, bytes: &[u8]) -> Result<()> {
    open_private(path, File::options().append(true))
        .and_then(|mut file| file.write_all(bytes))
        .map_err(|error| Problem::io(path, "append to it", &error))
}

/// Creates the file if it is absent. A link or a named pipe in its place is refused.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        let no_link = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
        options.mode(0o600).custom_flags(no_link | super::WITHOUT_WAITING);
    }
    match options.open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        existing => return Ok(require_regular(existing)?.0),
    }

    let (file, metadata) = require_regular(options.create(true).open(path))?;
    // An empty file with one name is as good as new, and cannot be someone else's under an alias.
    #[cfg(unix)]
    let is_new = metadata.len() == 0 && std::os::unix::fs::MetadataExt::nlink(&metadata) == 1;
    #[cfg(not(unix))]
    let is_new = metadata.len() == 0;
    if is_new {
        give_to_folders_owner(path);
    }
    Ok(file)
}

/// Also creates the folders above it.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|part| !part.exists()).collect();
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(path).map_err(|error| Problem::io(path, "create the folder", &error))?;

    for folder in missing.into_iter().rev() {
        give_to_folders_owner(folder);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_although_a_reader_has_it_open() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        write_private(&path, b"old").unwrap();
        let reader = crate::base::files::open_to_read(&path).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| write_private(&path, b"new").unwrap());
            std::thread::sleep(Duration::from_millis(50));
            drop(reader);
        });
        assert_eq!(fs::read(path).unwrap(), b"new");
    }
}
