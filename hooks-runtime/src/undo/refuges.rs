//! Looks for missing work in the other places where it can be: another file, the index, a commit or a stash.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::changes::Changes;
use super::lines::{Lines, Uncommitted};

use super::moves::Moves;
use super::paths::{Territory, path_of};
use super::repository::{self, Repository};
use super::running::RunningTurn;
use super::store::point::Content;
use super::{UndoContext, stashes};

use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::session::journal::Remedy;
use crate::worktree::snapshot::{Tracking, Version};

const MOST_NEW_FILES: usize = 500;

/// Older work whose file no longer has it.
pub struct Suspect {
    pub name: String,
    pub path: PathBuf,
    /// `None` if there is no copy to read.
    pub work: Option<Uncommitted>,
    /// The id that git would give the content, if that is known.
    pub blob: Option<String>,
    pub size: Option<u64>,
    pub remedy: Remedy,
}

pub struct Refuges<'a> {
    pub context: &'a UndoContext<'a>,
    pub turn: &'a RunningTurn,
    pub changes: &'a Changes,
}

/// What the turn has put into files.
#[derive(Default)]
struct Arrivals {
    digests: HashSet<String>,
    lines: HashSet<u64>,
    /// Those of the files that are too large to compare.
    sizes: HashSet<u64>,
}

impl Refuges<'_> {
    /// Takes out those whose work is found.
    pub fn acquit(&self, suspects: &mut Vec<Suspect>) -> Result<()> {
        let mut arrivals = self.arrivals(suspects)?;
        // A move can take a file to where no snapshot looks.
        let moves = Moves::among(&self.turn.notes());
        suspects.retain(|suspect| {
            let Some(name) = moves.destination_of(&suspect.name) else { return true };
            let path = path_of(self.context.worktree.project, &name);
            if suspect.work.is_none() {
                return !path.exists();
            }
            arrivals.add(&path, None);
            true
        });

        let blobs: HashSet<_> = self
            .changes
            .listed
            .values()
            .filter(|change| change.before.is_none())
            .filter_map(|change| hash_of(&change.after))
            .collect();
        suspects.retain(|suspect| {
            let is_moved = match &suspect.work {
                Some(work) => arrivals.hold(work),
                None => {
                    suspect.blob.as_deref().is_some_and(|blob| blobs.contains(blob))
                        || suspect.size.is_some_and(|size| arrivals.sizes.contains(&size))
                }
            };
            !is_moved
        });

        let environment = self.context.worktree.environment;
        let mut held = HashSet::new();
        for (repository, group) in
            repository::grouped(environment, suspects.iter().enumerate(), |(_, suspect)| {
                &suspect.path
            })
        {
            held.extend(self.held_in(&repository, &group)?);
        }
        let mut positions = 0..;
        suspects.retain(|_| positions.next().is_some_and(|position| !held.contains(&position)));
        Ok(())
    }

    fn arrivals(&self, suspects: &[Suspect]) -> Result<Arrivals> {
        let worktree = self.context.worktree;
        let changed: HashMap<_, _> = self
            .changes
            .end
            .changes
            .iter()
            .map(|entry| (path_of(worktree.project, &entry.name), &entry.content))
            .collect();
        let mut in_git = HashMap::new();
        let tracked =
            changed.iter().filter(|(path, _)| path.exists()).filter_map(|(path, content)| {
                match content {
                    Content::InGit { blob, .. } => Some((path, blob.as_str())),
                    _ => None,
                }
            });
        for (repository, files) in
            repository::grouped(worktree.environment, tracked, |(path, _)| path)
        {
            in_git.extend(Lines::of_blobs(&repository, files.into_iter().map(|(_, blob)| blob))?);
        }

        // A file that is back at git's version has gained nothing of another's.
        let emptied: HashSet<_> = suspects.iter().map(|suspect| &suspect.path).collect();
        let mut arrivals = Arrivals::default();
        for (path, content) in &changed {
            let earlier = match content {
                Content::InGit { blob, .. } => in_git.get(blob).cloned(),
                _ => Lines::of_copy(&self.turn.store, content).unwrap_or(None),
            };
            if !(emptied.contains(path) && self.is_committed(path)) {
                arrivals.add(path, earlier.as_ref());
            }
        }
        Ok(arrivals)
    }

    fn is_committed(&self, path: &Path) -> bool {
        let worktree = self.context.worktree;
        let name = Territory::of(worktree.environment, worktree.project).name_of(path);
        let after = self.changes.listed.get(&name).and_then(|change| change.after.as_ref());
        after.is_some_and(|after| after.tracking == Tracking::Stored)
    }

    /// The positions of the suspects whose work git has, in the index, in a stash or in a commit of the turn's.
    fn held_in(
        &self,
        repository: &Repository<'_>,
        suspects: &[(usize, &Suspect)],
    ) -> Result<Vec<usize>> {
        let worktree = self.context.worktree;
        let is_own = repository.root == Territory::of(worktree.environment, worktree.project).root;
        let mark = self.turn.start.mark.as_ref().filter(|_| is_own);
        let mut old: Vec<_> = mark.iter().filter_map(|mark| mark.head.clone()).collect();
        let commits = repository.commits_since(&old, &stashes::all(repository)?)?;
        let paths: Vec<_> = suspects.iter().map(|(_, suspect)| suspect.path.as_path()).collect();

        let mut versions = HashMap::<PathBuf, Vec<String>>::new();
        for (path, blob) in repository.blobs_in_index(&paths)? {
            versions.entry(path).or_default().push(blob);
        }
        for difference in repository.differences(&commits, &paths)? {
            versions.entry(difference.path).or_default().extend(difference.after);
        }
        let wanted = paths.iter().filter_map(|path| versions.get(*path)).flatten();
        let lines = Lines::of_blobs(repository, wanted.map(String::as_str))?;

        let mut held = Vec::new();
        for (position, suspect) in suspects {
            let is_held = versions.get(&suspect.path).into_iter().flatten().any(|blob| {
                let has_work = suspect
                    .work
                    .as_ref()
                    .zip(lines.get(blob))
                    .is_some_and(|(work, version)| work.is_saved_in(version));
                has_work || suspect.blob.as_ref() == Some(blob)
            });
            if is_held {
                held.push(*position);
            }
        }

        // A commit of the turn's own may have it under another name.
        if let Some(mark) = mark.filter(|_| held.len() < suspects.len()) {
            old.extend_from_slice(&mark.branches);
            let differences = repository.differences(&repository.commits_since(&old, &[])?, &[])?;
            let added = differences
                .iter()
                .filter(|file| file.before.is_none())
                .filter_map(|file| file.after.as_deref());
            let mut arrivals = Arrivals::default();
            for version in Lines::of_blobs(repository, added.take(MOST_NEW_FILES))?.into_values() {
                arrivals.add_version(version, None);
            }
            let found = suspects.iter().filter(|(_, suspect)| {
                suspect.work.as_ref().is_some_and(|work| arrivals.hold(work))
            });
            held.extend(found.map(|(position, _)| position));
        }
        Ok(held)
    }
}

impl Arrivals {
    fn add(&mut self, path: &Path, earlier: Option<&Lines>) {
        let size = path.symlink_metadata().map_or(0, |metadata| metadata.len());
        if size > COPIED_FILE_BYTES {
            self.sizes.insert(size);
        } else if let Some(present) = Lines::at(path) {
            self.add_version(present, earlier);
        }
    }

    fn add_version(&mut self, version: Lines, earlier: Option<&Lines>) {
        self.lines.extend(version.added_since(earlier));
        self.digests.insert(version.digest);
    }

    fn hold(&self, work: &Uncommitted) -> bool {
        self.digests.contains(work.digest()) || work.is_mostly_among(&self.lines)
    }
}

pub fn hash_of(version: &Option<Version>) -> Option<&str> {
    Some(version.as_ref()?.as_file("").hash())
}
