//! A snapshot in a session's folder: one line of JSON with notes about it, and then its own text.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::problem::Result;
use crate::base::{files, limits};
use crate::session::Session;
use crate::worktree::snapshot::Snapshot;

pub const SNAPSHOT_ENDING: &str = ".snapshot";
/// This ends the file, and shows that a crash has not cut it short.
const END_MARK: char = '\n';

impl Session {
    pub fn save_snapshot(
        &self,
        name: &str,
        notes: &impl Serialize,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let name = format!("{name}{SNAPSHOT_ENDING}");
        let mut bytes = self.encode(&name, notes)?;
        bytes.push(b'\n');
        bytes.extend(snapshot.as_text().as_bytes());
        bytes.push(END_MARK as u8);
        files::write_expendable(&self.path(&name), &bytes)
    }

    /// `None` if the file is absent or damaged.
    pub fn load_snapshot<T: DeserializeOwned>(&self, name: &str) -> Option<(T, Snapshot)> {
        let path = self.path(&format!("{name}{SNAPSHOT_ENDING}"));
        let mut text =
            String::from_utf8(files::read_bytes(&path, limits::BINARY_BYTES).ok()??).ok()?;
        text.pop().filter(|last| *last == END_MARK)?;
        let end = text.find('\n')?;
        let notes = serde_json::from_str(text.drain(..=end).as_str()).ok()?;
        Some((notes, Snapshot::from_text(text)))
    }

    pub fn snapshot_names(&self, start: &str) -> Vec<String> {
        let paths = files::named_in(self.gate_dir(), |name| name.starts_with(start));
        let name_of = |path: &PathBuf| {
            Some(path.file_name()?.to_str()?.strip_suffix(SNAPSHOT_ENDING)?.to_owned())
        };
        paths.iter().filter_map(name_of).collect()
    }

    /// One that cannot be removed goes with the session.
    pub fn remove_snapshot(&self, name: &str) {
        let _ = std::fs::remove_file(self.path(&format!("{name}{SNAPSHOT_ENDING}")));
    }
}
