//! Tells when an agent last called, and when a session was last active, by the times of files.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Session;
use crate::base::files;

pub const LAST_CALL: &str = "last-call";
pub const LAST_SWEEP: &str = "last-sweep";

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A session resumed after this long has to read the rules again.
pub const GATE_STATE_LIFETIME: Duration = DAY.saturating_mul(14);

/// When a hook of this agent last ran, to within a minute.
pub fn last_call(root: &Path, platform: &str) -> Option<SystemTime> {
    modified(&root.join(platform).join(LAST_CALL))
}

impl Session {
    /// When anything in the session's folder last changed.
    pub fn last_activity(&self) -> Option<SystemTime> {
        newest_file_in(&self.dir).max(newest_file_in(&self.gate_dir))
    }

    pub fn note_call(&self) {
        let marker = self.root.join(&self.platform).join(LAST_CALL);
        if is_older(modified(&marker), Duration::from_secs(60)) {
            touch(&marker);
        }
    }
}

fn newest_file_in(folder: &Path) -> Option<SystemTime> {
    let mut newest = None;
    // An entry that vanishes while we look has no time to give.
    for entry in fs::read_dir(folder).ok()?.flatten() {
        if let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            newest = newest.max(metadata.modified().ok());
        }
    }
    newest
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

/// What never happened is older than any age, and a time in the future is not.
pub fn is_older(time: Option<SystemTime>, age: Duration) -> bool {
    time.is_none_or(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// A failure is ignored here, since its cause also fails the writes that matter, which report it.
pub fn touch(path: &Path) {
    let _ = files::open_private(path, fs::File::options().write(true))
        .and_then(|file| file.set_modified(SystemTime::now()));
}
