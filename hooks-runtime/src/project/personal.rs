//! The record of one user's own wiring, which `--subfolders` adds: the checkouts in which it may act, and
//! what it takes to remove it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::finder::Location;
use super::install_record::SharedFile;
use super::user_state;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files, limits};

const TOKEN_FILE: &str = "ghost-setup-token";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PersonalRecord {
    /// By the project's root.
    pub checkouts: BTreeMap<PathBuf, Grant>,
    /// What we did to each personal file, by its real path.
    pub files: BTreeMap<PathBuf, SharedFile>,
}

/// The user's request in one checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grant {
    /// A random text that the checkout holds too, so that a later clone in the same place is not taken for
    /// it, and so that it is known again after a move.
    pub token: String,
    /// The root of the checkout, which may lie above the project's.
    pub top: PathBuf,
    /// Each agent's personal file, by the agent's id.
    pub agents: BTreeMap<String, PathBuf>,
}

/// The checkout around a project, as it is now.
#[derive(Clone)]
pub struct Identity {
    pub top: PathBuf,
    pub is_repository: bool,
    pub token_path: PathBuf,
    /// `None` unless the user has asked for personal wiring here.
    pub token: Option<String>,
}

impl Identity {
    /// In a repository the token is in git's own folder, which no clone or pull can write to.
    pub fn of(environment: &Environment, root: &Path) -> Self {
        let repository = Location::repository(environment, root);
        let token_path = repository.map_or(root.join(".agent"), checkout::git_dir).join(TOKEN_FILE);
        let token = match files::read_text(&token_path) {
            Ok(Some(token)) if !token.is_empty() => Some(token),
            // A token that cannot be read grants nothing.
            _ => None,
        };
        let top = repository.unwrap_or(root).to_owned();
        Self { top, is_repository: repository.is_some(), token_path, token }
    }
}

impl Grant {
    /// Whether the checkout in which this was asked for is still in its place.
    pub fn is_alive(&self, environment: &Environment) -> bool {
        self.top.is_dir()
            && Identity::of(environment, &self.top).token.as_ref() == Some(&self.token)
    }
}

impl PersonalRecord {
    /// `None` without a home folder.
    pub fn path(environment: &Environment) -> Option<PathBuf> {
        Some(user_state(environment)?.join("subfolders.json"))
    }

    /// The request that was made for this very project. Without a token the record is not even read, so a
    /// damaged one troubles no other project.
    pub fn grant_for(environment: &Environment, root: &Path) -> Result<Option<Grant>> {
        let identity = Identity::of(environment, root);
        let Some(token) = &identity.token else { return Ok(None) };
        let Some(path) = Self::path(environment) else { return Ok(None) };

        let mut record = Self::parse(&path, files::read_bytes(&path, limits::FILE_BYTES)?)?;
        record.follow_move(environment, &identity);
        Ok(record.checkouts.remove(root).filter(|grant| grant.token == *token))
    }

    pub fn parse(path: &Path, bytes: Option<Vec<u8>>) -> Result<Self> {
        let Some(bytes) = bytes else { return Ok(Self::default()) };
        serde_json::from_slice(&bytes).map_err(|error| {
            let next_step =
                "Delete it, and run `ghost-setup init --subfolders` again in each checkout that needs it.";
            Problem::in_file(path, format!("this file is damaged: {error}"), next_step)
        })
    }

    /// Gives every path the checkout's present place, if it was moved. A copy leaves the original where it
    /// was, and so gains nothing.
    pub fn follow_move(&mut self, environment: &Environment, now: &Identity) {
        let moved_grant = self.checkouts.values().find(|grant| {
            now.token.as_ref() == Some(&grant.token)
                && grant.top != now.top
                && !grant.is_alive(environment)
        });
        let Some(old_top) = moved_grant.map(|grant| grant.top.clone()) else { return };

        for (root, mut grant) in std::mem::take(&mut self.checkouts) {
            grant.top = relocated(&grant.top, &old_top, &now.top);
            for file in grant.agents.values_mut() {
                *file = relocated(file, &old_top, &now.top);
            }
            self.checkouts.insert(relocated(&root, &old_top, &now.top), grant);
        }
        for (file, additions) in std::mem::take(&mut self.files) {
            self.files.insert(relocated(&file, &old_top, &now.top), additions);
        }
    }
}

/// Where `path` is after the folder `from` has moved to `to`.
fn relocated(path: &Path, from: &Path, to: &Path) -> PathBuf {
    match path.strip_prefix(from) {
        Ok(inside) => to.join(inside).components().collect(),
        Err(_) => path.to_owned(),
    }
}
