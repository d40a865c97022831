//! What the turn's start and a file's times tell of its age.

use std::path::Path;

use super::{Ages, Case, FileAtRisk, Question};
use crate::base::checkout;
use crate::base::problem::Result;
use crate::undo::paths::{Scope, is_born_since, is_touched_since};
use crate::undo::running::Start;
use crate::undo::store::point::Age;
use crate::undo::targets::{Effect, Reach, Target};
use crate::worktree::snapshot::{Tracking, Version};

/// A file's age, unless the answer to the question says otherwise.
struct Guess {
    age: Age,
    question: Question,
}

impl Guess {
    fn certain(age: Age) -> Self {
        Self { age, question: Question::None }
    }
}

impl Ages<'_, '_> {
    /// `None` for a file that needs no copy.
    pub(super) fn first_look(&mut self, target: Target) -> Result<Option<Case>> {
        let name = self.walk.scope.name_of(&target.path);
        let start = match self.turn.as_deref_mut() {
            Some(turn) if has_snapshot_of(&turn.start, &self.walk.scope, &target) => {
                turn.find(&name)?
            }
            _ => None,
        };
        let guess = match (&start, self.turn.as_deref()) {
            (Some(version), Some(turn)) => self.guess_listed(&target, &name, version, &turn.start),
            _ => self.guess_unlisted(&target),
        };
        let Some(Guess { age, question }) = guess else { return Ok(None) };

        let is_saved = start.as_ref().is_some_and(|start| match start.tracking {
            Tracking::Untracked => target.saved.untracked,
            Tracking::Stored | Tracking::Modified => target.saved.changes,
        });
        let is_kept = is_saved || target.is_edited_or_moved() || target.metadata.is_dir();
        let file = FileAtRisk { target, name, age, is_kept, is_listed: start.is_some() };
        Ok(Some(Case { file, question, start }))
    }

    /// For a file that the turn's start lists, as `version`.
    fn guess_listed(
        &self,
        target: &Target,
        name: &str,
        version: &Version,
        start: &Start,
    ) -> Option<Guess> {
        // The turn's start can bring back what it lists.
        if target.is_edited_or_moved() {
            return None;
        }
        let is_touched = is_touched_since(&target.metadata, self.began_at);
        let was_committed = version.tracking == Tracking::Stored && !start.staged.contains(name);
        if was_committed {
            let is_unchanged = !is_touched && version.size() == Some(target.metadata.len());
            return if is_unchanged { None } else { Some(Guess::certain(Age::Own)) };
        }
        if version.tracking == Tracking::Untracked
            && self.walk.output().includes_unignored(&target.path)
        {
            return None;
        }

        let has_same_head =
            start.mark.as_ref().is_none_or(|mark| mark.is_current(self.context.worktree));
        let is_certain = !is_touched
            && has_same_head
            && !target.metadata.is_symlink()
            && matches!(target.effect, Effect::Removed)
            && !start.unmerged.contains(name);
        let question = if is_certain { Question::None } else { Question::HoldsOlderWork };
        Some(Guess { age: Age::Older, question })
    }

    fn guess_unlisted(&self, target: &Target) -> Option<Guess> {
        let is_new = is_born_since(&target.metadata, self.began_at)
            .unwrap_or_else(|| is_touched_since(&target.metadata, self.began_at));
        if (is_new && target.is_edited_or_moved()) || self.walk.output().includes_file(&target.path)
        {
            return None;
        }

        Some(if is_new {
            Guess::certain(Age::Own)
        } else if target.metadata.is_dir() {
            Guess::certain(Age::Ignored)
        } else if !target.is_edited_or_moved()
            && is_in_other_checkout(&self.walk.scope.root, &target.path)
        {
            Guess { age: Age::Older, question: Question::Committed }
        } else if self
            .turn
            .as_deref()
            .is_some_and(|turn| has_snapshot_of(&turn.start, &self.walk.scope, target))
        {
            guess_ignored(target, self.began_at)
        } else {
            guess_without_snapshot(target)
        })
    }
}

/// Whether the snapshot of the turn's start covers the place of `target`.
fn has_snapshot_of(start: &Start, scope: &Scope, target: &Target) -> bool {
    !start.is_unlisted && target.path.starts_with(&scope.root)
}

/// The snapshot has left the file out, so git ignores it, unless it has been moved here since.
fn guess_ignored(target: &Target, began_at: i64) -> Guess {
    let may_be_moved = is_touched_since(&target.metadata, began_at) || target.reach == Reach::Swept;
    if may_be_moved && !target.is_edited_or_moved() {
        Guess { age: Age::Ignored, question: Question::IgnoredOrMoved }
    } else {
        Guess::certain(Age::Ignored)
    }
}

/// No snapshot covers the file, so it is older work unless a repository holds it.
fn guess_without_snapshot(target: &Target) -> Guess {
    if target.is_edited_or_moved() {
        Guess::certain(Age::Older)
    } else {
        Guess { age: Age::Older, question: Question::Committed }
    }
}

/// A worktree can lie inside the checkout at `root`, and no snapshot goes into it.
fn is_in_other_checkout(root: &Path, path: &Path) -> bool {
    checkout::root(path).is_some_and(|inner| inner != root && inner.starts_with(root))
}
