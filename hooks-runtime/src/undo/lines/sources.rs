//! Reads a content from where it is: on the disk, in the store, or in git.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Lines;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::base::{files, names};
use crate::undo::paths::look_at;
use crate::undo::repository::Repository;
use crate::undo::store::Store;
use crate::undo::store::point::Content;

/// A file as a commit has it.
pub struct CommittedFile {
    pub blob: String,
    pub lines: Lines,
}

pub type CommittedFiles = HashMap<PathBuf, CommittedFile>;

impl Lines {
    fn read(source: &mut dyn Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.take(COPIED_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(Self::of(&bytes))
    }

    /// `None` if there is no file that can be read, so that no work is taken to be safe in it. As in git, a link
    /// holds its target.
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = look_at(path).ok()??;
        if metadata.is_symlink() {
            let target = path.read_link().ok()?;
            return Some(Self::of(names::from_path(&target).as_bytes()));
        }
        let mut file = files::open_to_read(path).ok()?;
        Self::read(&mut file).ok()
    }

    /// `None` if the store keeps no bytes for `content`.
    pub fn of_copy(store: &Store, content: &Content) -> Result<Option<Self>> {
        match content {
            Content::Link { target } => Ok(Some(Self::of(target.as_bytes()))),
            Content::Copied { sha256, .. } => Ok(Some(Self::of(&store.bytes_of(sha256)?))),
            _ => Ok(None),
        }
    }

    /// The lines of each of these blobs that git has, by its id.
    pub fn of_blobs<'a>(
        repository: &Repository<'_>,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Self>> {
        let mut all = HashMap::new();
        repository.read_blobs(ids, |id, _, source| {
            all.insert(id.to_owned(), Self::read(source)?);
            Ok(())
        })?;
        Ok(all)
    }
}

/// Those of `paths` that the commit of this name has.
pub fn files_in_commit(
    repository: &Repository<'_>,
    commit: &str,
    paths: &[&Path],
) -> Result<CommittedFiles> {
    let mut files = HashMap::new();
    let Some(commit) = repository.commit_named(commit)? else { return Ok(files) };
    let blobs = repository.blobs_in(&commit, paths)?;
    let wanted = paths.iter().filter_map(|path| blobs.get(*path));
    let lines = Lines::of_blobs(repository, wanted.map(String::as_str))?;
    for (path, blob) in blobs {
        if let Some(lines) = lines.get(&blob) {
            files.insert(path, CommittedFile { blob, lines: lines.clone() });
        }
    }
    Ok(files)
}
