//! Asks the file system about many files, at the least cost that each system allows.

use std::fs::Metadata;
use std::path::Path;

use crate::base::files::Stamp;
use crate::base::names::path_of_bytes;

#[derive(Debug, Clone, Copy)]
pub struct Stat {
    pub stamp: Stamp,
    pub is_executable: bool,
}

impl Stat {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let is_executable = std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
        #[cfg(not(unix))]
        let is_executable = false;
        Self { stamp: Stamp::of(metadata), is_executable }
    }

    /// What a snapshot notes beside the hash and the size.
    pub fn marks(&self) -> &'static str {
        if self.is_executable { "x" } else { "" }
    }
}

/// Looks at files below one root, which come in the order of their names.
pub struct StatReader<'a> {
    root: &'a Path,
    /// The last file's folder is kept open, which spares the system the walk down to it.
    #[cfg(unix)]
    folder: Option<OpenFolder>,
}

#[cfg(unix)]
struct OpenFolder {
    name: Vec<u8>,
    descriptor: rustix::fd::OwnedFd,
}

#[cfg(unix)]
impl<'a> StatReader<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, folder: None }
    }

    pub fn regular_file(&mut self, name: &[u8]) -> Option<Stat> {
        use rustix::fs::{AtFlags, FileType, Mode, OFlags, open, statat};

        use crate::base::clock::nanoseconds;

        let file_start = memchr::memrchr(b'/', name).map_or(0, |slash| slash + 1);
        let (folder, file) = name.split_at(file_start);
        if self.folder.as_ref().is_none_or(|last| last.name != folder) {
            let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
            let descriptor =
                open(self.root.join(path_of_bytes(folder)), flags, Mode::empty()).ok()?;
            self.folder = Some(OpenFolder { name: folder.to_owned(), descriptor });
        }

        let stat =
            statat(&self.folder.as_ref()?.descriptor, file, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        if !FileType::from_raw_mode(stat.st_mode).is_file() {
            return None;
        }
        Some(Stat {
            stamp: Stamp {
                size: stat.st_size as u64,
                modified_at: nanoseconds(stat.st_mtime, stat.st_mtime_nsec),
                changed_at: nanoseconds(stat.st_ctime, stat.st_ctime_nsec),
            },
            is_executable: stat.st_mode & 0o100 != 0,
        })
    }
}

#[cfg(not(unix))]
impl<'a> StatReader<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root }
    }

    pub fn regular_file(&mut self, name: &[u8]) -> Option<Stat> {
        let metadata = self.root.join(path_of_bytes(name)).symlink_metadata().ok();
        metadata.filter(Metadata::is_file).as_ref().map(Stat::of)
    }
}
