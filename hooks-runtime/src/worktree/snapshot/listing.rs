//! Finds the files of a snapshot, through git or by walking the folders.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::thread;

use super::git_files;
use super::hashes::{Hashes, Unhashed};
use super::naming::Naming;
use super::{Tracking, records};
use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::base::git::index::Index;
use crate::base::git::stat::{Stat, StatReader};
use crate::base::problem::{Problem, Result};
use crate::base::process::RunFailure;
use crate::base::threads::result_of;
use crate::base::{git, names, output, text};
use crate::project::generated::is_generated;
use crate::project::{Location, Project};

const MOST_FILES_WALKED: usize = 50_000;
const LEAST_FILES_PER_THREAD: usize = 2_000;

struct Listing<'a> {
    environment: &'a Environment,
    project: &'a Project,
    hashes: Hashes<'a>,
    records: Vec<String>,
    untracked_folders: Vec<PathBuf>,
}

pub struct Listed {
    /// In any order, and in several texts.
    pub records: Vec<String>,
    pub untracked_folders: Vec<PathBuf>,
}

/// One folder's files, while they are being found.
struct Found<'a> {
    root: &'a Path,
    /// What turns a name below `root` into one relative to the project.
    naming: &'a Naming,
    /// New records go to the last of these texts.
    records: Vec<String>,
    pending: Vec<Pending>,
    repositories: Vec<PathBuf>,
    untracked_folders: Vec<PathBuf>,
    /// A folder has taken the place of a tracked file.
    has_displaced_file: bool,
    /// The names of the untracked links that lead to folders, each with a `/` at its end.
    folder_links: Vec<Vec<u8>>,
}

/// A file whose record waits for its hash.
struct Pending {
    file: Unhashed,
    tracking: Tracking,
    /// The id that it has in the index.
    indexed: Option<String>,
}

pub fn list(environment: &Environment, project: &Project) -> Result<Listed> {
    let hashes = Hashes::load(environment, project);
    let mut listing = Listing {
        environment,
        project,
        hashes,
        records: Vec::new(),
        untracked_folders: Vec::new(),
    };
    let repository = Location::repository(environment, &project.root);
    if let Some(root) = repository {
        listing.add_repository(root)?;
    }
    // A repository that ignores the whole project says nothing about its files.
    if repository.is_none() || !listing.has_file_in_project() {
        listing.records.clear();
        listing.add_folders(&project.root)?;
    }
    listing.hashes.save();
    Ok(Listed { records: listing.records, untracked_folders: listing.untracked_folders })
}

impl Listing<'_> {
    fn has_file_in_project(&self) -> bool {
        let mut records = self.records.iter().flat_map(|text| text.split_terminator('\0'));
        records.any(|record| !record.starts_with("../"))
    }

    fn add_repository(&mut self, root: &Path) -> Result<()> {
        let naming = Naming::new(root, &self.project.root);
        let mut found = Found::new(root, &naming);
        found.add_from_git(self.environment).map_err(|failure| git::problem(root, &failure))?;

        for inner in found.finish(self, Some(root)) {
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
        for entry in Walk::below(root).skipping(is_generated).files() {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            found.add(name.as_os_str().as_encoded_bytes(), Tracking::Untracked, None);
            if found.pending.len() > MOST_FILES_WALKED {
                let cause = format!("there are over {MOST_FILES_WALKED} files here, and no git");
                return Err(Problem::in_file(root, cause, "Make it a git repository."));
            }
        }
        found.untracked_folders.push(root.to_owned());
        found.finish(self, None);
        Ok(())
    }
}

/// Each of `folders` ends with a `/`.
fn is_below_any(name: &str, folders: &HashSet<String>) -> bool {
    name.match_indices('/').any(|(slash, _)| folders.contains(&name[..=slash]))
}

impl<'a> Found<'a> {
    fn new(root: &'a Path, naming: &'a Naming) -> Self {
        Self {
            root,
            naming,
            records: vec![String::new()],
            pending: Vec::new(),
            repositories: Vec::new(),
            untracked_folders: Vec::new(),
            has_displaced_file: false,
            folder_links: Vec::new(),
        }
    }

    /// Git looks for the untracked files while the tracked ones are added.
    fn add_from_git(&mut self, environment: &Environment) -> Result<(), RunFailure> {
        let root = self.root;
        let mut untracked = thread::scope(|scope| {
            let untracked = scope.spawn(|| git_files::untracked(environment, root));
            self.add_tracked(environment)?;
            result_of(untracked)
        })?;
        // When git names folders, it passes over one that stands in the place of a tracked file.
        if self.has_displaced_file {
            untracked.files = git_files::untracked_files(environment, root)?;
        }

        self.untracked_folders
            .extend(untracked.folders.iter().map(|name| root.join(names::path_of_bytes(name))));
        for name in &untracked.files {
            self.add(name.strip_suffix(b"/").unwrap_or(name), Tracking::Untracked, None);
        }
        self.drop_files_behind_links();
        Ok(())
    }

    /// A link in the place of a tracked folder shows files that are somewhere else. As for git, they are deleted.
    fn drop_files_behind_links(&mut self) {
        if self.folder_links.is_empty() {
            return;
        }
        let mut links = HashSet::new();
        for link in &self.folder_links {
            let mut name = String::new();
            self.naming.write(&names::from_bytes(link), &mut name);
            links.insert(name);
        }
        for text in &mut self.records {
            *text = records(text).filter(|record| !is_below_any(record, &links)).collect();
        }
        self.pending.retain(|waiting| {
            !self.folder_links.iter().any(|link| waiting.file.name.starts_with(link))
        });
    }

    fn add_tracked(&mut self, environment: &Environment) -> Result<(), RunFailure> {
        if let Some(index) = Index::read(self.root) {
            self.add_index(&index);
            return Ok(());
        }
        let listed = git_files::index_lines(environment, self.root)?;
        let mut tracked: Vec<_> =
            listed.iter().filter_map(|line| git_files::id_and_name(line)).collect();
        tracked.dedup_by_key(|(_, name)| *name);
        for (id, name) in tracked {
            self.add(name, Tracking::Modified, Some(id.to_owned()));
        }
        Ok(())
    }

    /// Asking the file system about each tracked file is most of a snapshot's cost, so several threads
    /// share that.
    fn add_index(&mut self, index: &Index) {
        let count = index.count();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let share = count.div_ceil(cores).max(LEAST_FILES_PER_THREAD);

        thread::scope(|scope| {
            let mut threads = Vec::new();
            for first in (0..count).step_by(share) {
                let mut part = Found::new(self.root, self.naming);
                threads.push(scope.spawn(move || {
                    part.add_entries(index, first..count.min(first + share));
                    part
                }));
            }
            for thread in threads {
                let mut part = result_of(thread);
                self.records.append(&mut part.records);
                self.pending.append(&mut part.pending);
                self.repositories.append(&mut part.repositories);
                self.untracked_folders.append(&mut part.untracked_folders);
                self.has_displaced_file |= part.has_displaced_file;
            }
        });
    }

    fn add_entries(&mut self, index: &Index, positions: Range<usize>) {
        let mut reader = StatReader::new(self.root);
        for entry in index.entries(positions) {
            let id = text::hex(entry.id);
            match reader.regular_file(entry.name) {
                Some(file) if entry.vouches_for(&file.stamp) => {
                    self.write(entry.name, Tracking::Stored, &id, file.stamp.size, file.marks());
                }
                _ => self.add(entry.name, Tracking::Modified, Some(id)),
            }
        }
    }

    /// Adds something that the index does not vouch for. `indexed` is the id that it has there.
    fn add(&mut self, name: &[u8], tracking: Tracking, indexed: Option<String>) {
        let path = self.root.join(names::path_of_bytes(name));
        // A tracked file may have been deleted, and any file may have gone since it was listed.
        let Ok(metadata) = path.symlink_metadata() else {
            self.note_if_emptied(&path);
            return;
        };
        if metadata.is_symlink() {
            let Ok(target) = path.read_link() else { return };
            self.write(name, tracking, &text::path_digest(&target), 0, "l");
            if tracking == Tracking::Untracked && path.is_dir() {
                self.folder_links.push([name, b"/"].concat());
            }
        } else if metadata.is_dir() && checkout::root(&path) == Some(&path) {
            self.repositories.push(path);
        } else if metadata.is_dir() {
            // A submodule that is not checked out is an empty folder.
            self.has_displaced_file |= !files::is_empty_folder(&path);
            self.untracked_folders.push(path);
        } else if metadata.is_file() {
            let marks = Stat::of(&metadata).marks();
            let is_tracked = tracking != Tracking::Untracked;
            // The shell has made it for what we print, as in `report > report.md`, so it is not part of the work.
            if !is_tracked && metadata.len() == 0 && output::goes_to(&path) {
                return;
            }
            let file = Unhashed::new(name, path, &metadata, marks, is_tracked);
            self.pending.push(Pending { file, tracking, indexed });
        }
    }

    /// Git does not list a folder that is empty because its tracked files were deleted.
    fn note_if_emptied(&mut self, deleted: &Path) {
        let nearest = deleted.ancestors().skip(1).find(|folder| folder.is_dir());
        if let Some(nearest) = nearest
            && self.untracked_folders.last().is_none_or(|last| last != nearest)
            && files::is_empty_folder(nearest)
        {
            self.untracked_folders.push(nearest.to_owned());
        }
    }

    /// The size is part of the content, because git gives a file one id with either line ending.
    fn write(&mut self, name: &[u8], tracking: Tracking, hash: &str, size: u64, marks: &str) {
        let Some(records) = self.records.last_mut() else { return };
        self.naming.write(&names::from_bytes(name), records);
        records.extend(["\t", tracking.letter(), hash, ":"]);
        // Writing to a string cannot fail.
        let _ = write!(records, "{size}{marks}\0");
    }

    /// Hashes the files that need it, hands over the records, and returns the repositories that were met.
    /// `repository` is the one that the files lie in.
    fn finish(mut self, listing: &mut Listing<'_>, repository: Option<&Path>) -> Vec<PathBuf> {
        let pending = std::mem::take(&mut self.pending);
        let files: Vec<_> = pending.iter().map(|waiting| &waiting.file).collect();
        let hashes = listing.hashes.of(&files, repository);

        for (Pending { file, tracking, indexed }, hash) in pending.iter().zip(hashes) {
            let tracking =
                if indexed.as_ref() == Some(&hash) { Tracking::Stored } else { *tracking };
            self.write(&file.name, tracking, &hash, file.size, file.marks);
        }
        listing.records.append(&mut self.records);
        listing.untracked_folders.append(&mut self.untracked_folders);
        self.repositories
    }
}
