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
use super::store::point::{Age, Content, Entry};
use super::targets::{Fate, Reach, Target};
use super::threatened::Threats;
use crate::base::limits::COPIED_FILE_BYTES;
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

        self.heed_notes(&mut cases);
        self.find_moved(&mut cases)?;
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
                    && self.threats.output().includes_file(&target.path)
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
                    && !has_new_content(&target);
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

    /// An edit can give a file a new time of birth, and an overwrite can leave it the old one.
    fn heed_notes(&self, cases: &mut Vec<Case>) {
        let Some(turn) =
            self.turn.as_deref().filter(|_| cases.iter().any(|case| case.start.is_none()))
        else {
            return;
        };
        let mut is_replaced = HashMap::new();
        for note in turn.notes() {
            match note {
                Note::Altered(name) => is_replaced.insert(name, false),
                Note::Replaced(name) => is_replaced.insert(name, true),
                Note::MovedTo(_) => None,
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

    /// A file that was moved here is older work if it has the very content of some.
    fn find_moved(&self, cases: &mut [Case]) -> Result<()> {
        let mut moved: Vec<_> =
            cases.iter_mut().filter(|case| case.question == Question::IgnoredOrMoved).collect();
        let mut ignored = HashSet::new();
        let paths = moved.iter().map(|case| case.file.target.path.as_path());
        for (repository, paths) in
            repository::grouped(self.context.worktree.environment, paths, |path| path)
        {
            ignored.extend(repository.ignored(&paths));
        }
        moved.retain(|case| !ignored.contains(&case.file.target.path));
        if moved.is_empty() {
            return Ok(());
        }

        let mut older = HashSet::new();
        for entry in self.older_work()?.into_values() {
            if let Content::Copied { sha256, .. } = entry.content {
                older.insert(sha256);
            }
        }
        for Case { file, .. } in moved {
            let was_moved = file
                .target
                .path
                .ancestors()
                .take_while(|path| **path != self.threats.territory.root)
                .any(|path| {
                    path.symlink_metadata()
                        .is_ok_and(|metadata| is_touched_since(&metadata, self.began_at))
                });
            // Of a file that cannot be compared, it is only known that the turn has not made it.
            let lines = Lines::at(&file.target.path)
                .filter(|_| !(self.context.is_guarded)(&file.target.path));
            let is_older = lines.is_none_or(|lines| older.contains(&lines.digest))
                || file.target.metadata.len() > COPIED_FILE_BYTES;
            file.age = match (was_moved, is_older) {
                (false, _) => Age::Older,
                (true, true) => Age::Renamed,
                (true, false) => Age::Own,
            };
        }
        Ok(())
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
                        && file.target.reach == Reach::Named;
                    file.is_kept |= new_content(&file.target)
                        .is_some_and(|new| is_revision || work.is_mostly_in(&new));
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
                file.age = Age::Older;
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
        Fate::Removed | Fate::Altered => false,
    }
}

fn new_content(target: &Target) -> Option<Lines> {
    match &target.fate {
        _ if !has_new_content(target) => None,
        Fate::ReplacedByText(text) => Some(Lines::of(text.as_bytes())),
        Fate::ReplacedByFile(source) => Lines::at(&files::canonical(source)),
        Fate::Removed | Fate::Altered => None,
    }
}

/// Whether the new content has most of what a file holds that git knows nothing of.
fn is_kept_by(target: &Target) -> bool {
    let work = Lines::at(&target.path).and_then(|present| Uncommitted::of(present, None));
    work.zip(new_content(target)).is_some_and(|(work, new)| work.is_mostly_in(&new))
}
