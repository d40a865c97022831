//! Sweeps away the gate state of sessions that are long over.

use std::time::{Duration, Instant};

use super::removal::{self, Part};
use crate::session::housekeeping::{
    DAY, GATE_STATE_LIFETIME, LAST_SWEEP, is_older, modified, touch,
};
use crate::session::{self, SENTINEL, Session};

/// What a sweep leaves undone falls to the next session start.
const SWEEP_TIME: Duration = Duration::from_millis(200);

/// Goes through the sessions of the same agent as `own`, at most once a day. Their ledgers stay, since only `prune`
/// removes those.
pub fn remove_old_gate_state(own: &Session) {
    let platform_folder = own.root().join(own.platform());
    let marker = platform_folder.join(LAST_SWEEP);
    if !is_older(modified(&marker), DAY) {
        return;
    }
    let started = Instant::now();
    for id in session::folders_in(&platform_folder) {
        let other = own.sibling(&id);
        if is_over(&other) {
            // What cannot be removed today is tried again tomorrow.
            let _ = removal::remove_if(&other, Part::GateState, || is_over(&other));
            if started.elapsed() > SWEEP_TIME {
                return;
            }
        }
    }
    touch(&marker);
}

fn is_over(session: &Session) -> bool {
    let last_saved = modified(&session.path(SENTINEL));
    last_saved.is_some() && is_older(last_saved, GATE_STATE_LIFETIME)
}
