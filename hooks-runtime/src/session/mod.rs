//! One session of one agent: its folder, its lock, its state and its journal. Nothing here knows a feature.
//!
//! The hooks keep their files in `gate/`, beside the ledger. The manifest holds what the last start compiled from
//! the store, so that tool hooks never open that. The [`state`] holds what is true now. The guards have a file of their
//! own, so that they hold whatever becomes of those two. All three are a cache: a runtime that finds them in another
//! format makes them anew. The [`journal`] holds what has happened.

pub mod context;
pub mod context_loss;
pub mod format;
pub mod housekeeping;
pub mod journal;
pub mod lifecycle;
pub mod locked;
pub mod outbox;
mod pointer;
pub mod state;
pub mod tracing;
pub mod transcript;
pub mod turn;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::environment::Environment;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{limits, text};
use crate::project::sessions::{GATE_FOLDER, POINTER_FILE, prepare_state_root};
use crate::project::{Project, STATE_ROOT};

pub use housekeeping::last_call;
pub use pointer::{current_session, newest_platform};

/// The platform or session of a caller that names none.
pub const UNKNOWN: &str = "unknown";
pub const ROOT_VARIABLE: &str = "GHOST_ALICE_SESSION_INTENT_ROOT";
pub const SESSION_VARIABLE: &str = "GHOST_ALICE_SESSION_ID";

pub const MANIFEST: &str = "manifest.json";
/// This file holds the state.
pub const SENTINEL: &str = "sentinel.json";
pub const LOCK: &str = "lock";
pub const TOLD_OF_NO_INSTALL: &str = "told-of-no-install";

/// Its folder need not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Session {
    root: PathBuf,
    platform: String,
    id: String,
    dir: PathBuf,
    gate_dir: PathBuf,
}

#[derive(Debug)]
pub enum Stored<T> {
    Absent,
    Damaged,
    /// Another version wrote it, in a format that this one would misread.
    OtherFormat,
    Found(T),
}

impl<T> Stored<T> {
    pub fn found(self) -> Option<T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Damaged | Self::OtherFormat => None,
        }
    }

    pub fn is_found(&self) -> bool {
        matches!(self, Self::Found(_))
    }
}

impl Session {
    /// `root` is the folder of all sessions.
    pub fn new(root: &Path, platform: &str, id: &str) -> Self {
        let mut id = text::safe_id(id, UNKNOWN);
        if id.eq_ignore_ascii_case(POINTER_FILE) {
            id.push('_');
        }
        Self::in_folders(root, text::safe_id(platform, UNKNOWN), id)
    }

    fn in_folders(root: &Path, platform: String, id: String) -> Self {
        let dir = root.join(&platform).join(&id);
        Self { root: root.to_owned(), platform, id, gate_dir: dir.join(GATE_FOLDER), dir }
    }

    /// One for each folder that is in a session's place, whatever it holds, in path order.
    pub fn all_in(root: &Path) -> Vec<Self> {
        let mut sessions = Vec::new();
        for platform in folders_in(root) {
            for id in folders_in(&root.join(&platform)) {
                sessions.push(Self::in_folders(root, platform.clone(), id));
            }
        }
        sessions
    }

    /// Another session of the same agent.
    pub fn sibling(&self, id: &str) -> Self {
        Self::new(&self.root, &self.platform, id)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn platform(&self) -> &str {
        &self.platform
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// As people see it: `platform/id`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.platform, self.id)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn gate_dir(&self) -> &Path {
        &self.gate_dir
    }

    /// One of the hooks' own files.
    pub fn path(&self, name: &str) -> PathBuf {
        self.gate_dir.join(name)
    }

    /// The flags that choose this session in any command, each after a space.
    pub fn flags(&self, project: &Project, environment: &Environment) -> String {
        let flags = format!(
            " --platform {} --session-id {}",
            text::shell_word(&self.platform),
            text::shell_word(&self.id)
        );
        if self.root == project.path(STATE_ROOT) && environment.get_os(ROOT_VARIABLE).is_none() {
            return flags;
        }
        format!("{flags} --root {}", text::shell_word(&self.root.to_string_lossy()))
    }

    pub fn prepare_folder(&self) -> Result<()> {
        prepare_state_root(&self.root)?;
        if self.dir.is_dir() { Ok(()) } else { files::create_private_dir(&self.dir) }
    }

    /// Creates the folder if this is the session's first event.
    fn lock(&self) -> Result<Lock> {
        if !self.gate_dir.is_dir() {
            prepare_state_root(&self.root)?;
            files::create_private_dir(&self.gate_dir)?;
        }
        Lock::acquire(&self.path(LOCK), Lock::USUAL_WAIT)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Stored<T> {
        let bytes = match files::read_bytes(&self.path(name), limits::STATE_BYTES) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Stored::Absent,
            Err(_) => return Stored::Damaged,
        };
        // Checking the encoding once is faster than letting the parser check each string.
        let Ok(text) = str::from_utf8(&bytes) else { return Stored::Damaged };
        match serde_json::from_str(text) {
            Ok(value) => Stored::Found(value),
            Err(_) if format::is_another(text) => Stored::OtherFormat,
            Err(_) => Stored::Damaged,
        }
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        files::write_expendable(&self.path(name), &self.encode(name, value)?)
    }

    fn encode(&self, name: &str, value: &impl Serialize) -> Result<Vec<u8>> {
        serde_json::to_vec(value).map_err(|error| {
            Problem::in_file(
                &self.path(name),
                error.to_string(),
                "Use a project path that is valid Unicode.",
            )
        })
    }

    /// Notes that the user has been told why nothing is gated, and returns whether that is the first time in this
    /// session.
    pub fn note_gate_off(&self) -> Result<bool> {
        let _lock = self.lock()?;
        let marker = self.path(TOLD_OF_NO_INSTALL);
        if marker.exists() {
            return Ok(false);
        }
        files::write_private(&marker, b"")?;
        Ok(true)
    }
}

/// The names of the platforms in a root, or of the sessions in a platform's folder, in order. Links are left out.
pub fn folders_in(folder: &Path) -> Vec<String> {
    // A folder that cannot be listed has no session that anyone could use.
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut names: Vec<String> = entries
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    names
}
