//! Notes when an agent last called, and sweeps the gate state of sessions that are long over.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use super::Session;
use crate::base::files;
use crate::ledger::Ledger;
use crate::project::sessions::GATE_FOLDER;

const LAST_CALL: &str = "last-call";
const LAST_SWEEP: &str = "last-sweep";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A session resumed after this long has to read the rules again.
const GATE_STATE_LIFETIME: Duration = DAY.saturating_mul(14);
/// What a sweep leaves undone falls to the next session start.
const SWEEP_TIME: Duration = Duration::from_millis(200);

/// To within a minute.
pub fn last_call(root: &Path, platform: &str) -> Option<SystemTime> {
    modified(&root.join(platform).join(LAST_CALL))
}

/// When anything in the session's folder last changed.
pub fn last_activity(ledger: &Ledger) -> Option<SystemTime> {
    newest_file_in(ledger.dir()).max(newest_file_in(&ledger.dir().join(GATE_FOLDER)))
}

impl Session {
    pub fn note_call(&self) {
        let marker = self.ledger.root().join(self.ledger.platform()).join(LAST_CALL);
        if is_older(modified(&marker), Duration::from_secs(60)) {
            touch(&marker);
        }
    }

    /// At most once a day. Ledgers stay: only `prune` removes them.
    pub fn sweep_old_sessions(&self) {
        let platform_folder = self.ledger.root().join(self.ledger.platform());
        let marker = platform_folder.join(LAST_SWEEP);
        if !is_older(modified(&marker), DAY) {
            return;
        }
        let started = Instant::now();
        for entry in fs::read_dir(&platform_folder).into_iter().flatten().flatten() {
            let gate = entry.path().join(GATE_FOLDER);
            let last_used = modified(&gate.join(super::SENTINEL));
            let is_real_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_real_folder && last_used.is_some() && is_older(last_used, GATE_STATE_LIFETIME) {
                // The second removal succeeds only where there was no ledger.
                let _ = fs::remove_dir_all(&gate).and_then(|()| fs::remove_dir(entry.path()));
                if started.elapsed() > SWEEP_TIME {
                    return;
                }
            }
        }
        touch(&marker);
    }
}

fn newest_file_in(folder: &Path) -> Option<SystemTime> {
    let entries = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| entry.metadata().ok());
    entries.filter(fs::Metadata::is_file).filter_map(|metadata| metadata.modified().ok()).max()
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn is_older(time: Option<SystemTime>, age: Duration) -> bool {
    time.is_none_or(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// A failure here shows itself in the writes that matter.
fn touch(path: &Path) {
    let _ = files::private_options()
        .write(true)
        .open(path)
        .and_then(|file| file.set_modified(SystemTime::now()));
}
