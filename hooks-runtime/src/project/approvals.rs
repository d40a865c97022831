//! The project commands that the user approved for agents that work in a sandbox.
//!
//! Such an agent can write the config, and hooks run outside its sandbox. The approvals live in the
//! user's home, where it cannot write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Project, user_state};
use crate::base::checkout::Checkout;
use crate::base::environment::Environment;
use crate::base::{files, limits, text};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approvals {
    /// SHA-256 of each approved command's text.
    digests: BTreeSet<String>,
}

impl Approvals {
    /// The one file for this project in all its repository's checkouts. `None` without a home folder.
    pub fn shared_path(environment: &Environment, project: &Project) -> Option<PathBuf> {
        let Some(checkout) = Checkout::around(&project.root) else {
            return Self::own_path(environment, project);
        };
        // An ordinary repository goes by its main checkout, and any other by its git folder.
        let common_dir = &checkout.common_dir;
        let repository = match common_dir.parent() {
            Some(main_checkout) if common_dir.ends_with(".git") => main_checkout,
            _ => common_dir,
        };
        path_for(environment, &checkout.same_folder_in(repository, &project.root))
    }

    /// The file for this checkout alone. In an ordinary main checkout it is the shared one. Elsewhere
    /// it holds what was approved before such checkouts shared a file.
    pub fn own_path(environment: &Environment, project: &Project) -> Option<PathBuf> {
        path_for(environment, &project.root)
    }

    /// A missing or damaged file approves nothing.
    pub fn load(environment: &Environment, project: &Project) -> Self {
        let paths = [Self::shared_path(environment, project), Self::own_path(environment, project)];
        let mut approvals = Self::default();
        for path in paths.iter().flatten() {
            if let Ok(Some(bytes)) = files::read_bytes(path, limits::FILE_BYTES)
                && let Ok(stored) = serde_json::from_slice::<Self>(&bytes)
            {
                approvals.digests.extend(stored.digests);
            }
        }
        approvals
    }

    pub fn allows(&self, command: &str) -> bool {
        self.digests.contains(&text::sha256_hex(command))
    }

    pub fn approve(&mut self, command: &str) {
        self.digests.insert(text::sha256_hex(command));
    }
}

fn path_for(environment: &Environment, folder: &Path) -> Option<PathBuf> {
    let name = format!("{}.json", text::sha256_hex(folder.as_os_str().as_encoded_bytes()));
    Some(user_state(environment)?.join(name))
}
