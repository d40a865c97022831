//! Tells what each threatened file is to the turn. The turn's start and a file's times answer for nearly all, so that
//! git is seldom asked.

mod first_look;
mod older_work;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::UndoContext;
use super::notes::{Moves, Note, Notes};
use super::paths::{is_born_since, is_touched_since};
use super::repository::{self, Repository};
use super::running::RunningTurn;
use super::store::point::Age;
use super::targets::{Reach, Target};
use super::walk::TargetWalk;
use crate::base::problem::Result;
use crate::session::turn::activity::{Author, Others};
use crate::worktree::snapshot::{Tracking, Version};

/// Asking git whether it holds them costs less than copying more files than this.
const MOST_COPIED_UNASKED: usize = 32;

/// A file that is to be copied.
pub struct FileAtRisk {
    pub target: Target,
    pub name: String,
    pub age: Age,
    /// Its older work stays, in the new content or in a stash. So nobody needs to hear of it.
    pub is_kept: bool,
    /// The snapshot of the turn's start has it.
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

/// A file whose age is being found out.
struct Case {
    file: FileAtRisk,
    question: Question,
    /// How it was at the turn's start.
    start: Option<Version>,
}

impl Case {
    fn path(&self) -> &Path {
        &self.file.target.path
    }

    fn is_moved_unseen(&self) -> bool {
        self.question == Question::IgnoredOrMoved && self.file.age == Age::Renamed
    }

    /// Whether it was there before the turn, though the turn's start does not list it.
    fn is_older_and_unlisted(&self) -> bool {
        self.start.is_none() && self.file.age != Age::Own
    }
}

pub struct Ages<'a, 'b> {
    pub context: &'a UndoContext<'a>,
    pub walk: &'a TargetWalk<'b>,
    /// `None` if the turn's start is not known.
    pub turn: Option<&'a mut RunningTurn>,
    pub began_at: i64,
}

impl Ages<'_, '_> {
    /// Leaves out what git holds, and what is output.
    pub fn of(&mut self, files: Vec<Target>) -> Result<Vec<FileAtRisk>> {
        let mut cases = Vec::new();
        for target in files {
            cases.extend(self.first_look(target)?);
        }
        if cases.is_empty() {
            return Ok(Vec::new());
        }

        if let Some(turn) = self.turn.as_deref()
            && cases.iter().any(|case| case.start.is_none())
        {
            let notes = Notes::of(turn);
            self.follow_moves(&notes.moves(), &mut cases)?;
            self.follow_edits(&notes, &mut cases);
        }
        self.find_unseen_moves(&mut cases);
        self.find_backups(&mut cases)?;
        self.find_older_work(&mut cases)?;
        self.drop_committed(&mut cases);
        self.find_work_of_others(&mut cases);
        Ok(cases.into_iter().map(|case| case.file).collect())
    }

    /// A file that a call has moved is what it was under its old name.
    fn follow_moves(&mut self, moves: &Moves<'_>, cases: &mut Vec<Case>) -> Result<()> {
        let Some(turn) = self.turn.as_deref_mut() else { return Ok(()) };
        for mut case in std::mem::take(cases) {
            if case.is_older_and_unlisted()
                && let Some(origin) = moves.origin_of(&case.file.name)
            {
                // It has been copied already, or git holds it.
                if case.file.target.is_edited_or_moved() {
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

    /// An edit can give a file a new time of birth, and an overwrite can leave it the old one. So for a file that an
    /// earlier call has written, the last note decides.
    fn follow_edits(&self, notes: &Notes, cases: &mut Vec<Case>) {
        let mut last_notes = HashMap::new();
        for note in notes.iter() {
            if let Note::Altered(name) | Note::Replaced(name) = note {
                last_notes.insert(name, note);
            }
        }

        // The copy from before the first edit is enough for the later ones.
        cases.retain(|Case { file, .. }| {
            !(file.target.is_edited_or_moved() && last_notes.contains_key(&file.name))
        });
        for case in cases {
            let Some(note) = last_notes.get(&case.file.name) else { continue };
            if !is_touched_since(&case.file.target.metadata, self.began_at) {
                continue;
            }
            case.question = Question::None;
            case.file.age = if matches!(note, Note::Replaced(_)) {
                Age::Own
            } else if case.path().starts_with(&self.walk.scope.root) {
                Age::Ignored
            } else {
                Age::Older
            };
        }
    }

    /// A file that is older than the turn, and that git does not ignore, has been moved here by a script.
    fn find_unseen_moves(&self, cases: &mut [Case]) {
        let environment = self.context.worktree.environment;
        let in_question = cases.iter_mut().filter(|case| case.question == Question::IgnoredOrMoved);
        for (repository, cases) in repository::grouped(environment, in_question, |case| case.path())
        {
            let paths: Vec<_> = cases.iter().map(|case| case.path()).collect();
            let ignored = repository.ignored(&paths);
            for case in cases {
                if !ignored.contains(case.path()) {
                    case.file.age = Age::Renamed;
                }
            }
        }
    }

    /// A backup, as `sed -i.bak` makes one, is the old file under a new name. It is the turn's own while git holds its
    /// content, or the file that it came from stays.
    fn find_backups(&mut self, cases: &mut [Case]) -> Result<()> {
        let Some(turn) = self.turn.as_deref_mut() else { return Ok(()) };
        if !cases.iter().any(Case::is_moved_unseen) {
            return Ok(());
        }
        let start = turn.snapshot()?;
        let now = self.context.worktree.snapshot()?;
        let mut staying: HashMap<_, _> =
            now.files().map(|file| (file.name, file.content)).collect();
        let going: Vec<_> =
            cases.iter().map(|case| staying.remove(case.file.name.as_str())).collect();

        let mut safe = HashSet::new();
        for file in start.files() {
            let is_committed =
                file.tracking == Tracking::Stored && !turn.start.staged.contains(file.name);
            if is_committed || staying.contains_key(file.name) {
                safe.insert(file.content);
            }
        }
        for (case, content) in cases.iter_mut().zip(going) {
            if case.is_moved_unseen() && content.is_some_and(|content| safe.contains(content)) {
                case.file.age = Age::Own;
            }
        }
        Ok(())
    }

    fn drop_committed(&self, cases: &mut Vec<Case>) {
        let environment = self.context.worktree.environment;
        let own_files = cases.iter().filter(|case| case.file.age == Age::Own).count();
        let asks_for_own = own_files > MOST_COPIED_UNASKED;
        let in_question = cases.iter().filter(|case| {
            case.question == Question::Committed || (asks_for_own && case.file.age == Age::Own)
        });
        let paths = in_question.map(Case::path);

        let mut committed = HashSet::new();
        let mut ignored = HashSet::new();
        for (repository, paths) in repository::grouped(environment, paths, |path| path) {
            // A repository that the turn has made may go with its files, unasked. Where git fails, it is taken to
            // hold nothing, so that all is copied.
            if !self.is_made_by_turn(&repository)
                && let Ok(held) = repository.committed(&paths)
            {
                committed.extend(held);
            }
            if !asks_for_own || repository.root != self.walk.scope.root {
                ignored.extend(repository.ignored(&paths));
            }
        }

        cases.retain(|case| !committed.contains(case.path()));
        for case in cases {
            if case.question == Question::Committed && ignored.contains(case.path()) {
                case.file.age = Age::Ignored;
            }
        }
    }

    fn is_made_by_turn(&self, repository: &Repository<'_>) -> bool {
        repository.root.join(".git").metadata().is_ok_and(|metadata| {
            metadata.is_dir() && is_born_since(&metadata, self.began_at) == Some(true)
        })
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
