//! Finds the older work that is gone: its file was deleted or has none of its lines left, and it was not moved,
//! committed or stashed. A session that writes anew what it wrote in an earlier turn loses nothing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::changes::{Changes, Moment};
use super::lines::{Lines, Uncommitted};
use super::paths::{Territory, look_at, path_of};
use super::refuges::{Refuges, Suspect, hash_of};
use super::repository::{self, Repository};
use super::running::RunningTurn;

use super::store::point::{Age, Cause, Content, Entry, Hindrance};
use super::{UndoContext, stashes};
use crate::base::checkout::Checkout;
use crate::base::problem::{Problem, Result};
use crate::base::{files, limits};
use crate::project::Project;
use crate::session::journal::{Loss, Losses, Remedy};
use crate::worktree::snapshot::Tracking;

const MOST_LOSSES: usize = 2_000;
const LINES_KEPT: usize = 16;

/// How a turn has ended in one checkout.
#[derive(Default)]
pub struct Settled {
    pub losses: Losses,
    /// The turn's id, if an undo with no id would take it back.
    pub last_turn: Option<String>,
    pub problems: Vec<Problem>,
}

struct Search<'a> {
    context: &'a UndoContext<'a>,
    turn: &'a mut RunningTurn,
    changes: &'a Changes,
    suspects: Vec<Suspect>,
    losses: Losses,
}

/// Saves what the turn has changed so far, and finds what it has lost. `None` if no turn is running.
pub fn settle(context: &UndoContext<'_>, moment: Moment) -> Option<Settled> {
    let mut settled = Settled::default();
    let found = running_turn(context).transpose()?.and_then(|mut turn| {
        let changes = Changes::of(context, &mut turn, moment)?;
        // Without it, the turn can still be undone for as long as it counts as running.
        settled.problems.extend(turn.store.save_end(&turn.start.turn, &changes.end).err());
        settled.last_turn = turn.store.turns().next().filter(|newest| *newest == turn.start.turn);
        find(context, &mut turn, &changes)
    });
    settled.losses = found.unwrap_or_else(|problem| {
        settled.problems.push(problem);
        Losses::unknown()
    });
    Some(settled)
}

/// The losses of a turn that has not ended. This writes nothing.
pub fn losses_so_far(context: &UndoContext<'_>) -> Losses {
    let found = running_turn(context).and_then(|turn| {
        let Some(mut turn) = turn else { return Ok(Losses::default()) };
        let changes = Changes::of(context, &mut turn, Moment::Later)?;
        find(context, &mut turn, &changes)
    });
    found.unwrap_or_else(|_| Losses::unknown())
}

fn running_turn(context: &UndoContext<'_>) -> Result<Option<RunningTurn>> {
    RunningTurn::of(context.worktree.environment, context.worktree.project, context.session)
}

/// Whether the work is in its file again, by an undo or in any other way.
pub fn is_back(project: &Project, loss: &Loss) -> bool {
    Lines::at(&path_of(project, &loss.name)).is_some_and(|present| {
        loss.digest.as_ref() == Some(&present.digest)
            || (!loss.lines.is_empty() && loss.lines.iter().all(|key| present.has(*key)))
    })
}

fn find(context: &UndoContext<'_>, turn: &mut RunningTurn, changes: &Changes) -> Result<Losses> {
    let losses =
        Losses { is_incomplete: turn.start.is_late || turn.start.is_unlisted, ..Losses::default() };
    let mut search = Search { context, turn, changes, suspects: Vec::new(), losses };
    search.add_changed_files()?;
    search.add_staged_versions()?;
    search.add_dropped_stashes()?;
    search.add_lost_repositories()?;

    let Search { turn, mut suspects, mut losses, .. } = search;
    if !suspects.is_empty() {
        Refuges { context, turn, changes }.acquit(&mut suspects)?;
    }
    for Suspect { name, work, remedy, .. } in suspects {
        let digest = work.as_ref().map(|work| work.digest().to_owned());
        let lines = work.map_or_else(Vec::new, |work| work.sample(LINES_KEPT));
        losses.files.push(Loss { name, remedy, digest, lines });
    }
    losses.files.truncate(MOST_LOSSES);
    Ok(losses)
}

impl Search<'_> {
    fn project(&self) -> &Project {
        self.context.worktree.project
    }

    fn add_changed_files(&mut self) -> Result<()> {
        let changes = self.changes;
        let entries: Vec<_> =
            changes.end.changes.iter().filter(|entry| is_older_work(entry)).collect();
        let committed = self.committed_at_start(&entries)?;

        for entry in entries {
            let path = path_of(self.project(), &entry.name);
            let remedy = Remedy::Undo(self.turn.start.turn.clone());
            match Lines::of_copy(&self.turn.store, &entry.content) {
                Ok(Some(copy)) => {
                    let in_git = committed.get(&path).map(|(_, lines)| lines.clone());
                    let work = Uncommitted::of(copy, in_git);
                    if !work.as_ref().is_some_and(|work| self.is_rewritten(entry, work, &path)) {
                        self.add_work(entry.name.clone(), path, work, remedy)?;
                    }
                }
                Ok(None) => self.add_uncopied(entry, &committed)?,
                Err(_) => {
                    let damaged = Content::NotCopied(Hindrance::Failed(
                        "the copy is damaged or missing".to_owned(),
                    ));
                    self.add_uncopied(&Entry::older(entry.name.clone(), damaged), &committed)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the work goes on in other lines: a session's own in any, and anyone's in a new layout.
    fn is_rewritten(&self, entry: &Entry, work: &Uncommitted, path: &Path) -> bool {
        let Some(present) = Lines::at(path).filter(|_| !path.is_symlink()) else { return false };
        if work.is_left_in(&present)
            || (entry.age == Age::EarlierTurn && work.is_revised_in(&present))
        {
            return true;
        }
        let Content::Copied { sha256, .. } = &entry.content else { return false };
        let Ok(Some(later)) = files::read_bytes(path, limits::FILE_BYTES) else { return false };
        let mut bytes = Vec::new();
        self.turn.store.read_copy(sha256, &mut bytes).is_ok() && work.is_reflowed_in(&bytes, &later)
    }

    fn add_work(
        &mut self,
        name: String,
        path: PathBuf,
        work: Option<Uncommitted>,
        remedy: Remedy,
    ) -> Result<()> {
        let Some(work) = work else { return Ok(()) };
        if Lines::at(&path).is_none_or(|present| !work.is_left_in(&present)) {
            let is_staged_or_stashed = remedy != Remedy::Undo(self.turn.start.turn.clone());
            let start = self
                .turn
                .find(&name)?
                .filter(|start| start.tracking != Tracking::Stored && !is_staged_or_stashed);
            let blob = start.map(|start| start.as_file("").hash().to_owned());
            self.suspects.push(Suspect { name, path, work: Some(work), blob, size: None, remedy });
        }
        Ok(())
    }

    /// Without its lines, it is gone for sure only if it was deleted, emptied or reverted.
    fn add_uncopied(
        &mut self,
        entry: &Entry,
        committed: &HashMap<PathBuf, (String, Lines)>,
    ) -> Result<()> {
        let Content::NotCopied(why) = &entry.content else { return Ok(()) };
        let path = path_of(self.project(), &entry.name);
        let start = self.turn.find(&entry.name)?;
        let listed = self.changes.listed.get(&entry.name);
        if start.is_some()
            && listed.is_none_or(|change| hash_of(&change.before) == hash_of(&change.after))
        {
            return Ok(());
        }

        let size = start.as_ref().and_then(|start| start.as_file("").size());
        let size_now =
            look_at(&path).ok().flatten().filter(|now| now.is_file()).map(|now| now.len());
        let in_git = committed.get(&path).map(|(blob, _)| blob.as_str());
        let is_reverted =
            in_git.is_some() && listed.is_some_and(|change| hash_of(&change.after) == in_git);
        let is_gone = match size_now {
            None | Some(0) => true,
            Some(now) => is_reverted || (*why == Hindrance::TooLarge && Some(now) < size),
        };

        if is_gone {
            let blob = hash_of(&start).map(str::to_owned);
            self.suspects.push(Suspect {
                name: entry.name.clone(),
                path,
                work: None,
                blob,
                size,
                remedy: Remedy::None(why.to_string()),
            });
        } else if *why != Hindrance::TooLarge {
            self.losses.is_incomplete = true;
        }
        Ok(())
    }

    /// The blob and the lines of each of these files in the commit on which the turn began. In another repository,
    /// such as a submodule, the present commit stands in for that.
    fn committed_at_start(&self, entries: &[&Entry]) -> Result<HashMap<PathBuf, (String, Lines)>> {
        let environment = self.context.worktree.environment;
        let territory = Territory::of(environment, self.project());
        let paths = entries.iter().map(|entry| path_of(self.project(), &entry.name));

        let mut versions = HashMap::new();
        for (repository, paths) in repository::grouped(environment, paths, |path| path) {
            let commit =
                match self.turn.start.mark.as_ref().filter(|_| repository.root == territory.root) {
                    Some(mark) => mark.head.as_deref(),
                    None => Some("HEAD").filter(|_| repository.root != territory.root),
                };
            let Some(commit) = commit else { continue };
            versions.extend(Lines::in_commit(
                &repository,
                commit,
                &paths.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            )?);
        }
        Ok(versions)
    }

    /// A staged version counts only where the file itself had none of the work. Otherwise the user has gone on from it.
    fn add_staged_versions(&mut self) -> Result<()> {
        let changes = self.changes;
        let Some((id, point)) =
            changes.points.iter().find(|(_, point)| point.cause == Cause::Staged)
        else {
            return Ok(());
        };
        let entries: Vec<_> = point.files.iter().collect();
        let committed = self.committed_at_start(&entries)?;

        for entry in entries {
            let path = path_of(self.project(), &entry.name);
            let in_git = committed.get(&path);
            let start = self.turn.find(&entry.name)?;
            if start.is_none() || hash_of(&start) == in_git.map(|(blob, _)| blob.as_str()) {
                let copy = Lines::of_copy(&self.turn.store, &entry.content)?;
                let work = copy
                    .and_then(|copy| Uncommitted::of(copy, in_git.map(|(_, lines)| lines.clone())));
                self.add_work(entry.name.clone(), path, work, Remedy::Undo(id.clone()))?;
            }
        }
        Ok(())
    }

    fn add_dropped_stashes(&mut self) -> Result<()> {
        let environment = self.context.worktree.environment;
        let earlier =
            self.turn.start.mark.as_ref().map_or_else(Vec::new, |mark| mark.stashes.clone());
        let Some(repository) =
            Repository::around(environment, &self.project().root).filter(|_| !earlier.is_empty())
        else {
            return Ok(());
        };
        let territory = Territory::of(environment, self.project());

        let present = stashes::all(&repository)?;
        for stash in earlier.iter().filter(|stash| !present.contains(stash)) {
            for (path, work) in stashes::work_in(&repository, stash)? {
                self.add_work(
                    territory.name_of(&path),
                    path,
                    Some(work),
                    Remedy::Stash(stash.clone()),
                )?;
            }
        }
        Ok(())
    }

    /// A file that git held has gone for good if its repository went with it.
    fn add_lost_repositories(&mut self) -> Result<()> {
        let environment = self.context.worktree.environment;
        let remedy = Remedy::None("a repository is not copied".to_owned());
        let had_commits = self.turn.start.mark.as_ref().is_some_and(|mark| mark.head.is_some());
        if had_commits && !self.context.worktree.is_in_git() {
            self.losses.files.push(Loss {
                name: ".git".to_owned(),
                remedy,
                digest: None,
                lines: Vec::new(),
            });
            return Ok(());
        }

        let mut deleted = Vec::new();
        for entry in &self.changes.end.changes {
            if let Content::InGit { blob, .. } = &entry.content
                && self.changes.listed.get(&entry.name).is_some_and(|change| change.after.is_none())
            {
                deleted.push((path_of(self.project(), &entry.name), &entry.name, blob.as_str()));
            }
        }
        let arrived: HashSet<_> =
            self.changes.listed.values().filter_map(|change| hash_of(&change.after)).collect();
        for (repository, files) in repository::grouped(environment, deleted, |(path, ..)| path) {
            let missing = repository.missing(files.iter().map(|(.., blob)| *blob))?;
            for (path, name, blob) in files {
                if missing.contains(blob)
                    && !arrived.contains(blob)
                    && !is_in_kept_submodule(&repository.root, &path)
                {
                    self.losses.files.push(Loss {
                        name: name.clone(),
                        remedy: remedy.clone(),
                        digest: None,
                        lines: Vec::new(),
                    });
                }
            }
        }
        Ok(())
    }
}

fn is_older_work(entry: &Entry) -> bool {
    matches!(entry.age, Age::Older | Age::EarlierTurn | Age::OtherSession)
        && !matches!(
            entry.content,
            Content::Absent
                | Content::Folder
                | Content::InGit { .. }
                | Content::NotCopied(Hindrance::Unseen)
        )
}

/// Git keeps a submodule's repository when its files are removed.
fn is_in_kept_submodule(root: &Path, path: &Path) -> bool {
    let (Some(checkout), Ok(inside)) = (Checkout::around(root), path.strip_prefix(root)) else {
        return false;
    };
    inside
        .ancestors()
        .any(|folder| checkout.common_dir.join("modules").join(folder).join("HEAD").exists())
}
