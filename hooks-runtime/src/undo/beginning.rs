//! Before a turn's first working call, all older work is copied. So it survives what we cannot read, such as a script.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use super::UndoContext;
use super::last_turn::LastTurn;
use super::output::Output;
use super::paths::{Scope, link_above, path_of};
use super::repository::{Difference, Repository};
use super::running::{self, Start};
use super::store::point::{Age, Cause, Content, Entry, NoCopyReason, Point};
use super::store::{Copier, Pace, Store, usual_mode};
use super::wording::on_missing_copies;
use crate::base::files::{self, Walk};
use crate::base::problem::{Problem, Result};
use crate::base::threads::result_of;
use crate::base::{clock, limits};
use crate::project::generated::is_generated;
use crate::protocol::verdict::Verdict;
use crate::worktree::Baseline;
use crate::worktree::snapshot::{File, Snapshot, Tracking};

/// The clock that dates files moves in steps of up to this. The first call waits for one step, so that nothing which
/// it writes seems older than the turn.
const CLOCK_STEP: Duration = Duration::from_millis(if cfg!(windows) { 16 } else { 10 });
const MOST_ENTRIES_WALKED: usize = 50_000;
const MOST_REASONS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Lateness {
    InTime,
    /// The turn has already worked here, so the record of its true start was lost.
    Late,
}

/// How the checkout is before the turn works in it.
struct Survey {
    began_at: i64,
    baseline: Baseline,
    /// The files in which git's index differs from the last commit, by name.
    staged: BTreeMap<String, Difference>,
    is_unlisted: bool,
    lateness: Lateness,
}

/// Notes the turn's start. Whatever goes wrong is told at once, and does not stop the call.
pub fn begin(context: &UndoContext<'_>, lateness: Lateness, verdict: &mut Verdict) {
    let started = Instant::now();
    let worktree = context.worktree;
    let mut survey = Survey {
        began_at: clock::micros_now(),
        baseline: Baseline::default(),
        staged: BTreeMap::new(),
        is_unlisted: false,
        lateness,
    };
    if let Err(problem) = survey.look(context) {
        survey.is_unlisted = true;
        verdict.warn(format!(
            "{problem} Until then no copy of uncommitted work is made before a turn."
        ));
    }

    let saved = match Store::of(worktree.environment, worktree.project) {
        Some(store) => survey.save(context, &store),
        None => Err(Problem::new("there is no home folder", "Set HOME.")),
    };
    match saved {
        Ok(skipped) => tell_of_skipped(&skipped, verdict),
        Err(problem) => {
            verdict.warn(format!(
                "{problem} Until then no copy of uncommitted work is kept, and nothing can be undone."
            ));
            // If this fails too, the stop says that it cannot tell what was lost.
            let _ = survey.save(context, &Store::standby(context.session, worktree.project));
        }
    }
    thread::sleep(CLOCK_STEP.saturating_sub(started.elapsed()));
}

impl Survey {
    fn look(&mut self, context: &UndoContext<'_>) -> Result<()> {
        let worktree = context.worktree;
        let repository = Repository::of(worktree);
        let (baseline, staged) = thread::scope(|threads| {
            let staged =
                threads.spawn(|| repository.as_ref().map_or(Ok(Vec::new()), Repository::staged));
            let baseline = Baseline::now(worktree);
            (baseline, result_of(staged))
        });

        let scope = Scope::of(worktree);
        self.staged = staged?.into_iter().map(|file| (scope.name_of(&file.path), file)).collect();
        self.baseline = baseline?;
        Ok(())
    }

    /// Returns the files that were not copied.
    fn save(&self, context: &UndoContext<'_>, store: &Store) -> Result<Vec<Entry>> {
        let mut copier = Copier::new(store, context.is_guarded, Pace::Quick)?;
        // The hook of a parallel call was quicker.
        if running::file_in(store, context.session).exists() {
            return Ok(Vec::new());
        }

        store.note_worktree(context.worktree.project)?;
        let files = self.uncommitted_files();
        let entries = self.copy_older_work(context, &files, store, &mut copier);
        let mut point = Point::new(Cause::Turn, Some(context.session), entries);
        point.head = self.baseline.mark.as_ref().and_then(|mark| mark.head.clone());
        let turn = copier.save(None, &point)?;

        let entries = self.copy_staged_versions(context, &files, &mut copier)?;
        let staged = Point::new(Cause::Staged, Some(context.session), entries);
        if !staged.files.is_empty() {
            copier.save(Some(&turn), &staged)?;
        }

        running::save(store, context.session, &self.start_of(turn), &self.baseline.files)?;
        let files = point.files.into_iter().chain(staged.files);
        Ok(files.filter(|entry| matches!(entry.content, Content::NotCopied(_))).collect())
    }

    fn start_of(&self, turn: String) -> Start {
        let unmerged = self.staged.iter().filter(|(_, file)| file.is_unmerged);
        Start {
            turn,
            began_at: self.began_at,
            mark: self.baseline.mark.clone(),
            staged: self.staged.keys().cloned().collect(),
            unmerged: unmerged.map(|(name, _)| name.clone()).collect(),
            is_unlisted: self.is_unlisted,
            is_late: self.lateness == Lateness::Late,
            ..Start::default()
        }
    }

    fn uncommitted_files(&self) -> Vec<File<'_>> {
        let all = self.baseline.files.files();
        let mut files: Vec<_> = all
            .filter(|file| file.tracking != Tracking::Stored || self.staged.contains_key(file.name))
            .collect();
        // If time runs out, it should be at a folder of data and not at someone's edits.
        files.sort_by_key(|file| (file.tracking == Tracking::Untracked, file.size()));
        files
    }

    fn copy_older_work(
        &self,
        context: &UndoContext<'_>,
        files: &[File<'_>],
        store: &Store,
        copier: &mut Copier<'_>,
    ) -> Vec<Entry> {
        let worktree = context.worktree;
        let scope = Scope::of(worktree);
        let output = Output::around(worktree.environment, &scope);
        let mut last = LastTurn::of(store, context.session);

        let mut entries = Vec::new();
        for file in files {
            let path = path_of(worktree.project, file.name);
            if file.tracking == Tracking::Untracked && output.includes_unignored(&path) {
                continue;
            }
            // It has gone since it was listed.
            let Ok(metadata) = path.symlink_metadata() else { continue };
            let entry = match last.files.remove(file.name) {
                Some(earlier) if copier.still_has(&earlier, last.time, &path, &metadata) => {
                    Some(earlier)
                }
                _ => copier.copy(file.name.to_owned(), &path, &metadata, Age::Older),
            };
            if let Some(entry) = entry {
                entries.push(Entry { age: last.age_of(&entry), ..entry });
            }
        }

        for folder in empty_folders(&self.baseline.files) {
            if !output.includes_folder(&folder) {
                entries.push(Entry::older(scope.name_of(&folder), Content::Folder));
            }
        }
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries
    }

    /// Copies the staged versions that differ from their files in the checkout. The others have been copied already.
    fn copy_staged_versions(
        &self,
        context: &UndoContext<'_>,
        files: &[File<'_>],
        copier: &mut Copier<'_>,
    ) -> Result<Vec<Entry>> {
        let copied =
            files.iter().filter(|file| file.tracking == Tracking::Stored || file.is_link());
        let copied: HashSet<_> = copied.map(|file| file.name).collect();

        let mut by_blob = HashMap::<&str, Vec<_>>::new();
        for (name, file) in self.staged.iter().filter(|(name, _)| !copied.contains(name.as_str())) {
            if let Some(blob) = &file.after {
                by_blob.entry(blob).or_default().push((name, file));
            }
        }
        let mut entries = Vec::new();
        let Some(repository) = Repository::of(context.worktree) else { return Ok(entries) };
        repository.read_blobs(by_blob.keys().copied(), |blob, size, source| {
            let mut bytes = Vec::new();
            if size <= limits::COPIED_FILE_BYTES {
                source.read_to_end(&mut bytes)?;
            }
            for (name, file) in by_blob.get(blob).into_iter().flatten() {
                let content =
                    copier.copy_version(&file.path, &bytes, size, usual_mode(file.is_executable));
                entries.push(Entry::older((*name).clone(), content));
            }
            Ok(())
        })?;
        Ok(entries)
    }
}

fn empty_folders(snapshot: &Snapshot) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = Vec::new();
    for top in snapshot.untracked_folders() {
        let below = Walk::below(top).skipping(is_generated).entries().take(MOST_ENTRIES_WALKED);
        let below = below.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        folders.push(top.components().collect());
        folders.extend(below.map(|entry| entry.into_path()));
    }
    folders.retain(|folder| {
        files::is_empty_folder(folder) && !folder.is_symlink() && link_above(folder).is_none()
    });
    folders.sort();
    folders.dedup();
    folders
}

/// A file that is too large or guarded is left out in every turn. That is said only when it comes to matter.
fn tell_of_skipped(skipped: &[Entry], verdict: &mut Verdict) {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for entry in skipped {
        if let Content::NotCopied(why) = &entry.content
            && !matches!(why, NoCopyReason::TooLarge | NoCopyReason::Guarded)
        {
            names.entry(why).or_default().push(entry.name.clone());
        }
    }
    for (why, names) in names.into_iter().take(MOST_REASONS) {
        verdict.warn(on_missing_copies(&names, why));
    }
}
