//! A snapshot in a session's folder: one line of JSON with notes about it, and then its own text.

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
        let name = file_name(name);
        let notes = self.encode(&name, notes)?;
        let parts = [&notes, b"\n".as_slice(), snapshot.as_text().as_bytes(), &[END_MARK as u8]];
        files::write_expendable_parts(&self.path(&name), &parts)
    }

    /// `None` if the file is absent or damaged.
    pub fn load_snapshot<T: DeserializeOwned>(&self, name: &str) -> Option<(T, Snapshot)> {
        let path = self.path(&file_name(name));
        let Ok(Some(bytes)) = files::read_bytes(&path, limits::BINARY_BYTES) else { return None };
        let mut text = String::from_utf8(bytes).ok()?;
        if text.pop() != Some(END_MARK) {
            return None;
        }

        let end_of_notes = text.find('\n')?;
        let notes = serde_json::from_str(&text[..end_of_notes]).ok()?;
        text.drain(..=end_of_notes);
        Some((notes, Snapshot::from_text(text)))
    }

    pub fn snapshot_names(&self, start: &str) -> Vec<String> {
        files::named_in(self.gate_dir(), |name| name.starts_with(start))
            .iter()
            .filter_map(|path| path.file_name()?.to_str()?.strip_suffix(SNAPSHOT_ENDING))
            .map(str::to_owned)
            .collect()
    }

    /// One that cannot be removed goes with the session.
    pub fn remove_snapshot(&self, name: &str) {
        let _ = std::fs::remove_file(self.path(&file_name(name)));
    }
}

fn file_name(snapshot_name: &str) -> String {
    format!("{snapshot_name}{SNAPSHOT_ENDING}")
}
