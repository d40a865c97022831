//! Keeps the stores of all checkouts within their limits of age and size.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{LOCK, OBJECTS, RUNNING, Store, TURNS, write};
use crate::base::files::{self, Lock, room_for};
use crate::base::limits::{self, MB};
use crate::base::problem::Result;
use crate::session::folders_in;
use crate::session::housekeeping::{DAY, is_older, modified, touch};

pub const POINT_TIME: Duration = Duration::from_secs(2);
pub const POINT_BYTES: u64 = 500 * MB;
pub const MOST_BYTES: u64 = 2048 * MB;
const LIFETIME: Duration = DAY.saturating_mul(14);

/// Once old turns have to go, enough go that the next few points need not do it again.
const BYTES_AFTER_CLEARING: u64 = MOST_BYTES - POINT_BYTES - 250 * MB;
/// A turn that was active this lately may still be running, and stays whatever room it takes.
const RECENT: Duration = Duration::from_secs(60 * 60);

const SIZE: &str = "size";
const LAST_CLEARING: &str = "last-clearing";
const DIGEST_KEY: &[u8] = br#""sha256":""#;
const DIGEST_LENGTH: usize = 64;

pub struct Usage {
    pub bytes: u64,
    pub points: usize,
}

/// These sort by age, oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TurnFolder {
    /// The time of the turn's last point or stop.
    changed_at: Option<SystemTime>,
    path: PathBuf,
}

impl Store {
    pub fn usage(&self) -> Usage {
        let points = self.turns().map(|turn| self.points_in(&turn).len()).sum();
        Usage { bytes: self.measured_size(), points }
    }

    fn measured_size(&self) -> u64 {
        let sizes = files::all_below(&self.folder)
            .into_iter()
            .filter_map(|path| path.symlink_metadata().ok());
        sizes.map(|metadata| room_for(metadata.len())).sum()
    }

    /// The size that was last noted, which spares each call a look at every copy. Without a note, it is measured.
    pub(super) fn size(&self) -> u64 {
        let noted = files::read_text(&self.folder.join(SIZE)).ok().flatten();
        noted.and_then(|text| text.parse().ok()).unwrap_or_else(|| self.measured_size())
    }

    pub(super) fn note_size(&self, bytes: u64) -> Result<()> {
        write(&self.folder.join(SIZE), bytes.to_string().as_bytes())
    }

    /// Removes what is too old, and the oldest of the rest if a whole point would not fit. Returns the room that is
    /// then free. This store must be locked.
    pub(super) fn make_room(&self) -> u64 {
        let Some(home) = self.folder.parent() else { return 0 };
        let stores: Vec<_> =
            folders_in(home).iter().map(|name| Self::at(home.join(name))).collect();
        let mut taken = total_size(&stores);

        let marker = home.join(LAST_CLEARING);
        if taken > MOST_BYTES - POINT_BYTES || is_older(modified(&marker), DAY) {
            self.clear(&stores);
            touch(&marker);
            taken = total_size(&stores);
        }
        MOST_BYTES.saturating_sub(taken)
    }

    /// A store that another process is using is left for the next time, and so is what cannot be removed.
    fn clear(&self, stores: &[Self]) {
        let mut locks = Vec::new();
        let mut free = Vec::new();
        for store in stores {
            if store.folder == self.folder {
                free.push(store);
            } else if let Ok(Some(lock)) = Lock::if_free(&store.folder.join(LOCK)) {
                locks.push(lock);
                free.push(store);
            }
        }

        remove_old_turns(&free, stores);
        for store in free {
            if store.folder != self.folder && store.turn_folders().is_empty() {
                let _ = store.remove();
            }
        }
    }

    fn turn_folders(&self) -> Vec<TurnFolder> {
        let paths =
            folders_in(&self.folder.join(TURNS)).into_iter().map(|id| self.turn_folder(&id));
        paths.map(|path| TurnFolder { changed_at: modified(&path), path }).collect()
    }

    /// What cannot be removed now only takes room until the next clearing, which also measures the size again.
    fn remove_unused(&self) {
        for file in files::named_in(&self.folder.join(RUNNING), |_| true) {
            if is_older(modified(&file), LIFETIME) {
                let _ = fs::remove_file(file);
            }
        }
        // A point that cannot be read may need any object.
        if let Ok(used) = digests_below(&self.folder.join(TURNS)) {
            let objects = self.folder.join(OBJECTS);
            for file in files::named_in(&objects, |name| !used.contains(name.as_bytes())) {
                let _ = fs::remove_file(file);
            }
        }
        let _ = self.note_size(self.measured_size());
    }
}

/// Removes from the `free` stores the turns that are too old. Then the oldest quarter of the rest goes, again and
/// again, until `all` stores together are small enough. A turn that cannot be removed is tried again the next time.
fn remove_old_turns(free: &[&Store], all: &[Store]) {
    let mut turns: Vec<_> = free.iter().flat_map(|store| store.turn_folders()).collect();
    turns.sort();
    let mut count = turns.partition_point(|turn| is_older(turn.changed_at, LIFETIME));
    let first_recent = turns.partition_point(|turn| is_older(turn.changed_at, RECENT));
    let mut removable = &turns[..first_recent];
    loop {
        let (going, staying) = removable.split_at(count);
        for turn in going {
            let _ = fs::remove_dir_all(&turn.path);
        }
        for store in free {
            store.remove_unused();
        }
        if staying.is_empty() || total_size(all) <= BYTES_AFTER_CLEARING {
            break;
        }
        removable = staying;
        count = staying.len().div_ceil(4);
    }
}

fn total_size(stores: &[Store]) -> u64 {
    stores.iter().map(Store::size).fold(0, u64::saturating_add)
}

/// The records are searched and not parsed, so that a damaged one, or one of a later format, keeps its objects.
fn digests_below(folder: &Path) -> Result<HashSet<Vec<u8>>> {
    let mut digests = HashSet::new();
    for path in files::all_below(folder) {
        let Some(bytes) = files::read_bytes(&path, limits::BINARY_BYTES)? else { continue };
        for at in memchr::memmem::find_iter(&bytes, DIGEST_KEY) {
            let start = at + DIGEST_KEY.len();
            digests.extend(bytes.get(start..start + DIGEST_LENGTH).map(<[u8]>::to_vec));
        }
    }
    Ok(digests)
}
