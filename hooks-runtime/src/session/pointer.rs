//! `current-session.json`: the session of a platform that wrote last. Ghost-ALICE reads and writes it too.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Session, UNKNOWN, folders_in, housekeeping};
use crate::base::problem::Result;
use crate::base::{clock, files, text};
use crate::project::sessions::{POINTER_FILE, STATE_FILE};

const SCHEMA: &str = "session-intent-current.v1";

fn path(root: &Path, platform: &str) -> PathBuf {
    root.join(text::safe_id(platform, UNKNOWN)).join(POINTER_FILE)
}

/// A pointer that cannot be read names none.
pub fn current_session(root: &Path, platform: &str) -> Option<String> {
    let text = files::read_text(&path(root, platform)).ok()??;
    let pointer: Value = serde_json::from_str(&text).ok()?;
    let id = text::safe_id(pointer["session_id"].as_str()?, "");
    (pointer["schema_version"] == SCHEMA && !id.is_empty()).then_some(id)
}

/// The platform whose pointer was written last.
pub fn newest_platform(root: &Path) -> Option<String> {
    folders_in(root)
        .into_iter()
        .filter(|platform| current_session(root, platform).is_some())
        .max_by_key(|platform| housekeeping::modified(&path(root, platform)))
}

impl Session {
    /// The current session of `platform`, or else of the agent that wrote last.
    pub fn latest_in(root: &Path, platform: Option<&str>) -> Option<Self> {
        let platform = platform.map(str::to_owned).or_else(|| newest_platform(root))?;
        Some(Self::new(root, &platform, &current_session(root, &platform)?))
    }

    /// Makes this the session that commands mean when none is named.
    pub fn make_current(&self) -> Result<()> {
        self.prepare_folder()?;
        self.write_pointer(&clock::utc_now())
    }

    /// The session that commands mean instead of this one.
    pub fn other_current(&self) -> Option<Self> {
        current_session(&self.root, &self.platform)
            .filter(|id| *id != self.id)
            .map(|id| self.sibling(&id))
    }

    /// The pointer file, while it names this session.
    pub fn pointer_to_it(&self) -> Option<PathBuf> {
        let is_current = current_session(&self.root, &self.platform).as_ref() == Some(&self.id);
        is_current.then(|| path(&self.root, &self.platform))
    }

    pub fn write_pointer(&self, now: &str) -> Result<()> {
        if self.id == UNKNOWN {
            return Ok(());
        }
        let pointer = json!({
            "schema_version": SCHEMA,
            "platform": self.platform,
            "session_id": self.id,
            "state_path": self.dir.join(STATE_FILE).to_string_lossy(),
            "updated_at": now,
        });
        files::write_expendable(
            &path(&self.root, &self.platform),
            format!("{pointer:#}\n").as_bytes(),
        )
    }
}
