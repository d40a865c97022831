//! Reads the versions of files that git has stored, each with the bytes that it had in the checkout.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Worktree;
use super::history::one_on_each_line;
use super::scan::filters;
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files, git, limits};
use crate::project::{Location, Project};

pub struct Wanted<'a> {
    pub path: PathBuf,
    pub blob: &'a str,
    /// Its size in the checkout, if it was ever seen there.
    pub size: Option<u64>,
}

/// What a caller has made of a version's bytes.
pub trait Kept: Clone {
    fn size(&self) -> u64;
}

impl Kept for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }
}

/// What `keep` makes of each file, by its path. One that git lacks, or gives with another size than it had, is left
/// out.
pub fn read_files<T: Kept>(
    environment: &Environment,
    wanted: Vec<Wanted<'_>>,
    mut keep: impl FnMut(&mut dyn Read) -> io::Result<T>,
) -> Result<HashMap<PathBuf, T>> {
    let mut found = HashMap::new();
    for (root, files) in by_repository(environment, wanted, |file| &file.path) {
        let mut blobs = HashMap::new();
        read_blobs(environment, &root, files.iter().map(|file| file.blob), |id, _, source| {
            blobs.insert(id.to_owned(), keep(source)?);
            Ok(())
        })?;

        let project = Project { root };
        let worktree = Worktree::new(environment, &project);
        let names: Vec<_> = files.iter().map(|file| project.display(&file.path)).collect();
        let filters = filters::of(&worktree, names.iter().map(String::as_str))
            .map_err(|failure| worktree.git_problem(&failure))?;

        for (file, name) in files.iter().zip(&names) {
            let Some(stored) = blobs.get(file.blob) else { continue };
            let has_its_size = |kept: &T| file.size.is_none_or(|size| size == kept.size());
            // Without a filter, a checkout changes only line endings and the like, which shows in the size.
            let filter = filters.get(name);
            let mut checked_out = None;
            if filter.is_some() || !has_its_size(stored) {
                let filter = filter.map_or("", String::as_str);
                checked_out =
                    filters::read_checked_out(&worktree, name, filter, file.blob, |source| {
                        keep(source)
                    });
            }
            if let Some(kept) = checked_out.into_iter().chain([stored.clone()]).find(has_its_size) {
                found.insert(file.path.clone(), kept);
            }
        }
    }
    Ok(found)
}

/// The id of the file at `path` in `commit`. A link inside the repository is followed.
pub fn blob_in(worktree: &Worktree<'_>, commit: &str, path: &Path) -> Result<Option<String>> {
    let path = files::without_dots(path);
    let Some(root) = checkout::root(&worktree.project.root).filter(|root| path.starts_with(root))
    else {
        return Ok(None);
    };
    let name = Project { root: root.to_owned() }.display(&path);
    let answer = worktree
        .ask_git(&["cat-file", "--batch-check", "--follow-symlinks"], format!("{commit}:{name}\n"))
        .map_err(|failure| worktree.git_problem(&failure))?;
    let fields: Vec<_> = answer.split_whitespace().collect();
    let [blob, "blob", _size] = fields[..] else { return Ok(None) };
    Ok(Some(blob.to_owned()))
}

/// The bytes of that file.
pub fn file_in(worktree: &Worktree<'_>, commit: &str, path: &Path) -> Result<Option<Vec<u8>>> {
    let Some(blob) = blob_in(worktree, commit, path)? else { return Ok(None) };
    let path = files::without_dots(path);
    let wanted = vec![Wanted { path: path.clone(), blob: &blob, size: None }];
    let mut read = read_files(worktree.environment, wanted, |source| {
        let mut bytes = Vec::new();
        source.take(limits::STATE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    })?;
    Ok(read.remove(&path))
}

/// The items in each repository, by its root. Those outside any are left out.
pub fn by_repository<T>(
    environment: &Environment,
    items: impl IntoIterator<Item = T>,
    path_of: impl Fn(&T) -> &Path,
) -> BTreeMap<PathBuf, Vec<T>> {
    let mut roots = checkout::Roots::default();
    let mut groups = BTreeMap::<PathBuf, Vec<T>>::new();
    for item in items {
        let root = path_of(&item).parent().and_then(|folder| roots.of(folder));
        if let Some(root) = root.map(Path::to_owned) {
            groups.entry(root).or_default().push(item);
        }
    }
    // A home folder does not count as a repository.
    groups.retain(|root, _| Location::repository(environment, root).is_some());
    groups
}

/// Hands `read` the id, the size and the bytes of each of these blobs that the repository at `root` has.
pub fn read_blobs<'i>(
    environment: &Environment,
    root: &Path,
    ids: impl IntoIterator<Item = &'i str>,
    mut read: impl FnMut(&str, u64, &mut dyn Read) -> io::Result<()>,
) -> Result<()> {
    let asked = one_on_each_line(ids.into_iter().collect::<HashSet<_>>());
    if asked.is_empty() {
        return Ok(());
    }
    let streamed =
        git::blobs::read(environment, root, asked, |id, size, content| read(id, size, content));
    streamed.map_err(|failure| {
        Problem::in_file(
            root,
            format!("git cannot read a file's content: {failure}"),
            "Check that `git fsck` passes there.",
        )
    })
}
