//! Gets the files that were as git has them, each with the bytes that it had in the checkout.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use tempfile::TempDir;

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::project::Project;
use crate::undo::repository::{self, Repository};
use crate::undo::store::{Hashed, copy_and_hash};
use crate::worktree::Worktree;
use crate::worktree::scan::filters;

pub struct Wanted<'a> {
    pub path: PathBuf,
    pub blob: &'a str,
    pub size: u64,
}

/// The files lie in a private folder, which goes with this value.
pub struct FromGit {
    folder: TempDir,
    /// By the path in the checkout.
    pub files: HashMap<PathBuf, Fetched>,
    /// How many files the folder has. Each is named by its number.
    written: usize,
}

#[derive(Clone)]
pub struct Fetched {
    pub path: PathBuf,
    pub sha256: String,
    size: u64,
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
        let mut fetched = Self { folder, files: HashMap::new(), written: 0 };
        for (repository, files) in repository::grouped(environment, wanted, |file| &file.path) {
            fetched.add(&repository, &files)?;
        }
        Ok(fetched)
    }

    fn add(&mut self, repository: &Repository<'_>, files: &[Wanted<'_>]) -> Result<()> {
        let mut blobs = HashMap::new();
        repository.read_blobs(files.iter().map(|file| file.blob), |id, _, source| {
            blobs.insert(id.to_owned(), self.keep(source)?);
            Ok(())
        })?;

        let project = Project { root: repository.root.clone() };
        let worktree = Worktree::new(repository.environment, &project);
        let names: Vec<_> = files.iter().map(|file| project.display(&file.path)).collect();
        let filters = filters::of(&worktree, names.iter().map(String::as_str))
            .map_err(|failure| worktree.git_problem(&failure))?;

        for (file, name) in files.iter().zip(&names) {
            let Some(stored) = blobs.get(file.blob) else { continue };
            // Without a filter, a checkout changes only line endings and the like, which shows in the size.
            let filter = filters.get(name);
            let mut checked_out = None;
            if filter.is_some() || stored.size != file.size {
                let filter = filter.map_or("", String::as_str);
                checked_out =
                    filters::read_checked_out(&worktree, name, filter, file.blob, |source| {
                        self.keep(source)
                    });
            }
            let mut candidates = checked_out.into_iter().chain([stored.clone()]);
            if let Some(found) = candidates.find(|candidate| candidate.size == file.size) {
                self.files.insert(file.path.clone(), found);
            }
        }
        Ok(())
    }

    fn keep(&mut self, source: &mut dyn Read) -> io::Result<Fetched> {
        self.written += 1;
        let path = self.folder.path().join(self.written.to_string());
        let Hashed { sha256, size } = copy_and_hash(source, &mut File::create_new(&path)?)?;
        Ok(Fetched { path, sha256, size })
    }
}
