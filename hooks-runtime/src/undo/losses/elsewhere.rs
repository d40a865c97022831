//! Looks for missing work in the other places where it can be: another file, the index, a commit or a stash.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::missing::MissingWork;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::undo::changes::Changes;
use crate::undo::lines::{Lines, Uncommitted};
use crate::undo::notes::Notes;
use crate::undo::paths::{Scope, path_of};
use crate::undo::repository::{self, Repository};
use crate::undo::running::RunningTurn;
use crate::undo::stashes;
use crate::undo::store::point::Content;
use crate::worktree::Worktree;
use crate::worktree::history::Mark;
use crate::worktree::snapshot::{Change, Tracking};

const MOST_NEW_FILES: usize = 500;

pub struct Elsewhere<'a> {
    pub worktree: &'a Worktree<'a>,
    pub turn: &'a RunningTurn,
    pub changes: &'a Changes,
}

/// What the turn has put into files.
#[derive(Default)]
struct Additions {
    digests: HashSet<String>,
    lines: HashSet<u64>,
    /// The sizes of the files that are too large to compare.
    sizes: HashSet<u64>,
}

impl Elsewhere<'_> {
    /// Takes out of `missing` the work that is found.
    pub fn drop_found(&self, missing: &mut Vec<MissingWork>) -> Result<()> {
        let mut additions = self.additions(missing)?;
        self.follow_moves(missing, &mut additions);
        self.drop_found_in_files(missing, &additions);
        self.drop_found_in_git(missing)
    }

    /// A move can take a file to where no snapshot looks. Without a copy to compare with, it is enough that a file
    /// is there.
    fn follow_moves(&self, missing: &mut Vec<MissingWork>, additions: &mut Additions) {
        let notes = Notes::of(self.turn);
        let moves = notes.moves();
        missing.retain(|file| {
            let Some(name) = moves.destination_of(&file.name) else { return true };
            let path = path_of(self.worktree.project, &name);
            if file.work.is_none() {
                return !path.exists();
            }
            additions.add_file(&path, None);
            true
        });
    }

    fn drop_found_in_files(&self, missing: &mut Vec<MissingWork>, additions: &Additions) {
        let new_files = self.changes.listed.values().filter(|change| change.before.is_none());
        let new_blobs: HashSet<_> = new_files.filter_map(Change::hash_after).collect();
        missing.retain(|file| {
            let is_found = match &file.work {
                Some(work) => additions.include(work),
                None => {
                    file.blob.as_deref().is_some_and(|blob| new_blobs.contains(blob))
                        || file.size.is_some_and(|size| additions.sizes.contains(&size))
                }
            };
            !is_found
        });
    }

    fn drop_found_in_git(&self, missing: &mut Vec<MissingWork>) -> Result<()> {
        let mut found = HashSet::new();
        let numbered = missing.iter().enumerate();
        let groups =
            repository::grouped(self.worktree.environment, numbered, |(_, file)| &file.path);
        for (repository, group) in groups {
            let (positions, files): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            for (position, is_held) in
                positions.into_iter().zip(self.are_held_in(&repository, &files)?)
            {
                if is_held {
                    found.insert(position);
                }
            }
        }

        for (position, file) in std::mem::take(missing).into_iter().enumerate() {
            if !found.contains(&position) {
                missing.push(file);
            }
        }
        Ok(())
    }

    fn additions(&self, missing: &[MissingWork]) -> Result<Additions> {
        let mut changed = HashMap::new();
        for entry in &self.changes.end.changes {
            changed.insert(path_of(self.worktree.project, &entry.name), &entry.content);
        }
        let in_git = self.earlier_lines_in_git(&changed)?;
        let emptied: HashSet<_> = missing.iter().map(|file| &file.path).collect();

        let mut additions = Additions::default();
        for (path, content) in &changed {
            // A file that is back at git's version has gained nothing of another's.
            if emptied.contains(path) && self.is_committed(path) {
                continue;
            }
            let earlier = match content {
                Content::InGit { blob, .. } => in_git.get(blob).cloned(),
                // If its copy is damaged, all its lines count as new. Work that is among them is on the disk all
                // the same.
                _ => Lines::of_copy(&self.turn.store, content).unwrap_or(None),
            };
            additions.add_file(path, earlier.as_ref());
        }
        Ok(additions)
    }

    /// The earlier lines of the changed files that git held and that are still there, by their blobs.
    fn earlier_lines_in_git(
        &self,
        changed: &HashMap<PathBuf, &Content>,
    ) -> Result<HashMap<String, Lines>> {
        let mut tracked = Vec::new();
        for (path, content) in changed {
            if let Content::InGit { blob, .. } = content
                && path.exists()
            {
                tracked.push((path, blob.as_str()));
            }
        }

        let mut lines = HashMap::new();
        let groups = repository::grouped(self.worktree.environment, tracked, |(path, _)| path);
        for (repository, files) in groups {
            lines.extend(Lines::of_blobs(&repository, files.into_iter().map(|(_, blob)| blob))?);
        }
        Ok(lines)
    }

    fn is_committed(&self, path: &Path) -> bool {
        let name = Scope::of(self.worktree).name_of(path);
        let after = self.changes.listed.get(&name).and_then(|change| change.after.as_ref());
        after.is_some_and(|after| after.tracking == Tracking::Stored)
    }

    /// Says for each of `files` whether git has its work: in the index, in a stash or in a commit of the turn's.
    fn are_held_in(
        &self,
        repository: &Repository<'_>,
        files: &[&MissingWork],
    ) -> Result<Vec<bool>> {
        let is_own = repository.root == Scope::of(self.worktree).root;
        let mark = if is_own { self.turn.start.mark.as_ref() } else { None };
        let mut are_held = are_held_under_own_names(repository, mark, files)?;

        // A commit of the turn's own may have the work under another name.
        if let Some(mark) = mark
            && are_held.contains(&false)
        {
            let additions = files_added_by_commits(repository, mark)?;
            for (file, is_held) in files.iter().zip(&mut are_held) {
                *is_held |= file.work.as_ref().is_some_and(|work| additions.include(work));
            }
        }
        Ok(are_held)
    }
}

fn are_held_under_own_names(
    repository: &Repository<'_>,
    mark: Option<&Mark>,
    files: &[&MissingWork],
) -> Result<Vec<bool>> {
    let paths: Vec<_> = files.iter().map(|file| file.path.as_path()).collect();
    let versions = versions_since(repository, mark, &paths)?;
    let wanted = paths.iter().filter_map(|path| versions.get(*path)).flatten();
    let lines = Lines::of_blobs(repository, wanted.map(String::as_str))?;

    let mut are_held = Vec::new();
    for file in files {
        let mut blobs = versions.get(&file.path).into_iter().flatten();
        are_held.push(blobs.any(|blob| is_in_version(file, blob, lines.get(blob))));
    }
    Ok(are_held)
}

/// The blobs that each of `paths` has in the index, in a stash, or in a commit since `mark`.
fn versions_since(
    repository: &Repository<'_>,
    mark: Option<&Mark>,
    paths: &[&Path],
) -> Result<HashMap<PathBuf, Vec<String>>> {
    let old_head = mark.and_then(|mark| mark.head.clone());
    let commits = repository.commits_since(old_head.as_slice(), &stashes::all(repository)?)?;

    let mut versions = HashMap::<_, Vec<_>>::new();
    for (path, blob) in repository.blobs_in_index(paths)? {
        versions.entry(path).or_default().push(blob);
    }
    for difference in repository.differences(&commits, paths)? {
        versions.entry(difference.path).or_default().extend(difference.after);
    }
    Ok(versions)
}

fn is_in_version(file: &MissingWork, blob: &str, lines: Option<&Lines>) -> bool {
    if file.blob.as_deref() == Some(blob) {
        return true;
    }
    match (&file.work, lines) {
        (Some(work), Some(lines)) => work.is_saved_in(lines),
        _ => false,
    }
}

/// What is in the new files of the commits that no branch had at `mark`.
fn files_added_by_commits(repository: &Repository<'_>, mark: &Mark) -> Result<Additions> {
    let old: Vec<_> = mark.head.iter().chain(&mark.branches).cloned().collect();
    let commits = repository.commits_since(&old, &[])?;
    let differences = repository.differences(&commits, &[])?;
    let new_files = differences.iter().filter(|file| file.before.is_none());
    let blobs = new_files.filter_map(|file| file.after.as_deref()).take(MOST_NEW_FILES);

    let mut additions = Additions::default();
    for version in Lines::of_blobs(repository, blobs)?.into_values() {
        additions.add_version(version, None);
    }
    Ok(additions)
}

impl Additions {
    /// A file that cannot be read adds nothing, so no work is found in it.
    fn add_file(&mut self, path: &Path, earlier: Option<&Lines>) {
        let Ok(metadata) = path.symlink_metadata() else { return };
        if metadata.len() > COPIED_FILE_BYTES {
            self.sizes.insert(metadata.len());
        } else if let Some(present) = Lines::at(path) {
            self.add_version(present, earlier);
        }
    }

    fn add_version(&mut self, version: Lines, earlier: Option<&Lines>) {
        self.lines.extend(version.added_since(earlier));
        self.digests.insert(version.digest);
    }

    fn include(&self, work: &Uncommitted) -> bool {
        self.digests.contains(work.digest()) || work.is_mostly_among(&self.lines)
    }
}
