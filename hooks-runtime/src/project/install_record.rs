//! `.agent/install.json`: what was installed. It is committed, so it holds no path or time.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{INSTALL_RECORD, Project};
use crate::base::problem::{Problem, Result};
use crate::base::text::{code_span, sha256_hex};
use crate::base::{conflict, files};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstallRecord {
    pub format_version: u32,
    /// The oldest runtime that understands this install.
    pub runtime_version: String,
    pub level: u8,
    pub store: String,
    pub platforms: Vec<String>,
    /// The command with which this team gets ghost-setup. It is only ever shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub get_with: Option<String>,
    /// What the last move between the stores left behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_store: Option<LeftStore>,
    /// Version 0.1.0 kept this in the place of `left_store`: one digest of some of a database's fields.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_database: Option<String>,
    /// SHA-256 of each file as it was written, with LF line endings.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Files that hold other people's content beside ours.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub shared: BTreeMap<String, SharedFile>,
    /// Files that the install uses and that were there before it, so that a purge leaves them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub found: BTreeSet<String>,
}

/// A database or a `backlog.json` that is no longer read, as it was at the move. An older branch can
/// still bring changes to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftStore {
    pub file: String,
    /// The digest of each rule, check, setting, task and handoff, by the digest of its name.
    pub entries: BTreeMap<String, String>,
}

/// What it takes to undo our additions exactly, in any clone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedFile {
    /// The text that stood where our additions went, by JSON pointer; `""` is the whole file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub replaced: BTreeMap<String, String>,
    /// Keys and list entries that nothing else marks as ours.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub added: BTreeSet<String>,
    /// Entries that we would have added, had the user not been first.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub found: BTreeSet<String>,
    /// SHA-256 of our delimited block, with LF line endings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
}

impl InstallRecord {
    pub fn load(project: &Project) -> Result<Option<Self>> {
        Self::read(&project.path(INSTALL_RECORD))
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = files::read_text(path)? else { return Ok(None) };
        conflict::refuse_markers(path, &text)?;
        serde_json::from_str(&text).map(Some).map_err(|error| unreadable(path, &text, &error))
    }

    /// Only a version that knows the format may change an install.
    pub fn require_known_format(&self, project: &Project) -> Result<()> {
        if self.format_version > FORMAT_VERSION {
            return Err(newer_format(&project.path(INSTALL_RECORD), self.format_version.into()));
        }
        Ok(())
    }

    /// The next step for someone whose ghost-setup is too old for this install.
    pub fn how_to_update(&self) -> String {
        let version = &self.runtime_version;
        match &self.get_with {
            Some(command) => {
                format!("Install ghost-setup {version} or later with {}.", code_span(command))
            }
            None => format!("Install ghost-setup {version} or later."),
        }
    }

    /// Fails if this executable is older than the install.
    pub fn require_new_enough(&self, project: &Project) -> Result<()> {
        if !self.needs_newer_runtime() {
            return Ok(());
        }
        let cause = format!(
            "this install needs version {}, and this is {}",
            self.runtime_version,
            crate::VERSION
        );
        Err(Problem::in_file(&project.path(INSTALL_RECORD), cause, self.how_to_update()))
    }

    pub fn needs_newer_runtime(&self) -> bool {
        // A version that cannot be understood asks for nothing.
        let Ok(needed) = semver::Version::parse(&self.runtime_version) else { return false };
        semver::Version::parse(crate::VERSION).is_ok_and(|ours| needed > ours)
    }
}

/// The digest that the record keeps of a file. Line endings are made LF first, so that git's
/// `autocrlf` does not count as an edit.
pub fn fingerprint(bytes: &[u8]) -> String {
    sha256_hex(String::from_utf8_lossy(bytes).replace("\r\n", "\n"))
}

fn unreadable(path: &Path, text: &str, error: &serde_json::Error) -> Problem {
    // A newer format may have another shape, and is not damaged for that.
    if let Ok(loose) = serde_json::from_str::<serde_json::Value>(text)
        && let Some(format) = loose["format_version"].as_u64()
        && format > u64::from(FORMAT_VERSION)
    {
        return newer_format(path, format);
    }
    Problem::in_file(path, error.to_string(), "Restore the file from version control.")
        .at(error.line(), error.column())
}

fn newer_format(path: &Path, format: u64) -> Problem {
    let cause = format!(
        "this install has format {format}, and ghost-setup {} knows only format {FORMAT_VERSION}",
        crate::VERSION
    );
    Problem::in_file(path, cause, "Install a newer ghost-setup.")
}
