//! Gets the files that were as git has them.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::undo::store::{Hashed, copy_and_hash};
use crate::worktree::stored::{self, Kept, Wanted};

/// The files lie in a private folder, which goes with this value.
pub struct FromGit {
    _folder: TempDir,
    /// By the path in the checkout.
    pub files: HashMap<PathBuf, Fetched>,
}

#[derive(Clone)]
pub struct Fetched {
    pub path: PathBuf,
    pub sha256: String,
    size: u64,
}

impl Kept for Fetched {
    fn size(&self) -> u64 {
        self.size
    }
}

impl FromGit {
    /// A file that git lacks, or gives with another size than it had, is left out.
    pub fn fetch(environment: &Environment, wanted: Vec<Wanted<'_>>) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder
            .prefix("ghost-undo-")
            .tempdir()
            .map_err(|error| Problem::io(&std::env::temp_dir(), "make a folder in it", &error))?;
        let mut written = 0;
        let files = stored::read_files(environment, wanted, |source| {
            written += 1;
            let path = folder.path().join(written.to_string());
            let Hashed { sha256, size } = copy_and_hash(source, &mut File::create_new(&path)?)?;
            Ok(Fetched { path, sha256, size })
        })?;
        Ok(Self { _folder: folder, files })
    }
}
