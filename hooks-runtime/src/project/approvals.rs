//! The project commands that the user approved for agents that sandbox their agent.
//!
//! Such an agent can write the config, and hooks run outside its sandbox. The approvals live in the
//! user's home, where it cannot write.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Project;
use crate::base::environment::Environment;
use crate::base::{files, limits, text};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approvals {
    /// SHA-256 of each approved command's text.
    digests: BTreeSet<String>,
}

impl Approvals {
    /// One file for a repository and all its worktrees. `None` without a home folder.
    pub fn path(environment: &Environment, project: &Project) -> Option<PathBuf> {
        let checkout = crate::base::git::main_checkout(&project.root);
        let name = format!("{}.json", text::sha256_hex(checkout.as_os_str().as_encoded_bytes()));
        Some(environment.home()?.join(".local").join("state").join("ghost-setup").join(name))
    }

    /// A missing or damaged file approves nothing.
    pub fn load(environment: &Environment, project: &Project) -> Self {
        Self::path(environment, project)
            .and_then(|path| files::read_bytes(&path, limits::FILE_BYTES).ok().flatten())
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn allows(&self, command: &str) -> bool {
        self.digests.contains(&text::sha256_hex(command))
    }

    pub fn approve(&mut self, command: &str) {
        self.digests.insert(text::sha256_hex(command));
    }
}
