//! What a turn has changed, with each file as it was before.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::Metadata;
use std::path::Path;

use super::UndoContext;
use super::output::Output;
use super::paths::{
    Territory, is_born_since, is_changed_since, is_in_git_folder, is_touched_since, look_at,
    path_of,
};
use super::running::RunningTurn;
use super::store::fingerprint_of;
use super::store::point::{Age, Cause, Content, End, Entry, Hindrance, Point};
use crate::base::files::Stamp;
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

struct Comparison<'a> {
    context: &'a UndoContext<'a>,
    began_at: i64,
    /// The contents of the files that are no longer where they were.
    vanished: HashSet<&'a str>,
    has_new_ignores: bool,
}

impl Changes {
    pub fn of(context: &UndoContext<'_>, turn: &mut RunningTurn, moment: Moment) -> Result<Self> {
        let worktree = context.worktree;
        let mut points = Vec::new();
        for id in turn.store.points_in(&turn.start.turn) {
            points.push((id.clone(), turn.store.point(&turn.start.turn, &id)?));
        }
        if points.first().is_none_or(|(id, _)| *id != turn.start.turn) {
            // Reading the first point gives the error that names it.
            points.insert(
                0,
                (turn.start.turn.clone(), turn.store.point(&turn.start.turn, &turn.start.turn)?),
            );
        }
        let listed = if turn.start.is_unlisted {
            Vec::new()
        } else {
            worktree.snapshot()?.changes_since(&turn.snapshot()?)
        };

        let comparison = Comparison::of(context, turn.start.began_at, &listed);
        let mut before = comparison.older_work_changed(&points[0].1);
        comparison.add_listed(&listed, &points[0].1, &mut before);
        for entry in points
            .iter()
            .filter(|(_, point)| point.cause == Cause::Call)
            .flat_map(|(_, point)| &point.files)
        {
            // For a file that the start lists, the start counts.
            if matches!(entry.age, Age::Older | Age::Ignored)
                && turn.find(&entry.name)?.is_none()
                && comparison.differs(entry)
            {
                let known = before.entry(entry.name.clone()).or_insert_with(|| entry.clone());
                if known.content == Content::NotCopied(Hindrance::Unseen) {
                    known.clone_from(entry);
                }
            }
        }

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

impl<'a> Comparison<'a> {
    fn of(context: &'a UndoContext<'a>, began_at: i64, listed: &'a [Change]) -> Self {
        let deleted = listed.iter().filter(|change| change.after.is_none());
        Self {
            context,
            began_at,
            vanished: deleted
                .filter_map(|change| Some(change.before.as_ref()?.content.as_str()))
                .collect(),
            has_new_ignores: listed.iter().any(|change| change.name.ends_with(".gitignore")),
        }
    }

    /// These are compared by their bytes. A snapshot sees them through git's filters.
    fn older_work_changed(&self, start: &Point) -> BTreeMap<String, Entry> {
        let changed = start.files.iter().filter(|entry| self.differs(entry));
        changed.map(|entry| (entry.name.clone(), Entry { stamp: None, ..entry.clone() })).collect()
    }

    fn differs(&self, entry: &Entry) -> bool {
        let path = path_of(self.context.worktree.project, &entry.name);
        let Ok(Some(metadata)) = look_at(&path) else { return true };
        if entry.stamp == Some(Stamp::of(&metadata)) {
            return false;
        }
        match entry.content.fingerprint() {
            Some(earlier) => earlier != fingerprint_of(&path, self.context.is_guarded),
            None => is_touched_since(&metadata, self.began_at),
        }
    }

    fn add_listed(&self, listed: &[Change], start: &Point, before: &mut BTreeMap<String, Entry>) {
        if listed.is_empty() {
            return;
        }
        let worktree = self.context.worktree;
        let output = Output::around(
            worktree.environment,
            &Territory::of(worktree.environment, worktree.project),
        );
        let older: HashSet<_> = start
            .files
            .iter()
            .filter(|entry| entry.content != Content::Folder)
            .map(|entry| entry.name.as_str())
            .collect();

        for change in listed.iter().filter(|change| !older.contains(change.name.as_str())) {
            let path = path_of(worktree.project, &change.name);
            let content = match (&change.before, &change.after) {
                _ if is_in_git_folder(&path) => None,
                (Some(earlier), _) if earlier.tracking == Tracking::Stored => {
                    self.in_git(earlier, &path)
                }
                // It is output, of which no copy was made.
                (Some(_), _) | (None, None) => None,
                (None, Some(later))
                    if later.tracking == Tracking::Untracked && output.includes_file(&path) =>
                {
                    None
                }
                (None, Some(later)) => self.before_unlisted(later, &path),
            };
            if let Some(content) = content {
                before
                    .entry(change.name.clone())
                    .or_insert_with(|| Entry::older(change.name.clone(), content));
            }
        }
    }

    /// A snapshot also differs where only git has changed, as when the file is no longer tracked.
    fn in_git(&self, earlier: &Version, path: &Path) -> Option<Content> {
        let file = earlier.as_file("");
        let size = file.size()?;
        let is_as_it_was = matches!(look_at(path), Ok(Some(now)) if now.is_file() && now.len() == size && self.has_stayed(path, &now));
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

    /// What the start does not list may have been there all the same, if git ignored it then.
    fn before_unlisted(&self, later: &Version, path: &Path) -> Option<Content> {
        let metadata = look_at(path).ok()??;
        let is_touched = is_touched_since(&metadata, self.began_at);
        let is_born = is_born_since(&metadata, self.began_at);
        let was_moved = self.vanished.contains(later.content.as_str());
        // With the same rules, git would have listed it then. Only one that was added by force escapes them.
        let was_listable = !self.has_new_ignores
            && (later.tracking == Tracking::Untracked
                || !self.vanished.is_empty()
                || is_born.is_none());
        let is_new = is_born == Some(true) || was_moved || (is_touched && was_listable);
        if is_new {
            Some(Content::Absent)
        } else {
            is_touched.then_some(Content::NotCopied(Hindrance::Unseen))
        }
    }
}
