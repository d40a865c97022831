//! The runs of proofs that the agent has begun in its own shell, and whose ends we have not seen.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::session::Session;
use crate::worktree::snapshot::Snapshot;

/// The name of each run's snapshot begins with this.
pub const PREFIX: &str = "run-";

/// What is noted as a run begins. Afterwards a client may name the folder that the command ended in, so
/// only now can we tell which proof it is.
#[derive(Serialize, Deserialize)]
pub struct Start {
    pub definition: String,
    pub checkout: PathBuf,
    /// In microseconds since the Unix epoch.
    pub at: i64,
}

/// Removes the open runs in `checkout`, and returns each with the files as they were when it began.
pub fn close(session: &Session, checkout: &Path) -> Vec<(Start, Snapshot)> {
    let close = |name: String| {
        let (start, before) = session.load_snapshot::<Start>(&name)?;
        (start.checkout == checkout).then(|| {
            session.remove_snapshot(&name);
            (start, before)
        })
    };
    session.snapshot_names(PREFIX).into_iter().filter_map(close).collect()
}
