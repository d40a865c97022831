//! Finds the sensitive data that a turn added, to the files or to a commit.
//!
//! The changed files and the turn's own commits are scanned. Only if that finds something are older
//! versions read, to take out what was there before.

use std::collections::{BTreeMap, HashSet};

use super::blobs::Blobs;
use super::scanner::Hit;
use super::{place, report, scanner_for};
use crate::base::{checkout, text};
use crate::checks::audit::TurnChanges;
use crate::checks::audit::builtin::repository::{self, git_failed};
use crate::checks::audit::builtin::{AuditCheck, Finding, Outcome, Subject, tree};
use crate::checks::audit::history::History;
use crate::project::snapshot::Tracking;

/// The hits that each file which the turn touched has now.
type Touched = BTreeMap<String, Vec<Hit>>;

/// A hit that may be new.
struct Suspect<'a> {
    name: &'a str,
    hit: Hit,
    /// It is `None` for a hit in the file as it is now.
    commit: Option<&'a str>,
}

/// Outside a turn, the uncommitted files are compared with the last commit.
pub fn new_lines(subject: &Subject, check: &AuditCheck) -> Outcome {
    repository::require_git(subject)?;
    let (project, no_turn) = (subject.runner.project, TurnChanges::default());
    let turn = subject.turn.unwrap_or(&no_turn);
    let mut paths = match subject.turn {
        Some(turn) => turn.files.iter().map(|name| project.path(name)).collect(),
        None => repository::uncommitted(subject)?,
    };
    let history = History::since(subject.runner, turn.start.mark.as_ref());
    let mut committed = history.committed_files().map_err(git_failed)?;
    paths.extend(committed.iter().map(|file| project.path(&file.name)));

    let scanner = scanner_for(subject, check)?;
    let mut touched = Touched::new();
    for (name, path) in tree::chosen(subject, check, paths)? {
        // A submodule has a history of its own, in which we cannot tell old lines from new ones.
        if !name.starts_with("../") && checkout::root(&path) == checkout::root(&project.root) {
            let hits = scanner.file(&name, &path, u64::MAX);
            touched.insert(name, hits);
        }
    }
    let mut suspects = Vec::new();
    for (name, hits) in &touched {
        suspects.extend(hits.iter().map(|hit| Suspect { name, hit: hit.clone(), commit: None }));
    }
    let mut blobs = Blobs::new(subject.runner, &scanner);
    committed.retain(|file| touched.contains_key(&file.name));
    blobs.read(committed.iter().map(|file| (&*file.name, &*file.blob)))?;
    for file in &committed {
        let (name, commit) = (file.name.as_str(), Some(file.commit.as_str()));
        suspects.extend(blobs.hits(&file.blob).iter().map(|hit| Suspect {
            name,
            hit: hit.clone(),
            commit,
        }));
    }

    if !suspects.is_empty() {
        // A secret that was only in the user's files before is still new to the history.
        let old = in_baseline(turn, &touched, &mut blobs)?;
        suspects.retain(|suspect| suspect.commit.is_some() || !old.has(suspect));
        // A file that came with a checkout and was then moved is not among the turn's changes.
        let uncommitted = repository::uncommitted(subject)?;
        let deleted = uncommitted.iter().filter(|it| !it.exists()).map(|it| project.display(it));
        clear_by_history(&mut suspects, &history, &touched, &Vec::from_iter(deleted), &mut blobs)?;
    }
    let mut reported = HashSet::new();
    suspects
        .retain(|it| reported.insert((it.name, it.hit.identity.clone())) || it.commit.is_none());
    let describe = |Suspect { name, hit, commit }: &Suspect| match commit {
        Some(commit) => format!("{} in commit {}", place(name, hit), text::head(commit, 10)),
        None => place(name, hit),
    };
    report(&scanner, suspects.iter().map(describe).collect())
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

    fn has(&self, Suspect { name, hit, .. }: &Suspect<'_>) -> bool {
        self.moved.contains(&hit.identity)
            || self.by_file.contains(&(name.to_string(), hit.identity.clone()))
    }
}

/// The hits in the touched files as they were when the turn began.
fn in_baseline(
    turn: &TurnChanges,
    touched: &Touched,
    blobs: &mut Blobs<'_>,
) -> Result<Old, Finding> {
    let files = Vec::from_iter(turn.before.files().filter(|file| touched.contains_key(file.name)));
    let stored = files.iter().filter(|file| file.tracking == Tracking::Stored);
    blobs.read(stored.map(|file| (file.name, file.hash())))?;
    let mut old = Old::default();
    for file in files {
        let noted = turn.start.known_secrets.get(file.hash()).into_iter().flatten();
        let in_git = blobs.hits(file.hash()).iter().map(|hit| &hit.identity);
        old.add(file.name, noted.chain(in_git), touched.get(file.name));
    }
    Ok(old)
}

/// Looks in the commit at which the turn began, and then in those that it may have taken lines from.
fn clear_by_history(
    suspects: &mut Vec<Suspect<'_>>,
    history: &History<'_>,
    touched: &Touched,
    deleted: &[String],
    blobs: &mut Blobs<'_>,
) -> Result<(), Finding> {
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
