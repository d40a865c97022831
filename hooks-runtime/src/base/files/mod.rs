//! Reads files within limits, and never waits on one. The modules below write and lock them.

mod lock;
mod owner;
mod private;
mod shared;
mod stamp;
mod walk;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

pub use lock::Lock;
pub use owner::give_to_folders_owner;
pub use private::{
    append_private, create_private_dir, open_private, write_expendable, write_expendable_parts,
    write_private,
};
pub use shared::{changed_meanwhile, create, identity, other_name_among, remove, replace};
pub use stamp::Stamp;
pub use walk::Walk;

use super::limits;
use super::problem::{Problem, Result};

/// The name of a write in progress is this, and then six random letters and digits.
const TEMPORARY_PREFIX: &str = ".ghost-";
const NOT_REGULAR: &str = "this is not a regular file";

pub fn is_temporary(name: &str) -> bool {
    name.strip_prefix(TEMPORARY_PREFIX).is_some_and(|rest| {
        rest.len() == 6 && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// The regular files in `folder` whose names are wanted, in order. No link is followed, not even
/// one that stands in the folder's own place. A folder that cannot be listed has none.
pub fn named_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    if folder.is_symlink() {
        return Vec::new();
    }

    let mut found = Vec::new();
    for entry in entries.filter_map(io::Result::ok) {
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_file && entry.file_name().to_str().is_some_and(&is_wanted) {
            found.push(entry.path());
        }
    }
    found.sort();
    found
}

/// Everything below `folder` that is not a folder itself. No link below it is followed.
pub fn all_below(folder: &Path) -> Vec<PathBuf> {
    Walk::below(folder).paths()
}

pub fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())
}

pub fn is_empty_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.len() == 0)
}

/// The room that a file of this size takes on a usual disk.
pub fn room_for(size: u64) -> u64 {
    const BLOCK_BYTES: u64 = 4096;
    size.next_multiple_of(BLOCK_BYTES)
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    open_regular(path, File::options().read(true))
}

fn open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, WITHOUT_WAITING);
    let (file, _) = require_regular(options.open(path))?;
    Ok(file)
}

/// Without this flag, opening a named pipe waits until some process opens its other end.
#[cfg(unix)]
const WITHOUT_WAITING: i32 = rustix::fs::OFlags::NONBLOCK.bits() as i32;

fn require_regular(opened: io::Result<File>) -> io::Result<(File, fs::Metadata)> {
    // A socket, or a named pipe that nobody reads, fails to open in this way.
    #[cfg(unix)]
    if let Err(error) = &opened
        && error.raw_os_error() == Some(rustix::io::Errno::NXIO.raw_os_error())
    {
        return Err(io::Error::other(NOT_REGULAR));
    }
    let file = opened?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other(NOT_REGULAR)) }
}

/// The path with links resolved as far as it exists, so that a file about to be created has one too.
pub fn canonical(path: &Path) -> PathBuf {
    for existing in path.ancestors() {
        if let Ok(real) = dunce::canonicalize(existing)
            && let Ok(rest) = path.strip_prefix(existing)
        {
            return joined_without_dots(real, rest);
        }
    }
    path.to_owned()
}

/// The path without `..`, found without asking the file system.
pub fn without_dots(path: &Path) -> PathBuf {
    joined_without_dots(PathBuf::new(), path)
}

fn joined_without_dots(mut start: PathBuf, rest: &Path) -> PathBuf {
    for component in rest.components() {
        if component == Component::ParentDir {
            start.pop();
        } else {
            start.push(component);
        }
    }
    start
}

/// `None` when the file is absent.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    // The file is looked at first, so that a named pipe or a device is never opened.
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable(path, &error)),
    };
    if !metadata.is_file() {
        return Err(Problem::in_file(path, NOT_REGULAR, "Put a file in its place."));
    }
    if metadata.len() > limit {
        let cause = format!("the file is over the {} limit", limits::describe(limit));
        return Err(Problem::in_file(path, cause, "Make it smaller."));
    }

    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    let opened = File::options().read(true).open(path);
    opened
        .and_then(|file| file.take(limit).read_to_end(&mut bytes))
        .map_err(|error| unreadable(path, &error))?;
    Ok(Some(bytes))
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::io(path, "read it", error)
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
        let last_line = valid.rsplit('\n').next().unwrap_or("");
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
    let (pairs, _odd_byte) = bytes[2..].as_chunks::<2>();
    Some(pairs.iter().copied().map(unit).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: &[u8]) -> Result<String> {
        decode(Path::new("a.md"), bytes.to_vec())
    }

    #[test]
    fn text_is_decoded_as_people_save_it() {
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
}
