//! `current-session.json`: the session of a platform that wrote last.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Ledger, STATE_FILE, UNKNOWN, encoding, folders_in, ids, storage};
use crate::base::problem::Result;
use crate::base::{clock, files};
use crate::project::sessions::POINTER_FILE;

const SCHEMA: &str = "session-intent-current.v1";

fn path(root: &Path, platform: &str) -> PathBuf {
    root.join(ids::safe(platform, UNKNOWN)).join(POINTER_FILE)
}

pub fn current_session(root: &Path, platform: &str) -> Option<String> {
    let pointer = storage::read_object(&path(root, platform))?;
    let session = ids::safe(pointer.get("session_id")?.as_str()?, "");
    (pointer.get("schema_version")? == SCHEMA && !session.is_empty()).then_some(session)
}

/// The platform whose pointer was written last.
pub fn newest_platform(root: &Path) -> Option<String> {
    let written = |platform: &String| path(root, platform).metadata().ok()?.modified().ok();
    let platforms = folders_in(root).into_iter();
    platforms.filter(|platform| current_session(root, platform).is_some()).max_by_key(written)
}

impl Ledger {
    /// Makes this the session that commands mean when none is named, and records nothing.
    pub fn make_current(&self) -> Result<()> {
        self.prepare_folder()?;
        self.write_pointer(&clock::utc_now())
    }

    /// The pointer file, while it names this session.
    pub fn pointer_to_it(&self) -> Option<PathBuf> {
        let is_current =
            current_session(&self.root, &self.platform).as_ref() == Some(&self.session);
        is_current.then(|| path(&self.root, &self.platform))
    }

    pub(super) fn write_pointer(&self, now: &str) -> Result<()> {
        if self.session == UNKNOWN {
            return Ok(());
        }
        let pointer = json!({
            "schema_version": SCHEMA, "platform": self.platform, "session_id": self.session,
            "state_path": self.dir.join(STATE_FILE).to_string_lossy(), "updated_at": now,
        });
        files::write_expendable(&path(&self.root, &self.platform), &encoding::document(&pointer))
    }
}
