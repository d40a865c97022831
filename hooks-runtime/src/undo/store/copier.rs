//! Makes one point: copies files within the limits, and says of each that it could not copy why not.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::Instant;

use super::point::{ABSENT, Age, Content, Entry, Hindrance, Point};
use super::room::{POINT_BYTES, POINT_TIME, room_for};
use super::{OBJECTS, Store, encoded, pour, write, writes};
use crate::base::files::{self, Lock, Stamp};
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::{Problem, Result};
use crate::base::{clock, names, text};
use crate::undo::IsGuarded;
use crate::undo::paths::{is_touched_since, look_at};

/// The coarsest file systems keep time in steps of two seconds. A younger file could change again and keep its stamp.
const SETTLING_MICROS: i64 = 2_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// An agent is waiting.
    Quick,
    /// The files are about to be replaced, so this takes what time it needs and waits for the disk.
    Thorough,
}

/// It holds the store's lock.
pub struct Copier<'a> {
    store: &'a Store,
    is_guarded: IsGuarded<'a>,
    pace: Pace,
    began: Instant,
    /// What all stores had free when this began.
    free_bytes: u64,
    written_bytes: u64,
    /// Once the store has refused a write, no other file is tried.
    failure: Option<Hindrance>,
    _lock: Lock,
}

impl<'a> Copier<'a> {
    pub fn new(store: &'a Store, is_guarded: IsGuarded<'a>, pace: Pace) -> Result<Self> {
        let lock = store.lock()?;
        let mut copier = Self {
            store,
            is_guarded,
            pace,
            began: Instant::now(),
            free_bytes: 0,
            written_bytes: 0,
            failure: None,
            _lock: lock,
        };
        if store.is_standby {
            copier.failure =
                Some(Hindrance::Failed("the home folder could not be written".to_owned()));
        } else {
            copier.free_bytes = store.make_room();
            copier.began = Instant::now();
        }
        Ok(copier)
    }

    /// `None` for a named pipe or a device, which has no content to lose.
    pub fn copy(
        &mut self,
        name: String,
        path: &Path,
        metadata: &Metadata,
        age: Age,
    ) -> Option<Entry> {
        let content = if metadata.is_file() {
            self.copy_file(path, metadata).unwrap_or_else(Content::NotCopied)
        } else {
            without_bytes(path, metadata)?
        };
        let is_settled = !is_touched_since(metadata, clock::micros_now() - SETTLING_MICROS);
        Some(Entry {
            name,
            content,
            age,
            stamp: is_settled.then(|| Stamp::of(metadata)),
            moved_from: None,
        })
    }

    /// Whether `earlier`, from a point of this `time`, still is a copy of the file. Nothing is read for that.
    pub fn still_has(&self, earlier: &Entry, time: i64, path: &Path, metadata: &Metadata) -> bool {
        let Content::Copied { sha256, size, .. } = &earlier.content else { return false };
        earlier.stamp == Some(Stamp::of(metadata))
            && !(self.is_guarded)(path)
            && self
                .store
                .object(sha256)
                .metadata()
                .is_ok_and(|copy| copy.len() == *size && !is_touched_since(&copy, time))
    }

    /// Copies a version of the file at `path` that is not on the disk.
    pub fn copy_version(&mut self, path: &Path, bytes: &[u8], size: u64, mode: u32) -> Content {
        let sha256 = text::sha256_hex(bytes);
        let mut stored = self.admit(path, size);
        if stored.is_ok() && !self.has_object(&sha256) {
            stored = self.add_object(&mut &*bytes, size).map(drop);
        }
        stored.map_or_else(Content::NotCopied, |()| Content::Copied { sha256, size, mode })
    }

    /// A damaged one does not count, and so is written anew.
    fn has_object(&self, sha256: &str) -> bool {
        self.store.read_copy(sha256, &mut io::sink()).is_ok()
    }

    fn copy_file(&mut self, path: &Path, metadata: &Metadata) -> Result<Content, Hindrance> {
        self.admit(path, metadata.len())?;
        let unreadable = |error| failed(&Problem::io(path, "read it", &error));

        let (mut sha256, mut size) = digest_of(path).map_err(unreadable)?;
        if !self.has_object(&sha256) {
            let mut file = files::open_to_read(path).map_err(unreadable)?;
            (sha256, size) = self.add_object(&mut file, size)?;
        }
        Ok(Content::Copied { sha256, size, mode: mode_of(metadata) })
    }

    fn admit(&self, path: &Path, size: u64) -> Result<(), Hindrance> {
        if (self.is_guarded)(path) {
            Err(Hindrance::Guarded)
        } else if size > COPIED_FILE_BYTES {
            Err(Hindrance::TooLarge)
        } else if self.pace == Pace::Quick && self.began.elapsed() > POINT_TIME {
            Err(Hindrance::OutOfTime)
        } else {
            Ok(())
        }
    }

    fn add_object(
        &mut self,
        source: &mut dyn Read,
        expected_size: u64,
    ) -> Result<(String, u64), Hindrance> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let needed = self.written_bytes + room_for(expected_size);
        if needed > POINT_BYTES {
            return Err(Hindrance::PointFull);
        }
        if needed > self.free_bytes {
            return Err(Hindrance::StoreFull);
        }

        match self.write_object(source) {
            Ok(Some((sha256, size))) => {
                self.written_bytes += room_for(size);
                Ok((sha256, size))
            }
            Ok(None) => Err(Hindrance::TooLarge),
            Err(error) => {
                let failure = failed(&Problem::io(&self.store.folder, "write a copy", &error));
                Err(self.failure.insert(failure).clone())
            }
        }
    }

    /// The object is named by what was really written. It is `None` for a file that has grown over the limit.
    fn write_object(&self, source: &mut dyn Read) -> io::Result<Option<(String, u64)>> {
        writes::permit()?;
        let mut temporary = tempfile::NamedTempFile::new_in(self.store.folder.join(OBJECTS))?;
        files::give_to_folders_owner(temporary.path());
        let (sha256, size) =
            pour(&mut source.take(COPIED_FILE_BYTES + 1), temporary.as_file_mut())?;
        if size > COPIED_FILE_BYTES {
            return Ok(None);
        }
        if self.pace == Pace::Thorough {
            temporary.as_file().sync_all()?;
        }

        writes::permit()?;
        temporary.persist(self.store.object(&sha256)).map_err(|failed| failed.error)?;
        Ok(Some((sha256, size)))
    }

    /// Saves `point` in `turn`, or else as the first of a new one. Returns its id, which is its time and so sorts by it.
    pub fn save(&mut self, turn: Option<&str>, point: &Point) -> Result<String> {
        let mut time = point.time;
        let (id, folder, path) = loop {
            let id = format!("{time:013x}");
            let folder = self.store.turn_folder(turn.unwrap_or(&id));
            let path = folder.join(format!("{id}.json"));
            if !path.exists() {
                break (id, folder, path);
            }
            time += 1;
        };

        let bytes = encoded(point);
        let added = std::mem::take(&mut self.written_bytes) + room_for(bytes.len() as u64);
        self.store.note_size(self.store.size().saturating_add(added))?;
        if !folder.is_dir() {
            files::create_private_dir(&folder)?;
        }
        write(&path, &bytes)?;
        if self.pace == Pace::Thorough {
            let synced =
                fs::File::options().write(true).open(&path).and_then(|file| file.sync_all());
            synced.map_err(|error| Problem::io(&path, "write it", &error))?;
        }
        Ok(id)
    }
}

fn failed(problem: &Problem) -> Hindrance {
    Hindrance::Failed(problem.to_string())
}

fn digest_of(path: &Path) -> io::Result<(String, u64)> {
    pour(&mut files::open_to_read(path)?.take(COPIED_FILE_BYTES + 1), &mut io::sink())
}

/// A link or a folder.
fn without_bytes(path: &Path, metadata: &Metadata) -> Option<Content> {
    if !metadata.is_symlink() {
        return metadata.is_dir().then_some(Content::Folder);
    }
    Some(match path.read_link() {
        Ok(target) => Content::Link { target: names::from_path(&target).into_owned() },
        Err(error) => Content::NotCopied(failed(&Problem::io(path, "read it", &error))),
    })
}

#[cfg(unix)]
pub fn mode_of(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o777
}

#[cfg(not(unix))]
pub fn mode_of(_: &Metadata) -> u32 {
    0o644
}

/// That of [`Content::fingerprint`], for what is at `path` now. What cannot or may not be read goes by its stamp.
pub fn fingerprint_of(path: &Path, is_guarded: IsGuarded<'_>) -> String {
    let metadata = match look_at(path) {
        Ok(Some(metadata)) => metadata,
        Ok(None) => return ABSENT.to_owned(),
        Err(error) => return format!("unknown {}", error.kind()),
    };
    let content = if !metadata.is_file() {
        without_bytes(path, &metadata)
    } else if metadata.len() <= COPIED_FILE_BYTES && !is_guarded(path) {
        digest_of(path).ok().map(|(sha256, size)| Content::Copied {
            sha256,
            size,
            mode: mode_of(&metadata),
        })
    } else {
        None
    };
    content
        .and_then(|content| content.fingerprint())
        .unwrap_or_else(|| format!("stamp {}", Stamp::of(&metadata)))
}
