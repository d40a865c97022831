//! A snapshot in a session's folder: one line of JSON with notes about it, and then its own text.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::problem::Result;
use crate::base::{files, limits};
use crate::project::snapshot::Snapshot;
use crate::session::Session;

/// How the name begins of a snapshot that was taken as the agent began to run a proof.
pub const RUN_PREFIX: &str = "run-";
pub(super) const ENDING: &str = ".snapshot";
/// This ends the file, and shows that a crash has not cut it short.
const END_MARK: char = '\n';

impl Session {
    pub fn save_snapshot(
        &self,
        name: &str,
        notes: &impl Serialize,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let notes = serde_json::to_string(notes).unwrap_or_default();
        let text = format!("{notes}\n{}{END_MARK}", snapshot.as_text());
        files::write_expendable(&self.path(&format!("{name}{ENDING}")), text.as_bytes())
    }

    /// `None` if the file is absent or damaged.
    pub fn load_snapshot<T: DeserializeOwned>(&self, name: &str) -> Option<(T, Snapshot)> {
        let path = self.path(&format!("{name}{ENDING}"));
        let mut text =
            String::from_utf8(files::read_bytes(&path, limits::BINARY_BYTES).ok()??).ok()?;
        text.pop().filter(|last| *last == END_MARK)?;
        let end = text.find('\n')?;
        let notes = serde_json::from_str(text.drain(..=end).as_str()).ok()?;
        Some((notes, Snapshot::from_text(text)))
    }

    /// Removes the snapshots whose names begin with `start`. Any that stays goes with the session.
    pub fn remove_snapshots(&self, start: &str) {
        let is_wanted = |name: &str| name.starts_with(start) && name.ends_with(ENDING);
        for path in files::named_in(&self.folder, is_wanted) {
            let _ = std::fs::remove_file(path);
        }
    }
}
