//! Keeps the copies of all checkouts within their limits of size and age.

use std::time::{Duration, SystemTime};

use super::disk;
use super::place::Place;
use crate::base::files;
use crate::base::limits::{self, MB};

const GB: u64 = 1024 * MB;

/// These two are for the files of one copy, without what is built there.
pub const MOST_BYTES: u64 = 4 * GB;
pub const MOST_FILES: usize = 400_000;
pub const MOST_BYTES_IN_ALL: u64 = 12 * GB;
/// A copy leaves as much of the disk free as it writes, but need not leave more than this.
const SPARE_BYTES: u64 = 2 * GB;
const LIFETIME: Duration = Duration::from_hours(14 * 24);

struct Neighbour {
    place: Place,
    bytes: u64,
    used_at: SystemTime,
}

impl Neighbour {
    fn at(place: Place) -> Self {
        let note = place.size_note();
        let noted = files::read_text(&note).ok().flatten().and_then(|text| text.parse().ok());
        let used_at = note.metadata().and_then(|metadata| metadata.modified());
        Self {
            bytes: noted.unwrap_or_else(|| place.measured_size()),
            used_at: used_at.unwrap_or(SystemTime::UNIX_EPOCH),
            place,
        }
    }

    fn is_abandoned(&self) -> bool {
        self.used_at.elapsed().is_ok_and(|age| age > LIFETIME) || self.place.is_project_gone()
    }

    /// Whether it is gone. One that is in use stays.
    fn try_to_remove(&self) -> bool {
        self.place.lock_if_free().is_some_and(|lock| self.place.remove_locked(lock).is_ok())
    }
}

/// Makes room for a copy whose files take `bytes`, of which `bytes_to_write` are not there yet.
pub fn make(place: &Place, bytes: u64, bytes_to_write: u64) -> Result<(), String> {
    let mut built = disk::size_of(&place.cargo());
    if bytes + built > MOST_BYTES_IN_ALL {
        disk::remove(&place.cargo()).map_err(disk::cannot_copy(&place.cargo()))?;
        built = 0;
    }

    let mut neighbours: Vec<_> = place.others().into_iter().map(Neighbour::at).collect();
    neighbours.sort_by_key(|neighbour| neighbour.used_at);
    let sizes = neighbours.iter().map(|neighbour| neighbour.bytes);
    let mut total = sizes.fold(bytes + built, u64::saturating_add);
    for neighbour in &neighbours {
        if (total > MOST_BYTES_IN_ALL || neighbour.is_abandoned()) && neighbour.try_to_remove() {
            total = total.saturating_sub(neighbour.bytes);
        }
    }
    if total > MOST_BYTES_IN_ALL {
        let limit = limits::describe(MOST_BYTES_IN_ALL);
        return Err(format!("the copies of other projects are in use, and all may take {limit}"));
    }

    let free = fs4::available_space(place.folder()).map_err(disk::cannot_copy(place.folder()))?;
    if free < bytes_to_write + bytes_to_write.min(SPARE_BYTES) {
        return Err("the disk has no room for a copy of the project".to_owned());
    }
    write_note(place, bytes + built);
    Ok(())
}

/// After a run, which may have built more.
pub fn note_size(place: &Place, bytes: u64) {
    write_note(place, bytes + disk::size_of(&place.cargo()));
}

/// Without the note, the copy is measured, and is the first to go.
fn write_note(place: &Place, bytes: u64) {
    let _ = files::write_expendable(&place.size_note(), bytes.to_string().as_bytes());
}
