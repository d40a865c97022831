//! The record of one user's own wiring, which `--subfolders` adds: the checkouts in which it may act, and
//! what it takes to remove it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::install_record::SharedFile;
use super::{Project, USER_STATE};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files, limits};

/// This file is in a checkout's git folder, which no clone or pull can write to.
const TOKEN_FILE: &str = "ghost-setup-token";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PersonalRecord {
    /// By the project's root.
    pub checkouts: BTreeMap<PathBuf, Grant>,
    /// What we did to each personal file, by its path.
    pub files: BTreeMap<PathBuf, SharedFile>,
}

/// The user's request in one checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grant {
    /// A random text that the checkout holds too, so that a later clone in the same place is not taken for
    /// it. It is empty outside git.
    pub token: String,
    /// Each agent's personal file, by the agent's id.
    pub agents: BTreeMap<String, PathBuf>,
}

impl PersonalRecord {
    /// `None` without a home folder.
    pub fn path(environment: &Environment) -> Option<PathBuf> {
        Some(environment.resolve(&environment.home()?, USER_STATE).join("subfolders.json"))
    }

    pub fn load(environment: &Environment) -> Result<Self> {
        let Some(path) = Self::path(environment) else { return Ok(Self::default()) };
        Self::parse(&path, files::read_bytes(&path, limits::FILE_BYTES)?)
    }

    pub fn parse(path: &Path, bytes: Option<Vec<u8>>) -> Result<Self> {
        let Some(bytes) = bytes else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes).map_err(|error| {
            let next_step =
                "Delete it, and run `ghost-setup init --subfolders` again in each checkout that needs it.";
            Problem::in_file(path, format!("this record is damaged: {error}"), next_step)
        })
    }

    /// The request that was made in this very checkout, and not in an earlier one in its place.
    pub fn grant_for(&self, root: &Path) -> Option<&Grant> {
        let grant = self.checkouts.get(root)?;
        let token = match token_path(root) {
            Some(path) => files::read_text(&path).ok()?.filter(|token| !token.is_empty())?,
            None => String::new(),
        };
        (token == grant.token).then_some(grant)
    }

    pub fn covers(&self, project: &Project, agent: &str) -> bool {
        self.grant_for(&project.root).is_some_and(|grant| grant.agents.contains_key(agent))
    }
}

/// Where the checkout around a project's `root` keeps its token. `None` outside git.
pub fn token_path(root: &Path) -> Option<PathBuf> {
    Some(checkout::git_dir(checkout::root(root)?).join(TOKEN_FILE))
}
