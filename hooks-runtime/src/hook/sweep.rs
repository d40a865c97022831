//! Sweeps away the gate state of sessions that are long over.

use std::fs;
use std::time::{Duration, Instant};

use super::removal::Part;
use crate::ledger::Ledger;
use crate::project::sessions::GATE_FOLDER;
use crate::session::Session;
use crate::session::housekeeping::{LAST_SWEEP, is_older, modified, touch};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A session resumed after this long has to read the rules again.
pub const GATE_STATE_LIFETIME: Duration = DAY.saturating_mul(14);
/// What a sweep leaves undone falls to the next session start.
const SWEEP_TIME: Duration = Duration::from_millis(200);

impl Session {
    /// Removes the gate state of sessions that are long over, at most once a day. Their ledgers stay,
    /// since only `prune` removes those.
    pub fn sweep_old_sessions(&self) {
        let platform_folder = self.ledger.root().join(self.ledger.platform());
        let marker = platform_folder.join(LAST_SWEEP);
        if !is_older(modified(&marker), DAY) {
            return;
        }
        let started = Instant::now();
        for entry in fs::read_dir(&platform_folder).into_iter().flatten().flatten() {
            let sentinel = entry.path().join(GATE_FOLDER).join(crate::session::SENTINEL);
            let is_over =
                || modified(&sentinel).is_some_and(|it| is_older(Some(it), GATE_STATE_LIFETIME));
            if is_over() && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let name = entry.file_name();
                let ledger = Ledger::new(
                    self.ledger.root(),
                    self.ledger.platform(),
                    &name.to_string_lossy(),
                );
                // What cannot be removed today is tried again tomorrow.
                let _ = Session::beside(ledger).remove_if(Part::GateState, is_over);
                if started.elapsed() > SWEEP_TIME {
                    return;
                }
            }
        }
        touch(&marker);
    }
}
