//! Tells what each threatened file is to the turn. The turn's start and a file's times answer for nearly all, so that
//! git is seldom asked.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::UndoContext;
use super::lines::{Lines, Uncommitted};
use super::paths::{is_born_since, is_touched_since};
use super::repository;
use super::running::{Note, RunningTurn};
use super::store::point::{Age, Entry};
use super::targets::{Fate, Reach, Target};
use super::threatened::Threats;

use super::moves::Moves;
use crate::base::problem::Result;
use crate::base::{checkout, files};
use crate::session::turn::activity::{Author, Others};
use crate::worktree::snapshot::{Tracking, Version};

/// Asking git whether it holds them costs less than copying more files than this.
const MOST_COPIED_UNASKED: usize = 32;

/// A file that is to be copied.
pub struct AtStake {
    pub target: Target,
    pub name: String,
    pub age: Age,
    /// Its older work stays, in the new content or in a stash. So nobody needs to hear of it.
    pub is_kept: bool,
    /// The turn's start knows it.
    pub is_listed: bool,
}

/// What has to be found out before a file's age is known.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    None,
    /// It held older work. Is that still there, uncommitted, and missing from what replaces it?
    HoldsOlderWork,
    /// It is not new, and was not listed. Does git ignore it, or was it moved here?
    IgnoredOrMoved,
    /// Does its repository hold it?
    Committed,
}

struct Case {
    file: AtStake,
    question: Question,
    start: Option<Version>,
}

pub struct Ages<'a, 'b> {
    pub context: &'a UndoContext<'a>,
    pub threats: &'a Threats<'b>,
    /// `None` if the turn's start is not known.
    pub turn: Option<&'a mut RunningTurn>,
    pub began_at: i64,
}

impl Ages<'_, '_> {
    /// Leaves out what git holds, and what is output.
    pub fn of(&mut self, files: Vec<Target>) -> Result<Vec<AtStake>> {
        let mut cases = Vec::new();
        for target in files {
            cases.extend(self.first_look(target)?);
        }
        if cases.is_empty() {
            return Ok(Vec::new());
        }

        if let Some(turn) =
            self.turn.as_deref().filter(|_| cases.iter().any(|case| case.start.is_none()))
        {
            let notes = turn.notes();
            self.follow_moves(&Moves::among(&notes), &mut cases)?;
            self.heed_edits(notes, &mut cases);
        }
        self.find_unseen_moves(&mut cases);
        self.find_older_work(&mut cases)?;
        self.drop_committed(&mut cases);
        self.find_work_of_others(&mut cases);
        Ok(cases.into_iter().map(|case| case.file).collect())
    }

    fn first_look(&mut self, target: Target) -> Result<Option<Case>> {
        let name = self.threats.territory.name_of(&target.path);
        let is_inside = target.path.starts_with(&self.threats.territory.root);
        let mut turn = self.turn.as_deref_mut().filter(|turn| is_inside && !turn.start.is_unlisted);
        let start = match &mut turn {
            Some(turn) => turn.find(&name)?,
            None => None,
        };
        let is_touched = is_touched_since(&target.metadata, self.began_at);
        let is_new = is_born_since(&target.metadata, self.began_at).unwrap_or(is_touched);

        let (age, question) = match (&start, turn) {
            // The turn's start can bring back what it lists.
            (Some(_), _) if target.is_altered() => return Ok(None),
            (Some(start), Some(turn))
                if start.tracking == Tracking::Stored && !turn.start.staged.contains(&name) =>
            {
                if !is_touched && start.as_file(&name).size() == Some(target.metadata.len()) {
                    return Ok(None);
                }
                (Age::Own, Question::None)
            }
            (Some(start), Some(turn)) => {
                if start.tracking == Tracking::Untracked
                    && self.threats.output().includes_unignored(&target.path)
                {
                    return Ok(None);
                }
                let has_same_head = turn
                    .start
                    .mark
                    .as_ref()
                    .is_none_or(|mark| mark.is_current(self.context.worktree));
                let is_certain = !is_touched
                    && has_same_head
                    && !target.metadata.is_symlink()
                    && matches!(target.fate, Fate::Removed)
                    && !turn.start.unmerged.contains(&name);
                (Age::Older, if is_certain { Question::None } else { Question::HoldsOlderWork })
            }
            _ if (is_new && target.is_altered())
                || self.threats.output().includes_file(&target.path) =>
            {
                return Ok(None);
            }
            _ if is_new => (Age::Own, Question::None),
            _ if target.metadata.is_dir() => (Age::Ignored, Question::None),
            _ if !target.is_altered()
                && is_in_other_checkout(&self.threats.territory.root, &target.path) =>
            {
                (Age::Older, Question::Committed)
            }
            (_, Some(_))
                if !target.is_altered() && (is_touched || target.reach == Reach::Swept) =>
            {
                (Age::Ignored, Question::IgnoredOrMoved)
            }
            (_, Some(_)) => (Age::Ignored, Question::None),
            (_, None) if target.is_altered() => (Age::Older, Question::None),
            (_, None) => (Age::Older, Question::Committed),
        };

        let is_saved = start.as_ref().is_some_and(|start| match start.tracking {
            Tracking::Untracked => target.saved.untracked,
            Tracking::Stored | Tracking::Modified => target.saved.changes,
        });
        let is_kept = is_saved || target.is_altered() || target.metadata.is_dir();
        let file = AtStake { target, name, age, is_kept, is_listed: start.is_some() };
        Ok(Some(Case { file, question, start }))
    }

    /// A file that a call has moved is what it was under its old name.
    fn follow_moves(&mut self, moves: &Moves, cases: &mut Vec<Case>) -> Result<()> {
        let Some(turn) = self.turn.as_deref_mut() else { return Ok(()) };
        for mut case in std::mem::take(cases) {
            if case.start.is_none()
                && case.file.age != Age::Own
                && let Some(origin) = moves.origin_of(&case.file.name)
            {
                // It has been copied already, or git holds it.
                if case.file.target.is_altered() {
                    continue;
                }
                let was_committed = turn.find(&origin)?.is_some() && !turn.had_work_in(&origin)?;
                case.file.age = if was_committed { Age::Own } else { Age::Renamed };
                case.question = Question::None;
            }
            cases.push(case);
        }
        Ok(())
    }

    /// An edit can give a file a new time of birth, and an overwrite can leave it the old one.
    fn heed_edits(&self, notes: Vec<Note>, cases: &mut Vec<Case>) {
        let mut is_replaced = HashMap::new();
        for note in notes {
            match note {
                Note::Altered(name) => is_replaced.insert(name, false),
                Note::Replaced(name) => is_replaced.insert(name, true),
                Note::Moved { .. } => None,
            };
        }

        cases.retain(|case| {
            !(case.file.target.is_altered() && is_replaced.contains_key(&case.file.name))
        });
        for case in cases {
            let Some(is_replaced) = is_replaced.get(&case.file.name) else { continue };
            if !is_touched_since(&case.file.target.metadata, self.began_at) {
                continue;
            }
            case.question = Question::None;
            case.file.age = if *is_replaced {
                Age::Own
            } else if case.file.target.path.starts_with(&self.threats.territory.root) {
                Age::Ignored
            } else {
                Age::Older
            };
        }
    }

    /// A file that is older than the turn, and that git does not ignore, has been moved here by a script.
    fn find_unseen_moves(&self, cases: &mut [Case]) {
        let in_question = cases.iter_mut().filter(|case| case.question == Question::IgnoredOrMoved);
        let environment = self.context.worktree.environment;
        for (repository, cases) in
            repository::grouped(environment, in_question, |case| &case.file.target.path)
        {
            let ignored = repository.ignored(
                &cases.iter().map(|case| case.file.target.path.as_path()).collect::<Vec<_>>(),
            );
            for case in cases.into_iter().filter(|case| !ignored.contains(&case.file.target.path)) {
                case.file.age = Age::Renamed;
            }
        }
    }

    fn older_work(&self) -> Result<HashMap<String, Entry>> {
        let Some(turn) = self.turn.as_deref() else { return Ok(HashMap::new()) };
        let point = turn.store.point(&turn.start.turn, &turn.start.turn)?;
        Ok(point.files.into_iter().map(|entry| (entry.name.clone(), entry)).collect())
    }

    fn find_older_work(&self, cases: &mut Vec<Case>) -> Result<()> {
        for case in
            cases.iter_mut().filter(|case| case.start.is_none() && case.file.age != Age::Own)
        {
            case.file.is_kept |=
                has_new_content(&case.file.target) && is_kept_by(&case.file.target);
        }
        let Some(turn) = self
            .turn
            .as_deref()
            .filter(|_| cases.iter().any(|case| case.question == Question::HoldsOlderWork))
        else {
            return Ok(());
        };

        let older = self.older_work()?;
        let committed = self.committed_versions(cases, turn)?;
        cases.retain_mut(|Case { file, question, start }| {
            if *question != Question::HoldsOlderWork {
                return true;
            }
            let in_git = committed.get(&file.target.path);
            let entry = older.get(&file.name);
            let copy = entry.and_then(|entry| Lines::of_copy(&turn.store, &entry.content).ok()?);
            let (Some(copy), Some(present)) = (copy, Lines::at(&file.target.path)) else {
                // Without a good copy to compare with, it is older work unless it has been committed as it was.
                let is_committed = in_git
                    .zip(start.as_ref())
                    .is_some_and(|((blob, _), start)| blob == start.as_file("").hash());
                return !is_committed || is_touched_since(&file.target.metadata, self.began_at);
            };

            let in_git = in_git.map(|(_, lines)| lines);
            if in_git.is_some_and(|lines| lines.digest == present.digest) {
                return false;
            }
            match Uncommitted::of(copy, in_git.cloned()) {
                Some(work) if work.digest() == present.digest || work.has_lines_in(&present) => {
                    // A session may write anew what it has written itself.
                    let is_revision = entry.is_some_and(|entry| entry.age == Age::EarlierTurn)
                        && file.target.reach == Reach::Named
                        && !matches!(file.target.fate, Fate::Removed);
                    file.is_kept |= is_revision
                        || new_content(&file.target).is_some_and(|new| work.is_mostly_in(&new));
                }
                _ => file.age = Age::Own,
            }
            true
        });
        Ok(())
    }

    /// The blob and the lines that the last commit has of each file in question.
    fn committed_versions(
        &self,
        cases: &[Case],
        turn: &RunningTurn,
    ) -> Result<HashMap<PathBuf, (String, Lines)>> {
        let worktree = self.context.worktree;
        let has_same_head = turn.start.mark.as_ref().is_some_and(|mark| mark.is_current(worktree));
        let in_question = cases.iter().filter(|case| {
            let is_untracked =
                case.start.as_ref().is_some_and(|start| start.tracking == Tracking::Untracked);
            case.question == Question::HoldsOlderWork && !(is_untracked && has_same_head)
        });

        let mut versions = HashMap::new();
        for (repository, cases) in
            repository::grouped(worktree.environment, in_question, |case| &case.file.target.path)
        {
            let paths: Vec<&Path> =
                cases.iter().map(|case| case.file.target.path.as_path()).collect();
            versions.extend(Lines::in_commit(&repository, "HEAD", &paths)?);
        }
        Ok(versions)
    }

    /// Where git fails, it holds nothing.
    fn drop_committed(&self, cases: &mut Vec<Case>) {
        let asks_for_own =
            cases.iter().filter(|case| case.file.age == Age::Own).count() > MOST_COPIED_UNASKED;
        let in_question = cases.iter().filter(|case| {
            case.question == Question::Committed || (asks_for_own && case.file.age == Age::Own)
        });
        let paths = in_question.map(|case| case.file.target.path.as_path());

        let mut committed = HashSet::new();
        let mut ignored = HashSet::new();
        for (repository, paths) in
            repository::grouped(self.context.worktree.environment, paths, |path| path)
        {
            // A repository that the turn has made may go with its files, unasked.
            let is_new = repository.root.join(".git").metadata().is_ok_and(|metadata| {
                metadata.is_dir() && is_born_since(&metadata, self.began_at) == Some(true)
            });
            if !is_new && let Ok(held) = repository.committed(&paths) {
                committed.extend(held);
            }
            if !asks_for_own || repository.root != self.threats.territory.root {
                ignored.extend(repository.ignored(&paths));
            }
        }

        cases.retain(|case| !committed.contains(&case.file.target.path));
        for case in cases.iter_mut().filter(|case| case.question == Question::Committed) {
            if ignored.contains(&case.file.target.path) {
                case.file.age = Age::Ignored;
            }
        }
    }

    /// What another session has written since the turn began is not this one's to sweep away.
    fn find_work_of_others(&self, cases: &mut [Case]) {
        let others = LazyCell::new(|| Others::since(self.context.session, Some(self.began_at)));
        for Case { file, .. } in cases {
            if file.age == Age::Own
                && file.target.reach == Reach::Swept
                && !file.is_kept
                && others.author_of(&file.target.path) != Author::Us
            {
                file.age = Age::OtherSession;
            }
        }
    }
}

/// A worktree can lie inside the checkout at `root`, and no snapshot goes into it.
fn is_in_other_checkout(root: &Path, path: &Path) -> bool {
    checkout::root(path).is_some_and(|inner| inner != root && inner.starts_with(root))
}

fn has_new_content(target: &Target) -> bool {
    match &target.fate {
        Fate::ReplacedByText(text) => !text.is_empty(),
        Fate::ReplacedByFile(source) => source.is_file(),
        Fate::Removed | Fate::Altered | Fate::Moved => false,
    }
}

fn new_content(target: &Target) -> Option<Lines> {
    match &target.fate {
        _ if !has_new_content(target) => None,
        Fate::ReplacedByText(text) => Some(Lines::of(text.as_bytes())),
        Fate::ReplacedByFile(source) => Lines::at(&files::canonical(source)),
        Fate::Removed | Fate::Altered | Fate::Moved => None,
    }
}

/// Whether the new content has most of what a file holds that git knows nothing of.
fn is_kept_by(target: &Target) -> bool {
    let work = Lines::at(&target.path).and_then(|present| Uncommitted::of(present, None));
    work.zip(new_content(target)).is_some_and(|(work, new)| work.is_mostly_in(&new))
}
