//! Makes one point: copies files within the limits, and says of each that it could not copy why not.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::Instant;

use super::fingerprint::{link_or_folder, mode_of};
use super::hashing::{Hashed, copy_and_hash, hash_file};
use super::point::{Age, Content, Entry, NoCopyReason, Point};
use super::room::{POINT_BYTES, POINT_TIME};
use super::{OBJECTS, Store, encoded, write, writes};
use crate::base::files::{self, Lock, Stamp, room_for};
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::{Problem, Result};
use crate::base::{clock, text};
use crate::undo::IsGuarded;
use crate::undo::paths::is_touched_since;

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
    failure: Option<NoCopyReason>,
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
                Some(NoCopyReason::Failed("the home folder could not be written".to_owned()));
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
            link_or_folder(path, metadata)?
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
        if earlier.stamp != Some(Stamp::of(metadata)) || (self.is_guarded)(path) {
            return false;
        }
        let Ok(copy) = self.store.object(sha256).metadata() else { return false };
        copy.len() == *size && !is_touched_since(&copy, time)
    }

    /// Copies a version of the file at `path` that is not on the disk.
    pub fn copy_version(&mut self, path: &Path, bytes: &[u8], size: u64, mode: u32) -> Content {
        let sha256 = text::sha256_hex(bytes);
        if let Err(why) = self.check_limits(path, size) {
            return Content::NotCopied(why);
        }
        if !self.has_object(&sha256)
            && let Err(why) = self.add_object(&mut &*bytes, size)
        {
            return Content::NotCopied(why);
        }
        Content::Copied { sha256, size, mode }
    }

    /// A damaged one does not count, and so is written anew.
    fn has_object(&self, sha256: &str) -> bool {
        self.store.read_copy(sha256, &mut io::sink()).is_ok()
    }

    fn copy_file(&mut self, path: &Path, metadata: &Metadata) -> Result<Content, NoCopyReason> {
        self.check_limits(path, metadata.len())?;
        let unreadable = |error| NoCopyReason::failed(&Problem::io(path, "read it", &error));

        let mut hashed = hash_file(path).map_err(unreadable)?;
        if !self.has_object(&hashed.sha256) {
            let mut file = files::open_to_read(path).map_err(unreadable)?;
            hashed = self.add_object(&mut file, hashed.size)?;
        }
        Ok(Content::Copied { sha256: hashed.sha256, size: hashed.size, mode: mode_of(metadata) })
    }

    fn check_limits(&self, path: &Path, size: u64) -> Result<(), NoCopyReason> {
        if (self.is_guarded)(path) {
            Err(NoCopyReason::Guarded)
        } else if size > COPIED_FILE_BYTES {
            Err(NoCopyReason::TooLarge)
        } else if self.pace == Pace::Quick && self.began.elapsed() > POINT_TIME {
            Err(NoCopyReason::OutOfTime)
        } else {
            Ok(())
        }
    }

    fn add_object(
        &mut self,
        source: &mut dyn Read,
        expected_size: u64,
    ) -> Result<Hashed, NoCopyReason> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let needed = self.written_bytes + room_for(expected_size);
        if needed > POINT_BYTES {
            return Err(NoCopyReason::PointFull);
        }
        if needed > self.free_bytes {
            return Err(NoCopyReason::StoreFull);
        }

        match self.write_object(source) {
            Ok(Some(written)) => {
                self.written_bytes += room_for(written.size);
                Ok(written)
            }
            Ok(None) => Err(NoCopyReason::TooLarge),
            Err(error) => {
                let failure =
                    NoCopyReason::failed(&Problem::io(&self.store.folder, "write a copy", &error));
                self.failure = Some(failure.clone());
                Err(failure)
            }
        }
    }

    /// The object is named by what was really written. It is `None` for a file that has grown over the limit.
    fn write_object(&self, source: &mut dyn Read) -> io::Result<Option<Hashed>> {
        writes::permit()?;
        let mut temporary = tempfile::NamedTempFile::new_in(self.store.folder.join(OBJECTS))?;
        files::give_to_folders_owner(temporary.path());
        let written =
            copy_and_hash(&mut source.take(COPIED_FILE_BYTES + 1), temporary.as_file_mut())?;
        if written.size > COPIED_FILE_BYTES {
            return Ok(None);
        }
        if self.pace == Pace::Thorough {
            temporary.as_file().sync_all()?;
        }

        writes::permit()?;
        temporary.persist(self.store.object(&written.sha256)).map_err(|failed| failed.error)?;
        Ok(Some(written))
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
