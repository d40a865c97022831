//! Finds the hits that a turn added, to the files or to a commit.
//!
//! The changed files and the turn's own commits are scanned. Only if that finds something are older
//! versions read, to take out what was there before.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::thread;

use super::blobs::Blobs;
use super::scanner::{Hit, Scanner};
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::threads::result_of;
use crate::base::{checkout, files, names};
use crate::project::Project;
use crate::worktree::Worktree;
use crate::worktree::diff::{Diff, Span};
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

/// Where a hit has to be, to count.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// In a file as it is now.
    Files,
    /// There or in one of the turn's commits, even if the file has lost it since.
    FilesAndCommits,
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
    /// It is `None` until it is needed, since most scans find nothing.
    history: Option<History<'a>>,
}

impl<'a> Repository<'a> {
    fn history(&mut self) -> Result<&History<'a>, RunFailure> {
        let history = match self.history.take() {
            Some(history) => history,
            None => History::since(self.worktree, self.mark)?,
        };
        Ok(self.history.insert(history))
    }
}

impl Search<'_> {
    pub fn new_hits(
        &self,
        is_chosen: impl Fn(&str) -> bool,
        extent: Extent,
    ) -> Result<Vec<NewHit>, RunFailure> {
        let project = self.worktree.project;
        let own_root = checkout::root(&project.root);
        let mut own_files = Vec::new();
        let mut inner_files = BTreeMap::<PathBuf, Vec<&str>>::new();
        let mut roots = checkout::Roots::default();
        let mut inner_roots = HashMap::new();
        for name in self.diff.names().filter(|name| self.reaches(name) && is_chosen(name)) {
            let inner_root = inner_roots.entry(names::folder(name)).or_insert_with_key(|folder| {
                let folder = files::without_dots(&project.path(folder));
                roots.of(&folder).filter(|root| Some(*root) != own_root).map(Path::to_owned)
            });
            match inner_root {
                Some(root) => inner_files.entry(root.clone()).or_default().push(name),
                None => own_files.push(name),
            }
        }

        let mut own = Repository {
            worktree: self.worktree,
            prefix: "",
            mark: self.diff.before.mark.as_ref(),
            history: match &self.diff.span {
                Span::Branch(range) => Some(History::of_branch(self.worktree, range)),
                Span::Turn | Span::Turns(_) => None,
            },
        };
        let (touched, mut committed) = thread::scope(|scope| {
            // Git lists the commits' files while the present ones are read.
            let listing = (extent == Extent::FilesAndCommits)
                .then(|| scope.spawn(|| own.history()?.committed_files()));
            let touched = self.in_files(self.worktree, "", &own_files);
            let committed = match listing {
                Some(listing) => result_of(listing)?,
                None => Vec::new(),
            };
            Ok::<_, RunFailure>((touched, committed))
        })?;
        committed.retain(|file| {
            self.reaches(&file.name) && is_chosen(&file.name) && self.may_have_committed(file)
        });

        let mut hits = self.in_repository(own, touched, &committed)?;
        for (root, names) in inner_files {
            hits.extend(self.in_inner_repository(root, &names)?);
        }
        Ok(hits)
    }

    /// `names`, and those of the hits, are relative to the project.
    fn in_inner_repository(
        &self,
        root: PathBuf,
        names: &[&str],
    ) -> Result<Vec<NewHit>, RunFailure> {
        let prefix = format!("{}/", self.worktree.project.display(&root));
        let names: Vec<_> = names.iter().filter_map(|name| name.strip_prefix(&prefix)).collect();
        let project = Project { root };
        // We have no mark of where it stood, so only its remotes' commits count as other people's.
        let inner = Repository {
            worktree: &Worktree::new(self.worktree.environment, &project),
            prefix: &prefix,
            mark: Some(&Mark::default()),
            history: None,
        };

        let touched = self.in_files(inner.worktree, &prefix, &names);
        let mut hits = self.in_repository(inner, touched, &[])?;
        for hit in &mut hits {
            hit.name.insert_str(0, &prefix);
        }
        Ok(hits)
    }

    fn in_files(&self, worktree: &Worktree<'_>, prefix: &str, names: &[&str]) -> Touched {
        let mut touched = Touched::new();
        for name in names {
            let path = worktree.project.path(name);
            let hits = self.scanner.file(&format!("{prefix}{name}"), &path, u64::MAX);
            touched.insert((*name).to_owned(), hits);
        }
        touched
    }

    fn in_repository(
        &self,
        mut repository: Repository<'_>,
        mut touched: Touched,
        committed: &[CommittedFile],
    ) -> Result<Vec<NewHit>, RunFailure> {
        let Repository { worktree, prefix, .. } = repository;
        for file in committed {
            if !touched.contains_key(&file.name) {
                touched.extend(self.in_files(worktree, prefix, &[&file.name]));
            }
        }
        let mut blobs = Blobs::new(worktree, self.scanner, prefix);
        if !committed.is_empty() {
            for change in &self.diff.changes {
                if let Some(hash) = change.hash_after()
                    && touched.get(&change.name).is_some_and(Vec::is_empty)
                    && self.scanner.sought.concerns(&change.name)
                {
                    blobs.note_clean(hash);
                }
            }
        }
        blobs.read(committed.iter().map(|file| (&*file.name, &*file.blob)))?;

        let mut suspects = all_hits(&touched, committed, &blobs);
        if suspects.is_empty() {
            return Ok(suspects);
        }
        blobs.undo_filters_of(&suspects.iter().map(|suspect| suspect.name.as_str()).collect());

        // A secret that was only in the user's files before is still new to the history. A branch began at a commit.
        let is_from_files = !matches!(self.diff.span, Span::Branch(_));
        let old = self.in_baseline(prefix, &touched, &mut blobs)?;
        suspects.retain(|suspect| (is_from_files && suspect.commit.is_some()) || !old.has(suspect));
        if !suspects.is_empty() {
            // Where git cannot look back, as in a clone without blobs, the suspects stand.
            let _ = clear_by_history(&mut suspects, &mut repository, &touched, &mut blobs);
        }

        // A hit in a commit is named only if no file and no earlier commit shows the same.
        let mut reported = HashSet::new();
        suspects.retain(|suspect| {
            let is_first = reported.insert((suspect.name.clone(), suspect.hit.identity.clone()));
            is_first || suspect.commit.is_none()
        });
        Ok(suspects)
    }

    /// A branch is merged whole, also if the project is only a folder of it.
    fn reaches(&self, name: &str) -> bool {
        matches!(self.diff.span, Span::Branch(_))
            || (!name.starts_with("../") && Path::new(name).is_relative())
    }

    fn may_have_committed(&self, file: &CommittedFile) -> bool {
        match &self.diff.span {
            Span::Turns(commits) => commits.contains(&file.commit),
            Span::Turn | Span::Branch(_) => true,
        }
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
            let key = self.scanner.sought.key_for(&file);
            let noted = self.diff.before.known_hits.get(&key).into_iter().flatten();
            let in_git = blobs.hits(file.hash()).iter().map(|hit| &hit.identity);
            old.add(name, noted.chain(in_git), touched.get(name));
        }
        Ok(old)
    }
}

/// Those in the files come first. `blobs` has read the committed ones.
fn all_hits(touched: &Touched, committed: &[CommittedFile], blobs: &Blobs<'_>) -> Vec<NewHit> {
    let mut all = Vec::new();
    for (name, hits) in touched {
        for hit in hits {
            all.push(NewHit { name: name.clone(), hit: hit.clone(), commit: None });
        }
    }
    for file in committed {
        for hit in blobs.hits(&file.blob) {
            all.push(NewHit {
                name: file.name.clone(),
                hit: hit.clone(),
                commit: Some(file.commit.clone()),
            });
        }
    }
    all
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
            if !kept.contains(identity) {
                self.moved.insert(identity.clone());
            }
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
    repository: &mut Repository<'_>,
    touched: &Touched,
    blobs: &mut Blobs<'_>,
) -> Result<(), RunFailure> {
    // A file that came with a checkout and was then moved is not among the turn's changes.
    let mut deleted = repository.worktree.uncommitted()?;
    deleted.retain(|name| !repository.worktree.project.path(name).exists());
    let names = touched.keys().chain(&deleted).map(String::as_str).collect();

    // The other commits take several calls of git to find, and the first one mostly settles it.
    let history = repository.history()?;
    let others = std::iter::once_with(|| history.other_commits()).flatten();
    for commit in history.first_commit().map(str::to_owned).into_iter().chain(others) {
        // A commit that git cannot list clears nothing.
        let Ok(files) = history.files_in(&commit, &names) else { continue };
        blobs.read(files.iter().map(|file| (&*file.name, &*file.blob)))?;

        let mut old = Old::default();
        for file in &files {
            let identities = blobs.hits(&file.blob).iter().map(|hit| &hit.identity);
            old.add(&file.name, identities, touched.get(&file.name));
        }
        suspects.retain(|suspect| !old.has(suspect));
        if suspects.is_empty() {
            break;
        }
    }
    Ok(())
}
