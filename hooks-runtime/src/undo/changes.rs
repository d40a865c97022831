//! What a turn has changed, with each file as it was before.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::UndoContext;
use super::moves::Moves;
use super::output::Output;
use super::paths::{
    Territory, is_born_since, is_changed_since, is_touched_since, look_at, path_of,
};
use super::repository;
use super::running::RunningTurn;
use super::store::fingerprint_of;
use super::store::point::{Age, Cause, Content, End, Entry, Hindrance, Point};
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
    /// The turn's points by their ids, oldest first.
    pub points: Vec<(String, Point)>,
    /// What the snapshots show, by name.
    pub listed: HashMap<String, Change>,
}

/// Each changed file as it was before, by name.
type Before = BTreeMap<String, Entry>;

/// Its name, its present version and its path.
type NewFile<'a> = (&'a String, &'a Version, PathBuf);

struct Comparison<'a> {
    context: &'a UndoContext<'a>,
    began_at: i64,
    listed: &'a [Change],
}

impl Changes {
    pub fn of(context: &UndoContext<'_>, turn: &mut RunningTurn, moment: Moment) -> Result<Self> {
        let worktree = context.worktree;
        let first = &turn.start.turn;
        let mut points = vec![(first.clone(), turn.store.point(first, first)?)];
        for id in turn.store.points_in(first).into_iter().filter(|id| id != first) {
            points.push((id.clone(), turn.store.point(first, &id)?));
        }
        let listed = if turn.start.is_unlisted {
            Vec::new()
        } else {
            worktree.snapshot()?.changes_since(&turn.snapshot()?)
        };

        let comparison = Comparison { context, began_at: turn.start.began_at, listed: &listed };
        let mut before = comparison.older_work_changed(&points[0].1);
        comparison.add_committed_files(&points[0].1, &mut before);
        for (_, point) in points.iter().filter(|(_, point)| point.cause == Cause::Call) {
            comparison.add_copies(point, turn, &mut before)?;
        }
        comparison.add_new_names(&Moves::among(&turn.notes()), &mut before);

        let others = Others::since(context.session, Some(turn.start.began_at));
        // A deleted file does not show who deleted it, and bringing it back overwrites nothing.
        before.retain(|name, _| {
            let path = path_of(worktree.project, name);
            !matches!(look_at(&path), Ok(Some(_))) || others.author_of(&path) == Author::Us
        });

        let busy_until = if moment == Moment::Stop { i64::MAX } else { turn.busy_until };
        let copied =
            points[1..].iter().flat_map(|(_, point)| &point.files).map(|entry| &entry.name);
        let mut left = BTreeMap::new();
        for name in before.keys().chain(copied).collect::<HashSet<_>>() {
            let path = path_of(worktree.project, name);
            if !is_changed_since(&path, busy_until) {
                left.insert(name.clone(), fingerprint_of(&path, context.is_guarded));
            }
        }

        let end = End { changes: before.into_values().collect(), left, ..End::default() };
        Ok(Self {
            end,
            points,
            listed: listed.into_iter().map(|change| (change.name.clone(), change)).collect(),
        })
    }
}

impl Comparison<'_> {
    /// These are compared by their bytes. A snapshot sees them through git's filters.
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
        let staged: HashSet<_> = start.files.iter().map(|entry| entry.name.as_str()).collect();
        for Change { name, before: earlier, .. } in self.listed {
            if let Some(earlier) =
                earlier.as_ref().filter(|earlier| earlier.tracking == Tracking::Stored)
                && !staged.contains(name.as_str())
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
    fn add_new_names(&self, moves: &Moves, before: &mut Before) {
        let new_files = self.new_files(before);
        let mut vanished = HashMap::new();
        for change in self
            .listed
            .iter()
            .filter(|change| change.after.is_none() && before.contains_key(&change.name))
        {
            vanished
                .extend(change.before.as_ref().map(|version| (likeness(version), &change.name)));
        }
        let has_new_ignores = self.listed.iter().any(|change| change.name.ends_with(".gitignore"));
        let forced = self.added_by_force(&new_files);

        for (name, version, path) in new_files {
            let Ok(Some(metadata)) = look_at(&path) else { continue };
            let is_touched = is_touched_since(&metadata, self.began_at);
            let is_new =
                is_born_since(&metadata, self.began_at).unwrap_or(is_touched && !has_new_ignores);
            let seen_origin = moves.origin_of(name).filter(|origin| before.contains_key(origin));
            let moved_from =
                seen_origin.or_else(|| vanished.get(likeness(version)).map(|name| (*name).clone()));

            let content = if moved_from.is_some() || (is_new && !forced.contains(&path)) {
                Content::Absent
            } else if is_touched {
                Content::NotCopied(Hindrance::Unseen)
            } else {
                continue;
            };
            before
                .insert(name.clone(), Entry { moved_from, ..Entry::older(name.clone(), content) });
        }
    }

    /// Those that only the later snapshot has, apart from output.
    fn new_files(&self, before: &Before) -> Vec<NewFile<'_>> {
        let worktree = self.context.worktree;
        let output = LazyCell::new(|| {
            Output::around(
                worktree.environment,
                &Territory::of(worktree.environment, worktree.project),
            )
        });
        let mut files = Vec::new();
        for change in self
            .listed
            .iter()
            .filter(|change| change.before.is_none() && !before.contains_key(&change.name))
        {
            let Some(version) = &change.after else { continue };
            let path = self.path_of(&change.name);
            if !(version.tracking == Tracking::Untracked && output.includes_unignored(&path)) {
                files.push((&change.name, version, path));
            }
        }
        files
    }

    /// Git writes a tracked file over an ignored one without a word, and no snapshot has shown that one.
    fn added_by_force(&self, new_files: &[NewFile<'_>]) -> HashSet<PathBuf> {
        let tracked =
            new_files.iter().filter(|(_, version, _)| version.tracking != Tracking::Untracked);
        let paths = tracked.map(|(.., path)| path.as_path());
        let groups = repository::grouped(self.context.worktree.environment, paths, |path| path);
        groups.into_iter().flat_map(|(repository, paths)| repository.ignored(&paths)).collect()
    }

    fn path_of(&self, name: &str) -> PathBuf {
        path_of(self.context.worktree.project, name)
    }

    /// A snapshot also differs where only git has changed, as when the file is no longer tracked.
    fn in_git(&self, earlier: &Version, path: &Path) -> Option<Content> {
        let file = earlier.as_file("");
        let size = file.size()?;
        let present = look_at(path).ok().flatten().filter(|now| now.is_file() && now.len() == size);
        let is_as_it_was = present.is_some_and(|now| self.has_stayed(path, &now));
        (!is_as_it_was).then(|| Content::InGit {
            blob: file.hash().to_owned(),
            size,
            is_executable: file.is_executable(),
        })
    }

    /// A file keeps its times when its folder is moved, so in a folder that has changed it may be another file.
    fn has_stayed(&self, path: &Path, metadata: &Metadata) -> bool {
        let folder = path.parent().and_then(|folder| folder.metadata().ok());
        let is_in_root = path.parent() == Some(&self.context.worktree.project.root);
        !is_touched_since(metadata, self.began_at)
            && (is_in_root
                || folder.is_some_and(|folder| !is_touched_since(&folder, self.began_at)))
    }
}

/// What a file keeps when it is moved. A huge one goes by its stamp in a snapshot, so only its size is left.
fn likeness(version: &Version) -> &str {
    let file = version.as_file("");
    let is_huge = file.size().is_some_and(|size| size > COPIED_FILE_BYTES);
    if is_huge { &file.content[file.hash().len()..] } else { file.content }
}
