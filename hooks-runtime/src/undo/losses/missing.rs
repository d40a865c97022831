//! Finds the older work that is no longer where it was: in its file, in the index, in a stash or on a branch.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::problem::Result;
use crate::base::{files, limits};
use crate::session::journal::Remedy;
use crate::undo::changes::Changes;
use crate::undo::lines::{self, CommittedFiles, Lines, Uncommitted};
use crate::undo::paths::{Scope, path_of, regular_file_at};
use crate::undo::repository::{self, Repository};
use crate::undo::running::RunningTurn;
use crate::undo::store::point::{Age, Cause, Content, Entry, NoCopyReason};
use crate::undo::{UndoContext, held_work, stashes};
use crate::worktree::Worktree;
use crate::worktree::snapshot::{Tracking, Version};

/// Older work whose file no longer has it.
pub struct MissingWork {
    pub name: String,
    pub path: PathBuf,
    /// `None` if there is no copy to read.
    pub work: Option<Uncommitted>,
    /// The id that git would give the content, if that is known.
    pub blob: Option<String>,
    pub size: Option<u64>,
    pub remedy: Remedy,
}

#[derive(Default)]
pub struct Missing {
    pub work: Vec<MissingWork>,
    /// A file without a copy has changed, and it is not known whether its work is left.
    pub is_incomplete: bool,
}

struct Search<'a> {
    worktree: &'a Worktree<'a>,
    turn: &'a mut RunningTurn,
    changes: &'a Changes,
    missing: Missing,
}

pub fn find(
    context: &UndoContext<'_>,
    turn: &mut RunningTurn,
    changes: &Changes,
) -> Result<Missing> {
    let mut search =
        Search { worktree: context.worktree, turn, changes, missing: Missing::default() };
    search.add_changed_files()?;
    search.add_staged_versions()?;
    search.add_dropped_stashes()?;
    search.add_dropped_commits()?;
    Ok(search.missing)
}

impl Search<'_> {
    fn path_of(&self, name: &str) -> PathBuf {
        path_of(self.worktree.project, name)
    }

    fn undo_of_turn(&self) -> Remedy {
        Remedy::Undo(self.turn.start.turn.clone())
    }

    fn add_changed_files(&mut self) -> Result<()> {
        let entries: Vec<_> =
            self.changes.end.changes.iter().filter(|entry| is_older_work(entry)).collect();
        let committed = self.committed_at_start(&entries)?;

        for entry in entries {
            match (Lines::of_copy(&self.turn.store, &entry.content), &entry.content) {
                (Ok(Some(copy)), _) => self.add_copied(entry, copy, &committed)?,
                (Ok(None), Content::NotCopied(why)) => {
                    self.add_uncopied(&entry.name, why, &committed)?
                }
                (Ok(None), _) => {}
                (Err(_), _) => {
                    let why = NoCopyReason::Failed("the copy is damaged or missing".to_owned());
                    self.add_uncopied(&entry.name, &why, &committed)?;
                }
            }
        }
        Ok(())
    }

    fn add_copied(&mut self, entry: &Entry, copy: Lines, committed: &CommittedFiles) -> Result<()> {
        let path = self.path_of(&entry.name);
        let in_git = committed.get(&path).map(|file| file.lines.clone());
        if let Some(work) = Uncommitted::of(copy, in_git)
            && !self.is_rewritten(entry, &work, &path)
        {
            self.add_unless_left(entry.name.clone(), path, work, self.undo_of_turn())?;
        }
        Ok(())
    }

    /// Whether the work goes on in other lines: a session's own in any, and anyone's in a new layout. What cannot be
    /// read shows none of that.
    fn is_rewritten(&self, entry: &Entry, work: &Uncommitted, path: &Path) -> bool {
        let Some(present) = Lines::at(path) else { return false };
        if path.is_symlink() {
            return false;
        }
        let goes_on = || work.is_revised_in(&present) || work.has_lines_in(&present);
        if work.is_left_in(&present) || (entry.age == Age::EarlierTurn && goes_on()) {
            return true;
        }
        let Content::Copied { sha256, .. } = &entry.content else { return false };
        let Ok(Some(later)) = files::read_bytes(path, limits::FILE_BYTES) else { return false };
        self.turn.store.bytes_of(sha256).is_ok_and(|bytes| work.is_reflowed_in(&bytes, &later))
    }

    fn add_unless_left(
        &mut self,
        name: String,
        path: PathBuf,
        work: Uncommitted,
        remedy: Remedy,
    ) -> Result<()> {
        if Lines::at(&path).is_some_and(|present| work.is_left_in(&present)) {
            return Ok(());
        }
        // The snapshot has the id of the file's own content, and not that of a staged or stashed version.
        let was_in_file = remedy == self.undo_of_turn();
        let blob = match self.turn.find(&name)? {
            Some(start) if was_in_file && start.tracking != Tracking::Stored => {
                Some(start.hash().to_owned())
            }
            _ => None,
        };
        self.missing.work.push(MissingWork {
            name,
            path,
            work: Some(work),
            blob,
            size: None,
            remedy,
        });
        Ok(())
    }

    /// Without its lines, work is gone for sure only if its file was deleted, emptied or reverted.
    fn add_uncopied(
        &mut self,
        name: &str,
        why: &NoCopyReason,
        committed: &CommittedFiles,
    ) -> Result<()> {
        let path = self.path_of(name);
        let start = self.turn.find(name)?;
        let listed = self.changes.listed.get(name);
        if start.is_some()
            && listed.is_none_or(|change| change.hash_before() == change.hash_after())
        {
            return Ok(());
        }

        let size = start.as_ref().and_then(Version::size);
        let is_too_large = *why == NoCopyReason::TooLarge;
        let is_reverted = match (committed.get(&path), listed) {
            (Some(committed), Some(change)) => change.hash_after() == Some(&committed.blob),
            _ => false,
        };
        let is_gone = match regular_file_at(&path).map(|now| now.len()) {
            None | Some(0) => true,
            Some(now) => is_reverted || (is_too_large && size.is_some_and(|size| now < size)),
        };

        if is_gone {
            self.missing.work.push(MissingWork {
                name: name.to_owned(),
                path,
                work: None,
                blob: start.map(|start| start.hash().to_owned()),
                size,
                remedy: Remedy::None(why.to_string()),
            });
        } else if !is_too_large {
            self.missing.is_incomplete = true;
        }
        Ok(())
    }

    /// These files in the commit on which the turn began. In another repository, such as a submodule, the present
    /// commit stands in for that.
    fn committed_at_start(&self, entries: &[&Entry]) -> Result<CommittedFiles> {
        let scope = Scope::of(self.worktree);
        let head_at_start = self.turn.start.mark.as_ref().and_then(|mark| mark.head.as_deref());
        let paths = entries.iter().map(|entry| self.path_of(&entry.name));

        let mut files = HashMap::new();
        for (repository, paths) in
            repository::grouped(self.worktree.environment, paths, |path| path)
        {
            let commit = if repository.root == scope.root { head_at_start } else { Some("HEAD") };
            let Some(commit) = commit else { continue };
            let paths: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
            files.extend(lines::files_in_commit(&repository, commit, &paths)?);
        }
        Ok(files)
    }

    /// A staged version counts only where the file itself had none of the work. Otherwise the user has gone on from it.
    fn add_staged_versions(&mut self) -> Result<()> {
        let points = &self.changes.later_points;
        let Some(staged) = points.iter().find(|saved| saved.point.cause == Cause::Staged) else {
            return Ok(());
        };
        let entries: Vec<_> = staged.point.files.iter().collect();
        let committed = self.committed_at_start(&entries)?;

        for entry in entries {
            let path = self.path_of(&entry.name);
            let in_git = committed.get(&path);
            let start = self.turn.find(&entry.name)?;
            let had_no_work =
                start.is_none_or(|start| in_git.is_some_and(|file| file.blob == start.hash()));
            if had_no_work
                && let Some(copy) = Lines::of_copy(&self.turn.store, &entry.content)?
                && let Some(work) = Uncommitted::of(copy, in_git.map(|file| file.lines.clone()))
            {
                self.add_unless_left(
                    entry.name.clone(),
                    path,
                    work,
                    Remedy::Undo(staged.id.clone()),
                )?;
            }
        }
        Ok(())
    }

    fn add_dropped_stashes(&mut self) -> Result<()> {
        let earlier = match &self.turn.start.mark {
            Some(mark) if !mark.stashes.is_empty() => mark.stashes.clone(),
            _ => return Ok(()),
        };
        let Some(repository) = Repository::of(self.worktree) else { return Ok(()) };
        let scope = Scope::of(self.worktree);

        let present = stashes::all(&repository)?;
        for stash in earlier.iter().filter(|stash| !present.contains(stash)) {
            for (path, work) in held_work::in_stash(&repository, stash)? {
                self.add_unless_left(
                    scope.name_of(&path),
                    path,
                    work,
                    Remedy::Stash(stash.clone()),
                )?;
            }
        }
        Ok(())
    }

    /// Only after a reset, since to amend or rebase commits is to revise them.
    fn add_dropped_commits(&mut self) -> Result<()> {
        let Some(mark) = &self.turn.start.mark else { return Ok(()) };
        let Some(old_head) = mark.head.clone() else { return Ok(()) };
        let Some(repository) = Repository::of(self.worktree) else { return Ok(()) };
        if !mark.may_have_been_reset(self.worktree) {
            return Ok(());
        }

        let scope = Scope::of(self.worktree);
        for (path, work) in held_work::in_dropped_commits(&repository, &old_head)? {
            let remedy = Remedy::Commit(old_head.clone());
            self.add_unless_left(scope.name_of(&path), path, work, remedy)?;
        }
        Ok(())
    }
}

fn is_older_work(entry: &Entry) -> bool {
    let held_work = match &entry.content {
        Content::Copied { .. } | Content::Link { .. } => true,
        Content::NotCopied(why) => *why != NoCopyReason::Unseen,
        Content::Absent | Content::Folder | Content::InGit { .. } => false,
    };
    held_work && matches!(entry.age, Age::Older | Age::EarlierTurn | Age::OtherSession)
}
