//! Reads the files that held older work, to tell whether they still do and whether the call would leave it there.

use std::collections::HashMap;

use super::{Ages, Case, FileAtRisk, Question};
use crate::base::files;
use crate::base::problem::Result;
use crate::undo::lines::{self, CommittedFile, CommittedFiles, Lines, Uncommitted};
use crate::undo::paths::is_touched_since;
use crate::undo::repository;
use crate::undo::running::RunningTurn;
use crate::undo::store::point::{Age, Entry};
use crate::undo::targets::{Effect, Reach, Target};
use crate::worktree::snapshot::Tracking;

/// What has become of the older work in a file.
enum Finding {
    /// Git holds the file as it is now.
    Committed,
    /// The turn has already written over the work.
    Gone,
    /// The work is there, and the call would leave it.
    Kept,
    AtRisk,
}

impl Ages<'_, '_> {
    pub(super) fn find_older_work(&self, cases: &mut Vec<Case>) -> Result<()> {
        for case in cases.iter_mut().filter(|case| case.is_older_and_unlisted()) {
            case.file.is_kept |= is_mostly_in_new_content(&case.file.target);
        }
        let Some(turn) = self.turn.as_deref() else { return Ok(()) };
        if !cases.iter().any(|case| case.question == Question::HoldsOlderWork) {
            return Ok(());
        }

        let first_point = turn.store.first_point(&turn.start.turn)?;
        let copies: HashMap<_, _> =
            first_point.files.iter().map(|entry| (&entry.name, entry)).collect();
        let committed = self.committed_files(cases, turn)?;
        cases.retain_mut(|case| {
            if case.question != Question::HoldsOlderWork {
                return true;
            }
            let entry = copies.get(&case.file.name).copied();
            match self.compare(case, turn, entry, committed.get(case.path())) {
                Finding::Committed => return false,
                Finding::Gone => case.file.age = Age::Own,
                Finding::Kept => case.file.is_kept = true,
                Finding::AtRisk => {}
            }
            true
        });
        Ok(())
    }

    /// Compares a file with its copy from the turn's start, which `entry` names, and with git's version.
    fn compare(
        &self,
        case: &Case,
        turn: &RunningTurn,
        entry: Option<&Entry>,
        committed: Option<&CommittedFile>,
    ) -> Finding {
        let Some(entry) = entry else { return self.finding_without_lines(case, committed) };
        let Ok(Some(copy)) = Lines::of_copy(&turn.store, &entry.content) else {
            return self.finding_without_lines(case, committed);
        };
        let Some(present) = Lines::at(case.path()) else {
            return self.finding_without_lines(case, committed);
        };

        let in_git = committed.map(|file| &file.lines);
        if in_git.is_some_and(|lines| lines.digest == present.digest) {
            return Finding::Committed;
        }
        let Some(work) = Uncommitted::of(copy, in_git.cloned()) else { return Finding::Gone };
        if work.digest() != present.digest && !work.has_lines_in(&present) {
            Finding::Gone
        } else if is_revision(&case.file, entry)
            || new_content(&case.file.target).is_some_and(|new| work.is_mostly_in(&new))
        {
            Finding::Kept
        } else {
            Finding::AtRisk
        }
    }

    /// With nothing to compare, the file is older work unless it has been committed as it was.
    fn finding_without_lines(&self, case: &Case, committed: Option<&CommittedFile>) -> Finding {
        if let (Some(committed), Some(start)) = (committed, &case.start)
            && committed.blob == start.hash()
            && !is_touched_since(&case.file.target.metadata, self.began_at)
        {
            Finding::Committed
        } else {
            Finding::AtRisk
        }
    }

    /// What the last commit has of the files in question. One that was untracked can only be in a new commit.
    fn committed_files(&self, cases: &[Case], turn: &RunningTurn) -> Result<CommittedFiles> {
        let worktree = self.context.worktree;
        let has_same_head = turn.start.mark.as_ref().is_some_and(|mark| mark.is_current(worktree));
        let in_question = cases.iter().filter(|case| {
            let was_untracked =
                case.start.as_ref().is_some_and(|start| start.tracking == Tracking::Untracked);
            case.question == Question::HoldsOlderWork && !(was_untracked && has_same_head)
        });
        let paths = in_question.map(Case::path);

        let mut files = HashMap::new();
        for (repository, paths) in repository::grouped(worktree.environment, paths, |path| path) {
            files.extend(lines::files_in_commit(&repository, "HEAD", &paths)?);
        }
        Ok(files)
    }
}

/// A session may write anew what it has written itself.
fn is_revision(file: &FileAtRisk, at_start: &Entry) -> bool {
    at_start.age == Age::EarlierTurn
        && file.target.reach == Reach::Named
        && !matches!(file.target.effect, Effect::Removed)
}

/// `None` if the call puts nothing in the file's place, or nothing that is known.
fn new_content(target: &Target) -> Option<Lines> {
    match &target.effect {
        Effect::ReplacedByText(text) if !text.is_empty() => Some(Lines::of(text.as_bytes())),
        Effect::ReplacedByFile(source) if source.is_file() => Lines::at(&files::canonical(source)),
        _ => None,
    }
}

/// For a file that git knows nothing of, so that all its lines are work.
fn is_mostly_in_new_content(target: &Target) -> bool {
    let Some(new) = new_content(target) else { return false };
    let work = Lines::at(&target.path).and_then(|present| Uncommitted::of(present, None));
    work.is_some_and(|work| work.is_mostly_in(&new))
}
