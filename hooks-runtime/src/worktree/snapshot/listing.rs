//! Finds the files of a snapshot, through git or by walking the folders.

use std::io::{self, BufRead};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::{fs, thread};

use super::Tracking;
use super::hashes::{Hashes, Unhashed};
use super::naming::Naming;
use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::git::index::Index;
use crate::base::git::stat::{Stat, StatReader};
use crate::base::problem::{Problem, Result};
use crate::base::{git, names, text};
use crate::project::generated::is_generated;
use crate::project::{Location, Project};

const MOST_FILES_WALKED: usize = 50_000;
const LEAST_FILES_PER_THREAD: usize = 2_000;

struct Listing<'a> {
    environment: &'a Environment,
    project: &'a Project,
    hashes: Hashes<'a>,
    records: Vec<String>,
}

/// One folder's files, while they are being found.
struct Found<'a> {
    root: &'a Path,
    /// What turns a name below `root` into one relative to the project.
    naming: &'a Naming,
    /// New records go to the last of these texts.
    records: Vec<String>,
    unhashed: Vec<(Unhashed, Tracking, Option<String>)>,
    repositories: Vec<PathBuf>,
}

/// The records of a snapshot, in any order and in several texts.
pub fn records(environment: &Environment, project: &Project) -> Result<Vec<String>> {
    let hashes = Hashes::load(environment, project);
    let mut listing = Listing { environment, project, hashes, records: Vec::new() };
    let repository = Location::repository(environment, &project.root);
    if let Some(root) = repository {
        listing.add_repository(root)?;
    }
    // A repository that ignores the whole project says nothing about its files.
    let has_own_file = |text: &String| text.split_terminator('\0').any(|it| !it.starts_with("../"));
    if repository.is_none() || !listing.records.iter().any(has_own_file) {
        listing.records.clear();
        listing.add_folders(&project.root)?;
    }
    listing.hashes.save();
    Ok(listing.records)
}

impl Listing<'_> {
    fn add_repository(&mut self, root: &Path) -> Result<()> {
        let environment = self.environment;
        let naming = Naming::new(root, &self.project.root);
        let mut found = Found::new(root, &naming);
        let list = |which: &str| {
            git::stream(
                environment,
                root,
                &["ls-files", "-z", which, "--exclude-standard"],
                "",
                |output| output.split(0).collect::<io::Result<Vec<_>>>(),
            )
        };
        let untracked = thread::scope(|scope| {
            let untracked = scope.spawn(|| list("--others"));
            match Index::read(root) {
                Some(index) => found.add_index(&index),
                None => {
                    let mut tracked = list("--cached")?;
                    tracked.dedup();
                    tracked.iter().for_each(|name| found.add(name, Tracking::Modified, None));
                }
            }
            untracked.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        let untracked = untracked.map_err(|failure| git::problem(root, &failure))?;
        for name in &untracked {
            found.add(name.strip_suffix(b"/").unwrap_or(name), Tracking::Untracked, None);
        }
        for inner in found.finish(self, true) {
            // The sessions in a worktree are judged by that worktree's own snapshots.
            if Checkout::around(&inner).is_some_and(|checkout| checkout.is_linked) {
                continue;
            }
            // Git refuses a repository of another owner, whose files can be read all the same.
            let listed_before = self.records.len();
            if self.add_repository(&inner).is_err() {
                self.records.truncate(listed_before);
                self.add_folders(&inner)?;
            }
        }
        Ok(())
    }

    fn add_folders(&mut self, root: &Path) -> Result<()> {
        let naming = Naming::new(root, &self.project.root);
        let mut found = Found::new(root, &naming);
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
                let name = folder.join(entry.file_name());
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    found.add(name.as_os_str().as_encoded_bytes(), Tracking::Untracked, None);
                } else if !is_generated(&entry.path()) {
                    folders.push(name);
                }
            }
            if found.unhashed.len() > MOST_FILES_WALKED {
                let cause = format!("there are over {MOST_FILES_WALKED} files here, and no git");
                return Err(Problem::in_file(root, cause, "Make it a git repository."));
            }
        }
        found.finish(self, false);
        Ok(())
    }
}

impl<'a> Found<'a> {
    fn new(root: &'a Path, naming: &'a Naming) -> Self {
        let records = vec![String::new()];
        Self { root, naming, records, unhashed: Vec::new(), repositories: Vec::new() }
    }

    /// Adds the tracked files. Asking the file system about each is most of a snapshot's cost, so
    /// several threads share that.
    fn add_index(&mut self, index: &Index) {
        let Self { root, naming, .. } = *self;
        let work = move |positions| {
            let (mut found, mut reader) = (Found::new(root, naming), StatReader::new(root));
            for entry in index.entries(positions) {
                let id = text::hex(entry.id);
                match reader.regular_file(entry.name).filter(|file| entry.vouches_for(&file.stamp))
                {
                    Some(file) => found.write(
                        entry.name,
                        Tracking::Stored,
                        &id,
                        file.stamp.size,
                        file.marks(),
                    ),
                    None => found.add(entry.name, Tracking::Modified, Some(id)),
                }
            }
            found
        };
        let (count, cores) =
            (index.count(), thread::available_parallelism().map_or(1, usize::from));
        let share = count.div_ceil(cores).max(LEAST_FILES_PER_THREAD);
        thread::scope(|scope| {
            let start = |first| scope.spawn(move || work(first..count.min(first + share)));
            for thread in Vec::from_iter((0..count).step_by(share).map(start)) {
                let mut part = thread.join().unwrap_or_else(|panic| resume_unwind(panic));
                self.records.append(&mut part.records);
                self.unhashed.append(&mut part.unhashed);
                self.repositories.append(&mut part.repositories);
            }
        });
    }

    /// Adds something that the index does not vouch for. `indexed` is the id that it has there.
    fn add(&mut self, name: &[u8], tracking: Tracking, indexed: Option<String>) {
        let path = self.root.join(names::path_of_bytes(name));
        let Ok(metadata) = path.symlink_metadata() else { return };
        if metadata.is_symlink() {
            let hash = text::path_digest(&path.read_link().unwrap_or_default());
            self.write(name, tracking, &hash, 0, "l");
        } else if metadata.is_dir() && checkout::root(&path) == Some(&path) {
            self.repositories.push(path);
        } else if metadata.is_file() {
            let file = Unhashed::new(
                name,
                path,
                &metadata,
                Stat::of(&metadata).marks(),
                tracking != Tracking::Untracked,
            );
            self.unhashed.push((file, tracking, indexed));
        }
    }

    /// The size is part of the content, because git gives a file one id with either line ending.
    fn write(&mut self, name: &[u8], tracking: Tracking, hash: &str, size: u64, marks: &str) {
        use std::fmt::Write;
        let letter = tracking.letter();
        let [.., records] = self.records.as_mut_slice() else { return };
        self.naming.write(&names::from_bytes(name), records);
        records.extend(["\t", letter, hash, ":"]);
        let _ = write!(records, "{size}{marks}\0");
    }

    /// Hashes the files that need it, hands over the records, and returns the repositories that were met.
    fn finish(mut self, listing: &mut Listing<'_>, is_repository: bool) -> Vec<PathBuf> {
        let unhashed = std::mem::take(&mut self.unhashed);
        let files = Vec::from_iter(unhashed.iter().map(|(file, ..)| file));
        let found = listing.hashes.of(&files, is_repository.then_some(self.root));
        for ((file, tracking, indexed), hash) in unhashed.iter().zip(found) {
            let tracking =
                if indexed.as_ref() == Some(&hash) { Tracking::Stored } else { *tracking };
            self.write(&file.name, tracking, &hash, file.size, file.marks);
        }
        listing.records.append(&mut self.records);
        self.repositories
    }
}
