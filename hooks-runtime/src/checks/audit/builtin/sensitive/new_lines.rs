//! Finds the sensitive data that a turn added, to the files or to a commit.
//!
//! The changed files and the turn's own commits are scanned. Only if that finds something are older
//! versions read, to take out what was there before.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, Read};
use std::time::Duration;

use super::scanner::{Hit, Scanner};
use super::{place, report, scanner_for};
use crate::base::{checkout, git, limits, text};
use crate::checks::audit::TurnChanges;
use crate::checks::audit::builtin::repository::git_failed;
use crate::checks::audit::builtin::{AuditCheck, Finding, Outcome, Subject, repository, tree};
use crate::checks::audit::history::{CommittedFile, History};
use crate::project::Project;
use crate::project::snapshot::{File, Snapshot, Tracking};

const MOST_BLOB_BYTES: u64 = 64 * 1024 * 1024;
/// A tool call waits for the look at the uncommitted files. What is left is looked at next turn.
const LOOK_TIME_LIMIT: Duration = Duration::from_secs(2);

/// The identities of the hits in each uncommitted file, by the hash of its content. Git cannot give
/// such content back once the turn has changed it.
pub type KnownSecrets = BTreeMap<String, Vec<String>>;

/// `earlier` is the last turn's result, which spares the files that have not changed since.
pub fn known_secrets(
    project: &Project,
    snapshot: &Snapshot,
    mut earlier: KnownSecrets,
) -> KnownSecrets {
    let Ok(scanner) = Scanner::new(project, LOOK_TIME_LIMIT) else { return KnownSecrets::new() };
    let is_uncommitted =
        |file: &File| matches!(file.tracking, Tracking::Modified | Tracking::Untracked);
    let mut known = KnownSecrets::new();
    for file in snapshot.files().filter(is_uncommitted) {
        let scan = || {
            let hits = scanner.file(file.name, &project.path(file.name), limits::FILE_BYTES);
            (!scanner.is_out_of_time()).then(|| hits.into_iter().map(|hit| hit.identity).collect())
        };
        if !known.contains_key(file.hash()) {
            known.extend(
                earlier.remove(file.hash()).or_else(scan).map(|it| (file.hash().into(), it)),
            );
        }
    }
    known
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
    let scan = Scan { subject, turn, history, scanner: scanner_for(subject, check)? };

    let touched = tree::chosen(subject, check, paths)?;
    let mut in_files = BTreeMap::new();
    for (name, path) in touched.into_iter().filter(|(name, _)| !name.starts_with("../")) {
        in_files.insert(name.clone(), scan.scanner.file(&name, &path, u64::MAX));
    }
    committed.retain(|file| in_files.contains_key(&file.name));
    let blobs = committed.iter().map(|file| (file.blob.clone(), file.name.as_str()));
    let in_commits = scan.blobs(blobs.collect())?;
    let is_clean = in_files.values().chain(&in_commits).all(Vec::is_empty);
    let places =
        if is_clean { Vec::new() } else { scan.new_places(&in_files, &committed, &in_commits)? };
    report(&scan.scanner, places)
}

struct Scan<'a> {
    subject: &'a Subject<'a>,
    turn: &'a TurnChanges,
    history: History<'a>,
    scanner: Scanner,
}

/// The hits that some earlier version of the files had.
#[derive(Default)]
struct Old<'a> {
    by_file: HashSet<(&'a str, String)>,
    /// Those that have left their file, and so may have been moved to another.
    moved: HashSet<String>,
}

impl<'a> Old<'a> {
    fn add(&mut self, name: &'a str, identities: impl Iterator<Item = String>, now: &[Hit]) {
        let still_there: HashSet<_> = now.iter().map(|hit| &hit.identity).collect();
        for identity in identities {
            self.moved.extend((!still_there.contains(&identity)).then(|| identity.clone()));
            self.by_file.insert((name, identity));
        }
    }

    fn has(&self, name: &'a str, hit: &Hit) -> bool {
        self.moved.contains(&hit.identity) || self.by_file.contains(&(name, hit.identity.clone()))
    }
}

impl Scan<'_> {
    fn new_places(
        &self,
        in_files: &BTreeMap<String, Vec<Hit>>,
        committed: &[CommittedFile],
        in_commits: &[Vec<Hit>],
    ) -> Result<Vec<String>, Finding> {
        let with_hits = committed.iter().zip(in_commits).filter(|(_, hits)| !hits.is_empty());
        let mut suspects: BTreeSet<_> = with_hits.map(|(file, _)| file.name.as_str()).collect();
        suspects.extend(in_files.iter().filter(|(_, it)| !it.is_empty()).map(|(name, _)| &**name));
        let in_history = self.old_in_history(in_files, &suspects)?;
        let uncommitted = self.old_in_files(in_files)?;

        let mut reported = HashSet::new();
        let mut places = Vec::new();
        for (name, hits) in in_files.iter().filter(|it| !it.1.is_empty() && self.is_scanned(it.0)) {
            for hit in
                hits.iter().filter(|it| !in_history.has(name, it) && !uncommitted.has(name, it))
            {
                reported.insert((name.as_str(), hit.identity.clone()));
                places.push(place(name, hit));
            }
        }
        // A secret that was only in the user's files before is new to the history.
        for (file, hits) in committed.iter().zip(in_commits) {
            for hit in hits.iter().filter(|it| !in_history.has(&file.name, it)) {
                if reported.insert((&file.name, hit.identity.clone())) {
                    let commit = text::head(&file.commit, 10);
                    places.push(format!("{} in commit {commit}", place(&file.name, hit)));
                }
            }
        }
        Ok(places)
    }

    /// A submodule has a history of its own, in which we cannot tell old lines from new ones.
    fn is_scanned(&self, name: &str) -> bool {
        let root = &self.subject.runner.project.root;
        checkout::root(&root.join(name)) == checkout::root(root)
    }

    /// Looks in the commit at which the turn began, and in those that it may have taken lines from.
    fn old_in_history<'a>(
        &self,
        in_files: &'a BTreeMap<String, Vec<Hit>>,
        suspects: &BTreeSet<&'a str>,
    ) -> Result<Old<'a>, Finding> {
        let version = |commit: &str, name: &'a str| (format!("{commit}:./{name}"), name);
        let start = self.history.first_commit();
        let mut versions = Vec::from_iter(in_files.keys().map(|name| version(start, name)));
        for commit in self.history.other_commits() {
            versions.extend(suspects.iter().map(|name| version(&commit, name)));
        }
        let mut old = Old::default();
        let names = Vec::from_iter(versions.iter().map(|(_, name)| *name));
        for (index, (name, hits)) in names.into_iter().zip(self.blobs(versions)?).enumerate() {
            let identities = hits.into_iter().map(|hit| hit.identity);
            match in_files.get(name).filter(|_| index < in_files.len()) {
                Some(now) => old.add(name, identities, now),
                None => old.by_file.extend(identities.map(|identity| (name, identity))),
            }
        }
        Ok(old)
    }

    /// Looks in the files as they were when the turn began.
    fn old_in_files<'a>(
        &self,
        in_files: &'a BTreeMap<String, Vec<Hit>>,
    ) -> Result<Old<'a>, Finding> {
        let (mut old, mut staged) = (Old::default(), Vec::new());
        for file in self.turn.before.files() {
            let Some((name, now)) = in_files.get_key_value(file.name) else { continue };
            match self.turn.start.known_secrets.get(file.hash()) {
                Some(identities) => old.add(name, identities.iter().cloned(), now),
                None if file.tracking == Tracking::Stored => {
                    staged.push((file.hash().into(), &**name))
                }
                None => {}
            }
        }
        let names = Vec::from_iter(staged.iter().map(|(_, name)| *name));
        for (name, hits) in names.into_iter().zip(self.blobs(staged)?) {
            old.add(name, hits.into_iter().map(|hit| hit.identity), &in_files[name]);
        }
        Ok(old)
    }

    /// The hits in each blob. A blob is given in any way that git understands, with the name of its
    /// file. Each is read once, by one process, and one that does not exist has no hits.
    fn blobs(&self, wanted: Vec<(String, &str)>) -> Result<Vec<Vec<Hit>>, Finding> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let (environment, root) =
            (self.subject.runner.environment, &self.subject.runner.project.root);
        let asked: String = wanted.iter().map(|(blob, _)| blob.replace('\n', " ") + "\n").collect();
        let answers = git::answer(environment, root, &["cat-file", "--batch-check"], asked);
        let answers = answers.map_err(git_failed)?;
        let blobs = Vec::from_iter(answers.lines().map(blob_in));
        let named =
            blobs.iter().zip(&wanted).filter_map(|(blob, (_, name))| Some(((*blob)?.0, *name)));
        let names: HashMap<_, _> = named.collect();
        let asked: String = names.keys().map(|id| format!("{id}\n")).collect();
        let hits = git::stream(environment, root, &["cat-file", "--batch"], asked, |output| {
            let (mut hits, mut header) = (HashMap::new(), String::new());
            while output.read_line(&mut header)? > 0 {
                let (id, size) = blob_in(header.trim_end()).ok_or(io::ErrorKind::InvalidData)?;
                // A line break follows each blob.
                let mut content = (&mut *output).take(size + 1);
                let found = self.scanner.stream(names.get(id).unwrap_or(&""), &mut content)?;
                hits.insert(id.to_owned(), found);
                io::copy(&mut content, &mut io::sink())?;
                header.clear();
            }
            Ok(hits)
        });
        let hits = hits.map_err(git_failed)?;
        let hits_of = |blob: &Option<(&str, u64)>| hits.get((*blob)?.0).cloned();
        Ok(blobs.iter().map(|blob| hits_of(blob).unwrap_or_default()).collect())
    }
}

/// The id and the size in a line such as `ID blob SIZE`.
fn blob_in(line: &str) -> Option<(&str, u64)> {
    let (id, size) = line.split_once(" blob ")?;
    Some((id, size.parse().ok().filter(|size| *size <= MOST_BLOB_BYTES)?))
}
