//! Compares a checkout with its copy, and lists what it takes to make them the same. It only looks, so that a copy
//! that would be too large is refused before any of it is written.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::compiled;
use super::disk::cannot_copy;
use super::kinds::{self, Folder};
use super::record::{self, Entry, Record};
use super::room::{MOST_BYTES, MOST_FILES};
use super::staging::Staging;
use crate::base::files::{self, Stamp};
use crate::base::limits::{self, MB};
use crate::base::names;
use crate::worktree::Worktree;
use crate::worktree::snapshot::{File, Naming, Snapshot, Tracking};

/// A larger ignored file is taken for data, and is left out unless it is a dependency.
const LARGEST_IGNORED_FILE: u64 = 200 * MB;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A file of the snapshot.
    Source,
    Ignored,
    Dependency,
}

/// What is to be done in one folder of the copy.
pub struct Work {
    pub original: PathBuf,
    pub copied: PathBuf,
    pub steps: Vec<(OsString, Step)>,
}

pub enum Step {
    Remove,
    MakeFolder,
    Copy(Role),
    Link,
    LinkToCargoTarget,
}

#[derive(Default)]
pub struct Survey {
    /// A folder comes before those in it.
    pub work: Vec<Work>,
    pub unchanged: Vec<Entry>,
    /// Each folder with a `.git`, and its copy.
    pub repositories: Vec<(PathBuf, PathBuf)>,
    /// Each folder outside the checkout that is copied in place of a link to it, and its copy.
    pub taken_in: Vec<(PathBuf, PathBuf)>,
    /// The Python environments in the copy.
    pub environments: Vec<PathBuf>,
    /// The files in the copy that a `read` guard covers.
    pub guarded: HashSet<PathBuf>,
    /// The ignored files in the copy that may have been compiled from a replaced one.
    pub compiled: Vec<PathBuf>,
    /// The names of the files that were left out for their size.
    pub too_large: Vec<String>,
    pub dependencies_changed_at: i64,
    pub bytes: u64,
    pub bytes_to_write: u64,
    files: usize,
}

/// A folder that waits to be compared with its copy.
struct Pair {
    original: PathBuf,
    copied: PathBuf,
    /// Its path from the checkout's top, with a `/` at its end.
    name: String,
    /// How many levels it lies below the checkout's top, or below a folder that was taken in.
    depth: usize,
    holds_dependencies: bool,
    is_new: bool,
}

struct Surveyor<'a> {
    staging: &'a Staging<'a>,
    record: &'a Record,
    checkout: &'a Path,
    project: &'a Path,
    naming: Naming,
    /// The snapshot's files, in order.
    sources: Vec<File<'a>>,
    replaced: compiled::Sources<'a>,
    waiting: Vec<Pair>,
    survey: Survey,
}

impl Survey {
    pub fn take(
        worktree: &Worktree<'_>,
        snapshot: &Snapshot,
        staging: &Staging<'_>,
        record: &Record,
        checkout: &Path,
        copy: &Path,
    ) -> Result<Self, String> {
        let project = &worktree.project.root;
        let mut surveyor = Surveyor {
            staging,
            record,
            checkout,
            project,
            naming: Naming::new(checkout, project),
            sources: snapshot.files().collect(),
            replaced: compiled::Sources::among(staging.replacements),
            waiting: Vec::new(),
            survey: Self::default(),
        };
        surveyor.begin(copy)?;
        while let Some(pair) = surveyor.waiting.pop() {
            staging.check_time()?;
            surveyor.compare(&pair)?;
        }
        Ok(surveyor.survey)
    }
}

impl Surveyor<'_> {
    /// What a run wrote beside the copy goes too.
    fn begin(&mut self, copy: &Path) -> Result<(), String> {
        let (Some(tree), Some(name)) = (copy.parent(), copy.file_name()) else { return Ok(()) };
        let mut present = entries_in_copy(tree).map_err(cannot_copy(self.checkout))?;
        let is_new = !present.remove(name).is_some_and(|metadata| is_usable_folder(&metadata));
        let mut steps: Vec<_> = present.into_keys().map(|name| (name, Step::Remove)).collect();
        if is_new {
            steps.push((name.to_owned(), Step::MakeFolder));
        }
        let original = self.checkout.to_owned();
        self.survey.work.push(Work { original: original.clone(), copied: tree.to_owned(), steps });
        self.waiting.push(Pair {
            original,
            copied: copy.to_owned(),
            name: String::new(),
            depth: 0,
            holds_dependencies: false,
            is_new,
        });
        Ok(())
    }

    fn compare(&mut self, pair: &Pair) -> Result<(), String> {
        let mut present = HashMap::new();
        if !pair.is_new {
            present = entries_in_copy(&pair.copied).map_err(cannot_copy(&pair.original))?;
        }
        if present.get(OsStr::new(kinds::BYTECODE)).is_some_and(Metadata::is_dir) {
            present.remove(OsStr::new(kinds::BYTECODE));
        }

        let mut steps = Vec::new();
        for entry in entries_in_checkout(&pair.original).map_err(cannot_copy(&pair.original))? {
            let name = entry.file_name();
            let copied = present.remove(&name);
            match self.step_for(pair, &entry, copied.as_ref())? {
                Some(Step::Remove) if copied.is_none() => {}
                Some(step) => steps.push((name, step)),
                None => {}
            }
        }
        // Removals come first, for a file system on which two spellings are one name.
        steps.splice(..0, present.into_keys().map(|name| (name, Step::Remove)));

        if !steps.is_empty() {
            let original = pair.original.clone();
            self.survey.work.push(Work { original, copied: pair.copied.clone(), steps });
        }
        Ok(())
    }

    /// `None` if the copy has the entry as it should be.
    fn step_for(
        &mut self,
        pair: &Pair,
        entry: &DirEntry,
        copied: Option<&Metadata>,
    ) -> Result<Option<Step>, String> {
        let path = entry.path();
        let metadata = match entry.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Some(Step::Remove)),
            found => found.map_err(cannot_copy(&path))?,
        };
        let file_name = entry.file_name();
        let name = names::from_path(file_name.as_ref());

        if name == ".git" {
            self.survey.repositories.push((pair.original.clone(), pair.copied.clone()));
            Ok(Some(Step::Remove))
        } else if metadata.is_dir() {
            let kind = self.kind_of(pair, &path, &name);
            Ok(self.step_for_folder(pair, &name, path, kind, copied))
        } else if metadata.is_symlink() && leaves_tree(&path, pair.depth)? {
            Ok(self.step_for_far_link(pair, &name, &path, copied))
        } else if metadata.is_file() || metadata.is_symlink() {
            self.step_for_file(pair, &name, &path, &metadata, copied)
        } else {
            Ok(Some(Step::Remove))
        }
    }

    fn kind_of(&self, pair: &Pair, path: &Path, name: &str) -> Folder {
        if pair.holds_dependencies {
            return Folder::among_dependencies(path, name);
        }
        if self.project.starts_with(path) {
            return Folder::Plain;
        }
        let start = self.name_in_snapshot(pair, &format!("{name}/"));
        let first = self.sources.get(self.sources.partition_point(|source| *source.name < *start));
        Folder::of(path, name, first.is_none_or(|first| !first.name.starts_with(&start)))
    }

    fn step_for_folder(
        &mut self,
        pair: &Pair,
        name: &str,
        original: PathBuf,
        kind: Folder,
        copied: Option<&Metadata>,
    ) -> Option<Step> {
        let path = pair.copied.join(names::to_path(name));
        match kind {
            Folder::Bytecode | Folder::LeftOut => return Some(Step::Remove),
            Folder::CargoTarget => return Some(Step::LinkToCargoTarget),
            Folder::PythonEnvironment => self.survey.environments.push(path.clone()),
            Folder::Plain | Folder::Dependencies => {}
        }
        let is_new = !copied.is_some_and(is_usable_folder);
        let is_taken_in = original != pair.original.join(names::to_path(name));
        if is_taken_in {
            self.survey.taken_in.push((original.clone(), path.clone()));
        }
        self.waiting.push(Pair {
            original,
            copied: path,
            name: format!("{}{name}/", pair.name),
            depth: if is_taken_in { 0 } else { pair.depth + 1 },
            holds_dependencies: kind != Folder::Plain,
            is_new,
        });
        is_new.then_some(Step::MakeFolder)
    }

    /// Tools write to dependencies and to output, so where those lie outside the checkout they are copied too.
    fn step_for_far_link(
        &mut self,
        pair: &Pair,
        name: &str,
        link: &Path,
        copied: Option<&Metadata>,
    ) -> Option<Step> {
        let target = files::canonical(link);
        let is_taken_in = self.survey.taken_in.iter().any(|(folder, _)| target.starts_with(folder));
        let is_related = target.starts_with(self.checkout) || self.checkout.starts_with(&target);
        if is_taken_in || is_related || !target.is_dir() {
            return Some(Step::Link);
        }
        let kind = match self.kind_of(pair, &target, name) {
            // A package that is linked from elsewhere is only read. pnpm's store is written.
            _ if pair.holds_dependencies && name != ".pnpm" => return Some(Step::Link),
            Folder::Plain if !kinds::is_named_as_output(name) => return Some(Step::Link),
            kind => kind,
        };
        self.step_for_folder(pair, name, target, kind, copied)
    }

    fn step_for_file(
        &mut self,
        pair: &Pair,
        name: &str,
        path: &Path,
        metadata: &Metadata,
        copied: Option<&Metadata>,
    ) -> Result<Option<Step>, String> {
        let tracking = self.tracking_of(pair, name);
        let role = match tracking {
            Some(_) => Role::Source,
            None if pair.holds_dependencies => Role::Dependency,
            None => Role::Ignored,
        };
        if role == Role::Dependency {
            let newest = &mut self.survey.dependencies_changed_at;
            *newest = written_at(metadata).max(*newest);
        }
        if role == Role::Ignored {
            if self.staging.built_before.is_some_and(|moment| written_at(metadata) > moment) {
                return Ok(Some(Step::Remove));
            }
            if metadata.len() > LARGEST_IGNORED_FILE {
                self.survey.too_large.push(name.to_owned());
                return Ok(Some(Step::Remove));
            }
            // For an earlier moment, what is left was built from the earlier files.
            if self.staging.built_before.is_none() && self.replaced.may_have_given(name) {
                self.survey.compiled.push(pair.copied.join(names::to_path(name)));
            }
        }
        self.count(metadata.len())?;

        let entry = copied.map(|copied| record::entry(path, Stamp::of(metadata), copied));
        let recorded = entry.filter(|entry| self.record.has(*entry));
        // Asking costs more than all the rest. No guard covered a recorded file when it was copied, and the copy's git
        // can give a stored one in any case.
        let is_cleared = recorded.is_some() && tracking == Some(Tracking::Stored);
        if role != Role::Dependency && !is_cleared && (self.staging.is_guarded)(path) {
            self.survey.guarded.insert(pair.copied.join(names::to_path(name)));
        } else if let Some(entry) = recorded {
            self.survey.unchanged.push(entry);
            return Ok(None);
        }
        self.survey.bytes_to_write += files::room_for(metadata.len());
        Ok(Some(Step::Copy(role)))
    }

    /// `None` for a dependency, and for what the snapshot does not have.
    fn tracking_of(&self, pair: &Pair, name: &str) -> Option<Tracking> {
        if pair.holds_dependencies {
            return None;
        }
        let name = self.name_in_snapshot(pair, name);
        let position = self.sources.binary_search_by_key(&name.as_str(), |file| file.name).ok()?;
        Some(self.sources[position].tracking)
    }

    fn name_in_snapshot(&self, pair: &Pair, name: &str) -> String {
        let mut written = String::new();
        self.naming.write(&[&pair.name, name].concat(), &mut written);
        written
    }

    fn count(&mut self, size: u64) -> Result<(), String> {
        self.survey.files += 1;
        self.survey.bytes += files::room_for(size);
        let limit = if self.survey.files > MOST_FILES {
            format!("{MOST_FILES} files")
        } else if self.survey.bytes > MOST_BYTES {
            limits::describe(MOST_BYTES)
        } else {
            return Ok(());
        };
        Err(format!("the project is too large to copy: with its ignored files it has over {limit}"))
    }
}

/// In microseconds since the epoch. Unpacking sets the usual time back, and so the other one counts too, except
/// where it moves with each new hard link, as in the stores of pnpm and uv.
pub fn written_at(metadata: &Metadata) -> i64 {
    let Stamp { modified_at, changed_at, .. } = Stamp::of(metadata);
    #[cfg(unix)]
    let is_shared = metadata.is_file() && std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(not(unix))]
    let is_shared = false;
    (if is_shared { modified_at } else { changed_at } / 1000) as i64
}

/// Whether the link, which lies `depth` folders down, is absolute or climbs out of its tree.
fn leaves_tree(link: &Path, depth: usize) -> Result<bool, String> {
    let target = link.read_link().map_err(cannot_copy(link))?;
    let climbs = target.components().filter(|part| *part == Component::ParentDir);
    Ok(target.has_root() || climbs.count() > depth)
}

/// A folder that we may not list, such as a container's data, is as closed to the proof. It is empty in the copy.
fn entries_in_checkout(folder: &Path) -> io::Result<Vec<DirEntry>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(Vec::new()),
        listed => listed?.collect(),
    }
}

/// One that a run has closed is made anew.
fn is_usable_folder(metadata: &Metadata) -> bool {
    metadata.is_dir() && !metadata.permissions().readonly()
}

fn entries_in_copy(folder: &Path) -> io::Result<HashMap<OsString, Metadata>> {
    let mut entries = HashMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.insert(entry.file_name(), entry.metadata()?);
    }
    Ok(entries)
}
