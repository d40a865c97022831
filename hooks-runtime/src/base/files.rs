//! Bounded reads, atomic writes and locks.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use super::limits;
use super::problem::{Problem, Result};

/// Starts the name of a write in progress.
pub const TEMPORARY_PREFIX: &str = ".ghost-";

/// The path with links resolved as far as it exists, so that a file about to be created has one too.
pub fn canonical(path: &Path) -> PathBuf {
    let mut resolved = None;
    for existing in path.ancestors() {
        if let (Ok(real), Ok(rest)) = (dunce::canonicalize(existing), path.strip_prefix(existing)) {
            resolved = Some((real, rest));
            break;
        }
    }
    let Some((mut real, rest)) = resolved else { return path.to_owned() };
    for component in rest.components() {
        if component == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
        }
    }
    real
}

/// `None` when the file is absent.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let failed = |error: io::Error| Problem::io(path, "read it", &error);
    // Looked at before opening, since opening a named pipe would wait forever.
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(failed(error)),
    };
    if !metadata.is_file() {
        return Err(Problem::in_file(
            path,
            "this is not a regular file",
            "Put a file in its place.",
        ));
    }
    if metadata.len() > limit {
        let cause = format!("the file is over the {} limit", limits::describe(limit));
        return Err(Problem::in_file(path, cause, "Make it smaller."));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(Some(bytes))
}

/// Reads a file that a person saved: UTF-8 or UTF-16, with the byte order mark dropped.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    read_bytes(path, limits::FILE_BYTES)?.map(|bytes| decode(path, bytes)).transpose()
}

pub fn decode(path: &Path, bytes: Vec<u8>) -> Result<String> {
    const SAVE_AS_UTF8: &str = "Save the file as UTF-8.";
    if let Some(units) = utf16_units(&bytes) {
        return String::from_utf16(&units)
            .map_err(|_| Problem::in_file(path, "the file is damaged UTF-16", SAVE_AS_UTF8));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let last_line = valid.rsplit('\n').next().unwrap_or_default();
        Problem::in_file(path, "the file is not UTF-8", SAVE_AS_UTF8)
            .at(valid.matches('\n').count() + 1, last_line.chars().count() + 1)
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// The code units after a UTF-16 byte order mark, which Windows PowerShell writes by default.
pub fn utf16_units(bytes: &[u8]) -> Option<Vec<u16>> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return None,
    };
    Some(bytes[2..].as_chunks::<2>().0.iter().copied().map(unit).collect())
}

/// The file's size and time of change, which tell that it changed without reading it. The stamp of
/// an absent file is empty.
pub fn stamp(path: &Path) -> String {
    let stamp = |metadata: fs::Metadata| {
        let modified = metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(format!("{}:{}", metadata.len(), modified.as_nanos()))
    };
    path.symlink_metadata().ok().and_then(stamp).unwrap_or_default()
}

/// Atomically writes one of our own files, owner-only.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    swap_in(path, bytes, |_| Ok(()))
}

/// Atomically writes a file whose content we can afford to lose in a power cut. Renaming over a
/// file makes ext4 flush it, which doubles what a hook costs; exchanging the two does not.
pub fn write_expendable(path: &Path, bytes: &[u8]) -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        let exchange = || {
            let other = temporary_beside(path, bytes).ok()?;
            renameat_with(CWD, other.path(), CWD, path, RenameFlags::EXCHANGE).ok()
        };
        if path.is_file() && exchange().is_some() {
            return Ok(());
        }
    }
    write_private(path, bytes)
}

/// Atomically and durably rewrites a user's file, keeping its mode and any link to it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = canonical(path);
    let permissions = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(Problem::in_file(
            path,
            "the file is read-only",
            "Make it writable, then try again.",
        ));
    }
    swap_in(&target, bytes, |file| {
        if let Some(permissions) = permissions.or_else(ordinary_permissions) {
            file.set_permissions(permissions)?;
        }
        file.sync_all()
    })
}

fn ordinary_permissions() -> Option<fs::Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    #[cfg(not(unix))]
    None
}

fn swap_in(path: &Path, bytes: &[u8], finish: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
    let write = || {
        let temporary = temporary_beside(path, bytes)?;
        finish(temporary.as_file())?;
        persist(temporary, path)
    };
    write().map_err(|error| Problem::io(path, "write it", &error))
}

fn temporary_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    temporary.as_file_mut().write_all(bytes)?;
    Ok(temporary)
}

/// Windows refuses to replace a file while a reader or a virus scanner has it open.
fn persist(mut temporary: NamedTempFile, path: &Path) -> io::Result<()> {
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
    private_options()
        .append(true)
        .open(path)
        .and_then(|mut file| file.write_all(bytes))
        .map_err(|error| Problem::io(path, "append to it", &error))
}

/// Creates owner-only, and refuses a link that someone planted in the file's place.
pub fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits() as i32);
    }
    options
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(path).map_err(|error| Problem::io(path, "create the folder", &error))
}

/// An exclusive lock, held until dropped. The system frees it if its holder is killed.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Long enough for a queue of hooks on a busy machine, and far below any agent's timeout.
    pub const USUAL_WAIT: Duration = Duration::from_secs(20);

    /// `None` when another process holds the lock.
    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        let failed = |error: &io::Error| Problem::io(path, "lock it", error);
        let file = private_options().write(true).open(path).map_err(|error| failed(&error))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(&error)),
        }
    }

    pub fn acquire(path: &Path, wait: Duration) -> Result<Self> {
        let failed = |error: &io::Error| Problem::io(path, "lock it", error);
        let file = private_options().write(true).open(path).map_err(|error| failed(&error))?;
        let started = Instant::now();
        let mut pause = Duration::from_micros(100);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(error)) => return Err(failed(&error)),
                Err(TryLockError::WouldBlock) if started.elapsed() > wait => {
                    let cause =
                        format!("another process has held this lock for {} s", wait.as_secs());
                    return Err(Problem::in_file(
                        path,
                        cause,
                        "Wait for it or end it, then try again.",
                    ));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(5));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_decoded_as_people_save_it() {
        let decoded = |bytes: &[u8]| decode(Path::new("a.md"), bytes.to_vec());
        assert_eq!(decoded(b"\xEF\xBB\xBFcaf\xC3\xA9").unwrap(), "café");
        assert_eq!(decoded(b"\xFF\xFEa\0\xE9\0").unwrap(), "aé");
        assert_eq!(decoded(b"\xFE\xFF\0a\0\xE9").unwrap(), "aé");
        assert_eq!(
            decoded(b"one\ncaf\xE9").unwrap_err().to_string(),
            "a.md:2:4: the file is not UTF-8. Save the file as UTF-8."
        );
    }

    #[test]
    fn a_missing_path_is_still_made_canonical() {
        let folder = tempfile::tempdir().unwrap();
        let real = canonical(folder.path());
        assert_eq!(
            canonical(&folder.path().join("new/../other/file")),
            real.join("other").join("file")
        );
    }

    #[test]
    fn a_file_is_replaced_although_a_reader_has_it_open() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        write_private(&path, b"old").unwrap();
        let reader = File::open(&path).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| write_private(&path, b"new").unwrap());
            std::thread::sleep(Duration::from_millis(50));
            drop(reader);
        });
        assert_eq!(fs::read(path).unwrap(), b"new");
    }

    #[test]
    fn a_held_lock_ends_the_wait_with_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let _held = Lock::acquire(&path, Duration::ZERO).unwrap();
        let problem = Lock::acquire(&path, Duration::ZERO).unwrap_err();
        assert!(problem.cause.contains("another process"), "{problem}");
    }
}
