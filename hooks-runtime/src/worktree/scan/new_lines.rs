//! Finds the hits that a turn added, to the files or to a commit.
//!
//! The changed files and the turn's own commits are scanned. Only if that finds something are older
//! versions read, to take out what was there before.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::blobs::Blobs;
use super::scanner::{Hit, Scanner};
use crate::base::checkout;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::project::Project;
use crate::worktree::Worktree;
use crate::worktree::diff::Diff;
use crate::worktree::history::{CommittedFile, History, Mark};
use crate::worktree::snapshot::Tracking;

/// The hits that each file which the turn touched has now, by its name in its repository.
type Touched = BTreeMap<String, Vec<Hit>>;

pub struct NewHit {
    pub name: String,
    pub hit: Hit,
    /// It is `None` for a hit in the file as it is now.
    pub commit: Option<String>,
}

pub struct Search<'a> {
    pub worktree: &'a Worktree<'a>,
    pub diff: &'a Diff,
    pub scanner: &'a Scanner<'a>,
}

/// The project's own repository, or one inside it, such as a submodule.
struct Repository<'a> {
    worktree: &'a Worktree<'a>,
    /// What makes the name of a file in it relative to the project.
    prefix: &'a str,
    mark: Option<&'a Mark>,
}

impl Search<'_> {
    /// With `counts_commits`, a hit in one of the turn's commits counts even if the file has lost it.
    pub fn new_hits(
        &self,
        is_chosen: impl Fn(&str) -> bool,
        counts_commits: bool,
    ) -> Result<Vec<NewHit>, RunFailure> {
        let project = self.worktree.project;
        let own_root = checkout::root(&project.root);
        let mut own_files = Vec::new();
        let mut inner_files = BTreeMap::<PathBuf, Vec<&str>>::new();
        for name in self.diff.names().filter(|name| is_inside(name) && is_chosen(name)) {
            match checkout::root(&project.path(name)) {
                Some(root) if Some(root) != own_root => {
                    inner_files.entry(root.to_owned()).or_default().push(name)
                }
                _ => own_files.push(name),
            }
        }

        let own = Repository {
            worktree: self.worktree,
            prefix: "",
            mark: self.diff.before.mark.as_ref(),
        };
        let counts_file = |name: &str| is_inside(name) && is_chosen(name);
        let counts_file = counts_commits.then_some(&counts_file as &dyn Fn(&str) -> bool);
        let mut hits = self.in_repository(&own, &own_files, counts_file)?;
        for (root, names) in inner_files {
            let prefix = format!("{}/", project.display(&root));
            let names = Vec::from_iter(names.iter().filter_map(|name| name.strip_prefix(&prefix)));
            let inner_project = Project { root };
            // We have no mark of where it stood, so only its remotes' commits count as other people's.
            let inner = Repository {
                worktree: &Worktree::new(self.worktree.environment, &inner_project),
                prefix: &prefix,
                mark: Some(&Mark::default()),
            };
            for hit in self.in_repository(&inner, &names, None)? {
                hits.push(NewHit { name: format!("{prefix}{}", hit.name), ..hit });
            }
        }
        Ok(hits)
    }

    /// With `counts_file`, the versions of those files in the turn's commits are scanned too.
    fn in_repository(
        &self,
        repository: &Repository<'_>,
        names: &[&str],
        counts_file: Option<&dyn Fn(&str) -> bool>,
    ) -> Result<Vec<NewHit>, RunFailure> {
        let Repository { worktree, prefix, mark } = *repository;
        let project = worktree.project;
        let history = std::cell::LazyCell::new(|| History::since(worktree, mark));
        let mut committed = Vec::new();
        if let Some(counts_file) = counts_file {
            committed = history.committed_files()?;
            committed.retain(|file| counts_file(&file.name) && self.may_have_committed(file));
        }
        let mut touched = Touched::new();
        for name in names.iter().copied().chain(committed.iter().map(|file| file.name.as_str())) {
            let scan =
                || self.scanner.file(&format!("{prefix}{name}"), &project.path(name), u64::MAX);
            touched.entry(name.to_owned()).or_insert_with(scan);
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
        let mut blobs = Blobs::new(worktree, self.scanner, prefix);
        blobs.read(committed.iter().map(|file| (&*file.name, &*file.blob)))?;
        for file in &committed {
            let hits = blobs.hits(&file.blob).iter();
            suspects.extend(hits.map(|hit| suspect(&file.name, hit, Some(&file.commit))));
        }
        if suspects.is_empty() {
            return Ok(suspects);
        }

        blobs.undo_filters_of(&suspects.iter().map(|suspect| suspect.name.as_str()).collect());
        // A secret that was only in the user's files before is still new to the history.
        let old = self.in_baseline(prefix, &touched, &mut blobs)?;
        suspects.retain(|suspect| suspect.commit.is_some() || !old.has(suspect));
        if !suspects.is_empty() {
            // Where git cannot look back, as in a clone without blobs, the suspects stand.
            let _ = clear_by_history(&mut suspects, &history, &touched, worktree, &mut blobs);
        }
        let mut reported = HashSet::new();
        suspects.retain(|suspect| {
            reported.insert((suspect.name.clone(), suspect.hit.identity.clone()))
                || suspect.commit.is_none()
        });
        Ok(suspects)
    }

    fn may_have_committed(&self, file: &CommittedFile) -> bool {
        self.diff.own_commits.as_ref().is_none_or(|commits| commits.contains(&file.commit))
    }

    /// The hits in the touched files as they were when the turn began.
    fn in_baseline(
        &self,
        prefix: &str,
        touched: &Touched,
        blobs: &mut Blobs<'_>,
    ) -> Result<Old, RunFailure> {
        let mut files = Vec::new();
        for file in self.diff.before.files.files() {
            if let Some(name) =
                file.name.strip_prefix(prefix).filter(|name| touched.contains_key(*name))
            {
                files.push((name, file));
            }
        }
        let stored = files.iter().filter(|(_, file)| file.tracking == Tracking::Stored);
        blobs.read(stored.map(|(name, file)| (*name, file.hash())))?;
        let mut old = Old::default();
        for (name, file) in files {
            let noted = self
                .diff
                .before
                .known_hits
                .get(&self.scanner.sought.key_for(&file))
                .into_iter()
                .flatten();
            let in_git = blobs.hits(file.hash()).iter().map(|hit| &hit.identity);
            old.add(name, noted.chain(in_git), touched.get(name));
        }
        Ok(old)
    }
}

fn is_inside(name: &str) -> bool {
    !name.starts_with("../") && Path::new(name).is_relative()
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
    worktree: &Worktree<'_>,
    blobs: &mut Blobs<'_>,
) -> Result<(), RunFailure> {
    // A file that came with a checkout and was then moved is not among the turn's changes.
    let mut deleted = worktree.uncommitted()?;
    deleted.retain(|name| !worktree.project.path(name).exists());
    let others = std::iter::once_with(|| history.other_commits()).flatten();
    let commits = history.first_commit().map(str::to_owned).into_iter().chain(others);
    let names = touched.keys().chain(&deleted).map(String::as_str).collect();
    for commit in commits {
        let versions = history.blobs_in(&commit, &names);
        blobs.read(versions.iter().map(|(name, blob)| (&**name, &**blob)))?;
        let mut old = Old::default();
        for (name, blob) in &versions {
            let identities = blobs.hits(blob).iter().map(|hit| &hit.identity);
            old.add(name, identities, touched.get(name));
        }
        suspects.retain(|suspect| !old.has(suspect));
        if suspects.is_empty() {
            break;
        }
    }
    Ok(())
}
