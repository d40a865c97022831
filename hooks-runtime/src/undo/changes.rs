//! What a turn has changed, with each file as it was before.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::UndoContext;
use super::notes::{Moves, Notes};
use super::output::Output;
use super::paths::{
    Scope, is_born_since, is_changed_since, is_touched_since, look_at, path_of, regular_file_at,
};
use super::repository;
use super::running::RunningTurn;
use super::store::point::{Age, Cause, Content, End, Entry, NoCopyReason, Point};
use super::store::{SavedPoint, fingerprint_of};
use crate::base::files::Stamp;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::session::turn::activity::{Author, Others};
use crate::worktree::snapshot::{Change, Tracking, Version};

/// When a turn is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// At its stop, so that all up to now is its own.
    Stop,
    /// At some later time. What has changed since its last call is someone else's.
    Later,
}

pub struct Changes {
    pub end: End,
    /// The turn's points after its first, oldest first.
    pub later_points: Vec<SavedPoint>,
    /// What the snapshots show, by name.
    pub listed: HashMap<String, Change>,
}

/// Each changed file as it was before, by name.
type Before = BTreeMap<String, Entry>;

/// A file that only the later snapshot has.
struct NewFile<'a> {
    name: &'a str,
    version: &'a Version,
    path: PathBuf,
}

struct Comparison<'a> {
    context: &'a UndoContext<'a>,
    began_at: i64,
    listed: &'a [Change],
}

impl Changes {
    pub fn of(context: &UndoContext<'_>, turn: &mut RunningTurn, moment: Moment) -> Result<Self> {
        let first_point = turn.store.first_point(&turn.start.turn)?;
        let later_points = turn.store.later_points(&turn.start.turn)?;
        let listed = if turn.start.is_unlisted {
            Vec::new()
        } else {
            context.worktree.snapshot()?.changes_since(&turn.snapshot()?)
        };

        let comparison = Comparison { context, began_at: turn.start.began_at, listed: &listed };
        let mut before = comparison.older_work_changed(&first_point);
        comparison.add_committed_files(&first_point, &mut before);
        for SavedPoint { point, .. } in &later_points {
            if point.cause == Cause::Call {
                comparison.add_copies(point, turn, &mut before)?;
            }
        }
        comparison.add_new_names(&Notes::of(turn).moves(), &mut before);
        comparison.drop_changes_of_others(&mut before);

        let busy_until = match moment {
            Moment::Stop => i64::MAX,
            Moment::Later => turn.busy_until,
        };
        let left = comparison.fingerprints_left(&before, &later_points, busy_until);
        Ok(Self {
            end: End { changes: before.into_values().collect(), left, ..End::default() },
            later_points,
            listed: listed.into_iter().map(|change| (change.name.clone(), change)).collect(),
        })
    }
}

impl Comparison<'_> {
    /// The copied files are compared by their bytes, since a snapshot sees them through git's filters.
    fn older_work_changed(&self, start: &Point) -> Before {
        let changed = start.files.iter().filter(|entry| self.differs(entry));
        changed.map(|entry| (entry.name.clone(), Entry { stamp: None, ..entry.clone() })).collect()
    }

    fn differs(&self, entry: &Entry) -> bool {
        let path = self.path_of(&entry.name);
        let Ok(Some(metadata)) = look_at(&path) else { return true };
        if entry.stamp == Some(Stamp::of(&metadata)) {
            return false;
        }
        match entry.content.fingerprint() {
            Some(earlier) => earlier != fingerprint_of(&path, self.context.is_guarded),
            None => is_touched_since(&metadata, self.began_at),
        }
    }

    fn add_committed_files(&self, start: &Point, before: &mut Before) {
        let copied: HashSet<_> = start.files.iter().map(|entry| entry.name.as_str()).collect();
        for Change { name, before: earlier, .. } in self.listed {
            if let Some(earlier) = earlier
                && earlier.tracking == Tracking::Stored
                && !copied.contains(name.as_str())
                && let Some(content) = self.in_git(earlier, &self.path_of(name))
            {
                before.insert(name.clone(), Entry::older(name.clone(), content));
            }
        }
    }

    /// A file goes back to its first copy. For one that the start lists, that is the start's, unless another session
    /// has written it since.
    fn add_copies(&self, call: &Point, turn: &mut RunningTurn, before: &mut Before) -> Result<()> {
        for entry in &call.files {
            let counts = match entry.age {
                Age::Older | Age::Ignored => {
                    !before.contains_key(&entry.name) && turn.find(&entry.name)?.is_none()
                }
                Age::OtherSession => true,
                Age::Own | Age::EarlierTurn | Age::Renamed => false,
            };
            if counts && self.differs(entry) {
                before.insert(entry.name.clone(), entry.clone());
            }
        }
        Ok(())
    }

    /// What the start does not list may have been there all the same: ignored, or under another name.
    fn add_new_names(&self, moves: &Moves<'_>, before: &mut Before) {
        let new_files = self.new_files(before);
        let deleted = self.deleted_files(before);
        let has_new_ignores = self.listed.iter().any(|change| change.name.ends_with(".gitignore"));
        let forced = self.added_by_force(&new_files);

        for NewFile { name, version, path } in new_files {
            // An undo must not delete what cannot be looked at.
            let Ok(Some(metadata)) = look_at(&path) else { continue };
            let is_touched = is_touched_since(&metadata, self.began_at);
            let is_new =
                is_born_since(&metadata, self.began_at).unwrap_or(is_touched && !has_new_ignores);
            let seen_origin = moves.origin_of(name).filter(|origin| before.contains_key(origin));
            let moved_from = seen_origin
                .or_else(|| deleted.get(kept_by_move(version)).map(|name| (*name).to_owned()));

            let content = if moved_from.is_some() || (is_new && !forced.contains(&path)) {
                Content::Absent
            } else if is_touched {
                Content::NotCopied(NoCopyReason::Unseen)
            } else {
                continue;
            };
            let entry = Entry { moved_from, ..Entry::older(name.to_owned(), content) };
            before.insert(name.to_owned(), entry);
        }
    }

    /// The names of the deleted files, by what a move would have kept of each.
    fn deleted_files(&self, before: &Before) -> HashMap<&str, &str> {
        let mut deleted = HashMap::new();
        for change in self.listed {
            if let (Some(version), None) = (&change.before, &change.after)
                && before.contains_key(&change.name)
            {
                deleted.insert(kept_by_move(version), change.name.as_str());
            }
        }
        deleted
    }

    /// Output is left out.
    fn new_files(&self, before: &Before) -> Vec<NewFile<'_>> {
        let worktree = self.context.worktree;
        let output = LazyCell::new(|| Output::around(worktree.environment, &Scope::of(worktree)));
        let mut files = Vec::new();
        for change in self.listed {
            let (None, Some(version)) = (&change.before, &change.after) else { continue };
            if before.contains_key(&change.name) {
                continue;
            }
            let path = self.path_of(&change.name);
            if !(version.tracking == Tracking::Untracked && output.includes_unignored(&path)) {
                files.push(NewFile { name: &change.name, version, path });
            }
        }
        files
    }

    /// Git writes a tracked file over an ignored one without a word, and no snapshot has shown that one. If git
    /// cannot tell, such a file counts as new, and an undo copies it before it deletes it.
    fn added_by_force(&self, new_files: &[NewFile<'_>]) -> HashSet<PathBuf> {
        let tracked = new_files.iter().filter(|file| file.version.tracking != Tracking::Untracked);
        let paths = tracked.map(|file| file.path.as_path());
        let groups = repository::grouped(self.context.worktree.environment, paths, |path| path);
        groups.into_iter().flat_map(|(repository, paths)| repository.ignored(&paths)).collect()
    }

    /// A deleted file stays among the changes. It does not show who deleted it, and bringing it back overwrites
    /// nothing.
    fn drop_changes_of_others(&self, before: &mut Before) {
        let others = Others::since(self.context.session, Some(self.began_at));
        before.retain(|name, _| {
            let path = self.path_of(name);
            let is_present = matches!(look_at(&path), Ok(Some(_)));
            !is_present || others.author_of(&path) == Author::Us
        });
    }

    /// Makes [`End::left`]. A file that has changed since `busy_until` is not as the turn left it.
    fn fingerprints_left(
        &self,
        before: &Before,
        later_points: &[SavedPoint],
        busy_until: i64,
    ) -> BTreeMap<String, String> {
        let mut names: HashSet<_> = before.keys().collect();
        for SavedPoint { point, .. } in later_points {
            names.extend(point.files.iter().map(|entry| &entry.name));
        }

        let mut left = BTreeMap::new();
        for name in names {
            let path = self.path_of(name);
            if !is_changed_since(&path, busy_until) {
                left.insert(name.clone(), fingerprint_of(&path, self.context.is_guarded));
            }
        }
        left
    }

    fn path_of(&self, name: &str) -> PathBuf {
        path_of(self.context.worktree.project, name)
    }

    /// `None` if the file itself is as it was. A snapshot also differs where only git has changed, as when the file
    /// is no longer tracked.
    fn in_git(&self, earlier: &Version, path: &Path) -> Option<Content> {
        let size = earlier.size()?;
        if regular_file_at(path).is_some_and(|now| now.len() == size && self.has_stayed(path, &now))
        {
            return None;
        }
        Some(Content::InGit {
            blob: earlier.hash().to_owned(),
            size,
            is_executable: earlier.is_executable(),
        })
    }

    /// A file keeps its times when its folder is moved, so in a folder that has changed it may be another file.
    fn has_stayed(&self, path: &Path, metadata: &Metadata) -> bool {
        // A folder that cannot be looked at counts as changed.
        let folder = path.parent().and_then(|folder| folder.metadata().ok());
        let is_in_root = path.parent() == Some(&self.context.worktree.project.root);
        !is_touched_since(metadata, self.began_at)
            && (is_in_root
                || folder.is_some_and(|folder| !is_touched_since(&folder, self.began_at)))
    }
}

/// What a file keeps when it is moved. A huge one goes by its stamp in a snapshot, so only its size is left.
fn kept_by_move(version: &Version) -> &str {
    let is_huge = version.size().is_some_and(|size| size > COPIED_FILE_BYTES);
    if is_huge { version.size_and_marks() } else { &version.content }
}
