//! Finds the hits that a turn added, to the files or to a commit.
//!
//! The changed files and the turn's own commits are scanned. Only if that finds something are older
//! versions read, to take out what was there before.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::blobs::Blobs;
use super::known::KnownHits;
use super::scanner::{Hit, Scanner};
use crate::base::process::RunFailure;
use crate::base::{checkout, git};
use crate::checks::Runner;
use crate::checks::audit::TurnChanges;
use crate::checks::audit::history::History;
use crate::project::snapshot::Tracking;

/// The hits that each file which the turn touched has now.
type Touched = BTreeMap<String, Vec<Hit>>;

pub struct NewHit {
    pub name: String,
    pub hit: Hit,
    /// It is `None` for a hit in the file as it is now.
    pub commit: Option<String>,
}

pub struct Search<'a> {
    pub runner: &'a Runner<'a>,
    pub turn: &'a TurnChanges,
    pub scanner: &'a Scanner,
    /// What this scanner found in the uncommitted files as the turn began.
    pub known: &'a KnownHits,
}

impl Search<'_> {
    /// With `counts_commits`, a hit in one of the turn's commits counts even if the file has lost it.
    pub fn new_hits(
        &self,
        is_chosen: impl Fn(&str) -> bool,
        counts_commits: bool,
    ) -> Result<Vec<NewHit>, RunFailure> {
        let Self { runner, turn, scanner, .. } = *self;
        let project = runner.project;
        let history = std::cell::LazyCell::new(|| History::since(runner, turn.start.mark.as_ref()));
        let mut committed = if counts_commits { history.committed_files()? } else { Vec::new() };
        let mut touched = Touched::new();
        for name in turn.files.iter().chain(committed.iter().map(|file| &file.name)) {
            let is_inside = !name.starts_with("../") && Path::new(name).is_relative();
            let path = project.path(name);
            // A submodule has a history of its own, in which we cannot tell old lines from new ones.
            if is_inside
                && is_chosen(name)
                && checkout::root(&path) == checkout::root(&project.root)
            {
                touched.entry(name.clone()).or_insert_with(|| scanner.file(name, &path, u64::MAX));
            }
        }
        let suspect = |name: &String, hit: &Hit, commit: Option<&String>| NewHit {
            name: name.clone(),
            hit: hit.clone(),
            commit: commit.cloned(),
        };
        let mut suspects = Vec::new();
        for (name, hits) in &touched {
            suspects.extend(hits.iter().map(|hit| suspect(name, hit, None)));
        }
        let mut blobs = Blobs::new(runner, scanner);
        committed.retain(|file| touched.contains_key(&file.name));
        blobs.read(committed.iter().map(|file| (&*file.name, &*file.blob)))?;
        for file in &committed {
            let hits = blobs.hits(&file.blob).iter();
            suspects.extend(hits.map(|hit| suspect(&file.name, hit, Some(&file.commit))));
        }

        if !suspects.is_empty() {
            // A secret that was only in the user's files before is still new to the history.
            let old = self.in_baseline(&touched, &mut blobs)?;
            suspects.retain(|suspect| suspect.commit.is_some() || !old.has(suspect));
        }
        if !suspects.is_empty() {
            // A file that came with a checkout and was then moved is not among the turn's changes.
            let uncommitted = git::uncommitted(runner.environment, &project.root)?;
            let deleted =
                uncommitted.iter().filter(|it| !it.exists()).map(|it| project.display(it));
            clear_by_history(
                &mut suspects,
                &history,
                &touched,
                &Vec::from_iter(deleted),
                &mut blobs,
            )?;
        }
        let mut reported = HashSet::new();
        suspects.retain(|it| {
            reported.insert((it.name.clone(), it.hit.identity.clone())) || it.commit.is_none()
        });
        Ok(suspects)
    }

    /// The hits in the touched files as they were when the turn began.
    fn in_baseline(&self, touched: &Touched, blobs: &mut Blobs<'_>) -> Result<Old, RunFailure> {
        let files =
            Vec::from_iter(self.turn.before.files().filter(|file| touched.contains_key(file.name)));
        let stored = files.iter().filter(|file| file.tracking == Tracking::Stored);
        blobs.read(stored.map(|file| (file.name, file.hash())))?;
        let mut old = Old::default();
        for file in files {
            let noted = self.known.get(&self.scanner.key_for(&file)).into_iter().flatten();
            let in_git = blobs.hits(file.hash()).iter().map(|hit| &hit.identity);
            old.add(file.name, noted.chain(in_git), touched.get(file.name));
        }
        Ok(old)
    }
}

/// The hits that an earlier version of the files had.
#[derive(Default)]
struct Old {
    /// Each is a file's name and a hit's identity.
    by_file: HashSet<(String, String)>,
    /// Those that have left their file, and so may have been moved to another.
    moved: HashSet<String>,
}

impl Old {
    /// `now` are the hits that the file has now.
    fn add<'a>(
        &mut self,
        name: &str,
        identities: impl Iterator<Item = &'a String>,
        now: Option<&Vec<Hit>>,
    ) {
        let kept: HashSet<_> = now.into_iter().flatten().map(|hit| &hit.identity).collect();
        for identity in identities {
            self.moved.extend((!kept.contains(identity)).then(|| identity.clone()));
            self.by_file.insert((name.to_owned(), identity.clone()));
        }
    }

    fn has(&self, NewHit { name, hit, .. }: &NewHit) -> bool {
        self.moved.contains(&hit.identity)
            || self.by_file.contains(&(name.to_string(), hit.identity.clone()))
    }
}

/// Looks in the commit at which the turn began, and then in those that it may have taken lines from.
fn clear_by_history(
    suspects: &mut Vec<NewHit>,
    history: &History<'_>,
    touched: &Touched,
    deleted: &[String],
    blobs: &mut Blobs<'_>,
) -> Result<(), RunFailure> {
    let others = std::iter::once_with(|| history.other_commits()).flatten();
    let mut commits = history.first_commit().map(str::to_owned).into_iter().chain(others);
    let names = touched.keys().chain(deleted).map(String::as_str).collect();
    while let Some(commit) = (!suspects.is_empty()).then(|| commits.next()).flatten() {
        let versions = history.blobs_in(&commit, &names);
        blobs.read(versions.iter().map(|(name, blob)| (&**name, &**blob)))?;
        let mut old = Old::default();
        for (name, blob) in &versions {
            let identities = blobs.hits(blob).iter().map(|hit| &hit.identity);
            old.add(name, identities, touched.get(name));
        }
        suspects.retain(|suspect| !old.has(suspect));
    }
    Ok(())
}
