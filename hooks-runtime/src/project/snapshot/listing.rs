//! Finds the files of a snapshot, through git or by walking the folders.

use std::fs::{self, Metadata};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::thread;

use super::Tracking;
use super::hashes::{Hashes, Unhashed};
use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::process::RunFailure;
use crate::base::{files, git, text};
use crate::project::{IGNORE_EVERYTHING, Location, Project};

/// The folders that are skipped outside git, where there is no ignore list.
pub const GENERATED_FOLDERS: [&str; 6] =
    [".git", ".tmp", ".venv", "__pycache__", "node_modules", "target"];
const MOST_FILES_WALKED: usize = 50_000;

struct Listing<'a> {
    environment: &'a Environment,
    project: &'a Project,
    hashes: Hashes<'a>,
    records: String,
}

/// One folder's files, while they are being found.
struct Found<'a> {
    root: &'a Path,
    /// What turns a name below `root` into one relative to the project.
    naming: Naming,
    is_nested: bool,
    records: &'a mut String,
    unhashed: Vec<(Unhashed, Tracking, Option<String>)>,
    repositories: Vec<PathBuf>,
}

/// The records of a snapshot, in any order.
pub fn records(environment: &Environment, project: &Project) -> Result<String> {
    let hashes = Hashes::load(environment, project);
    let mut listing = Listing { environment, project, hashes, records: String::new() };
    let repository = Location::repository(environment, &project.root);
    if let Some(root) = repository {
        listing.add_repository(root, false).map_err(|failure| {
            let next_step = "Check that `git status` works there.";
            Problem::in_file(root, format!("git cannot list the files: {failure}"), next_step)
        })?;
    }
    // A repository that ignores the whole project says nothing about its files.
    let is_in_project = |record: &str| !record.starts_with("../");
    if repository.is_none() || !listing.records.split_terminator('\0').any(is_in_project) {
        listing.records.clear();
        listing.add_folders()?;
    }
    listing.hashes.save();
    Ok(listing.records)
}

impl Listing<'_> {
    fn add_repository(&mut self, root: &Path, is_nested: bool) -> Result<(), RunFailure> {
        let environment = self.environment;
        let mut found = Found::new(root, self.project, is_nested, &mut self.records);
        let index = checkout::git_dir(root).join("index").metadata();
        let indexed_at = index.map_or(0, |index| files::modified_at(&index));
        let list_untracked = || {
            let arguments = ["ls-files", "-z", "--others", "--exclude-standard"];
            git::stream(environment, root, &arguments, "", |output| {
                output.split(0).collect::<io::Result<Vec<_>>>()
            })
        };
        let untracked = thread::scope(|scope| {
            let untracked = scope.spawn(list_untracked);
            let arguments = ["ls-files", "-z", "--stage", "--debug"];
            git::stream(environment, root, &arguments, "", |output| {
                found.add_index(output, indexed_at)
            })?;
            untracked.join().unwrap_or_else(|_| list_untracked())
        })?;
        for name in &untracked {
            found.add(name.strip_suffix(b"/").unwrap_or(name), Tracking::Untracked, None);
        }
        for inner in found.finish(&mut self.hashes, true) {
            // The sessions in a worktree are judged by that worktree's own snapshots.
            if !Checkout::around(&inner).is_some_and(|it| it.is_linked) {
                self.add_repository(&inner, true)?;
            }
        }
        Ok(())
    }

    fn add_folders(&mut self) -> Result<()> {
        let root = &self.project.root;
        let mut found = Found::new(root, self.project, false, &mut self.records);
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
        found.finish(&mut self.hashes, false);
        Ok(())
    }
}

fn is_generated(folder: &Path) -> bool {
    let ignore_list = || files::read_text(&folder.join(".gitignore")).ok().flatten();
    GENERATED_FOLDERS.iter().any(|name| folder.ends_with(name))
        || ignore_list().is_some_and(|list| list.ends_with(IGNORE_EVERYTHING))
}

impl<'a> Found<'a> {
    fn new(root: &'a Path, project: &Project, is_nested: bool, records: &'a mut String) -> Self {
        let naming = Naming::new(root, &project.root);
        Self { root, naming, is_nested, records, unhashed: Vec::new(), repositories: Vec::new() }
    }

    /// Reads the output of `git ls-files -z --stage --debug`. Each entry is `MODE ID STAGE`, a tab, the
    /// name and a NUL, and then indented lines with the numbers that git noted about the file. If git
    /// ever prints those otherwise, they match no file, and each is hashed.
    fn add_index(&mut self, output: &mut dyn BufRead, indexed_at: i128) -> io::Result<()> {
        let (mut entry, mut noted, mut previous) = (Vec::new(), Vec::new(), Vec::new());
        while output.read_until(0, &mut entry)? > 0 {
            while output.fill_buf()?.starts_with(b" ") {
                output.read_until(b'\n', &mut noted)?;
            }
            let tab = memchr::memchr(b'\t', &entry).ok_or(io::ErrorKind::InvalidData)?;
            let name = entry[tab + 1..].strip_suffix(b"\0").ok_or(io::ErrorKind::InvalidData)?;
            let id = str::from_utf8(&entry[..tab]).ok().and_then(|head| head.split(' ').nth(1));
            // A file with a merge conflict is listed once for each side.
            if name != previous {
                let entry = id.map(|id| IndexEntry { id, noted: &noted, indexed_at });
                self.add(name, Tracking::Modified, entry);
                name.clone_into(&mut previous);
            }
            entry.clear();
            noted.clear();
        }
        Ok(())
    }

    fn add(&mut self, name: &[u8], tracking: Tracking, entry: Option<IndexEntry<'_>>) {
        let path = self.root.join(path_of(name));
        let Ok(metadata) = path.symlink_metadata() else { return };
        if metadata.is_symlink() {
            let target = path.read_link().unwrap_or_default();
            let hash = text::sha256_hex(target.as_os_str().as_encoded_bytes());
            self.write(name, tracking, &hash, 0, "l");
        } else if metadata.is_dir() && checkout::root(&path) == Some(&path) {
            self.repositories.push(path);
        } else if let Some(entry) = entry.as_ref().filter(|entry| entry.vouches_for(&metadata)) {
            self.write(name, Tracking::Stored, entry.id, metadata.len(), marks(&metadata));
        } else if metadata.is_file() {
            let file = Unhashed::new(name, path, &metadata, marks(&metadata));
            self.unhashed.push((file, tracking, entry.map(|entry| entry.id.to_owned())));
        }
    }

    /// The size is part of the content, because git gives a file one id with either line ending.
    fn write(&mut self, name: &[u8], tracking: Tracking, hash: &str, size: u64, marks: &str) {
        use std::fmt::Write;
        let letter = if self.is_nested { Tracking::Nested } else { tracking }.letter();
        self.naming.write(&String::from_utf8_lossy(name), self.records);
        let _ = write!(self.records, "\t{letter}{hash}:{size}{marks}\0");
    }

    /// Hashes the files that need it, and returns the repositories that were met.
    fn finish(mut self, hashes: &mut Hashes<'_>, is_repository: bool) -> Vec<PathBuf> {
        let unhashed = std::mem::take(&mut self.unhashed);
        let files = Vec::from_iter(unhashed.iter().map(|(file, ..)| file));
        let found = hashes.of(&files, is_repository.then_some(self.root));
        for ((file, tracking, indexed), hash) in unhashed.iter().zip(found) {
            let tracking =
                if indexed.as_ref() == Some(&hash) { Tracking::Stored } else { *tracking };
            self.write(&file.name, tracking, &hash, file.size, file.marks);
        }
        self.repositories
    }
}

struct IndexEntry<'a> {
    id: &'a str,
    noted: &'a [u8],
    indexed_at: i128,
}

impl IndexEntry<'_> {
    /// Whether the file still is what git hashed. Git itself compares whole seconds, and can be told
    /// to compare less. A file as new as the index may have changed again within one tick of the clock.
    fn vouches_for(&self, metadata: &Metadata) -> bool {
        let runs = self.noted.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty());
        let mut numbers = [0_u64; 9];
        for (number, digits) in numbers.iter_mut().zip(runs) {
            let append =
                |sum: u64, digit: &u8| sum.wrapping_mul(10).wrapping_add((digit - b'0').into());
            *number = digits.iter().fold(0, append);
        }
        let [changed, changed_nanos, modified, modified_nanos, .., size] = numbers.map(i128::from);
        let changed_at = files::changed_at(metadata);
        metadata.is_file()
            && size == i128::from(metadata.len() as u32)
            && modified * 1_000_000_000 + modified_nanos == files::modified_at(metadata)
            && (!cfg!(unix) || changed * 1_000_000_000 + changed_nanos == changed_at)
            && changed_at < self.indexed_at
    }
}

/// Names the files below one folder from the point of view of another.
struct Naming {
    /// The way down from the first folder to the project, when the project lies below it.
    down: Vec<String>,
    /// The way from the project to the first folder, when the project does not lie below it.
    prefix: String,
}

impl Naming {
    fn new(folder: &Path, project: &Path) -> Self {
        let parts = |path: &Path, skipped| -> Vec<String> {
            path.iter().skip(skipped).map(|part| format!("{}/", part.display())).collect()
        };
        let shared = folder.iter().zip(project).take_while(|(a, b)| a == b).count();
        let (to_folder, down) = (parts(folder, shared), parts(project, shared));
        if to_folder.is_empty() {
            return Self { down, prefix: String::new() };
        }
        Self { prefix: "../".repeat(down.len()) + &to_folder.concat(), down: Vec::new() }
    }

    fn write(&self, mut name: &str, text: &mut String) {
        let mut down = self.down.as_slice();
        while let [part, below @ ..] = down
            && let Some(rest) = name.strip_prefix(part)
        {
            (name, down) = (rest, below);
        }
        text.extend(down.iter().map(|_| "../").chain([self.prefix.as_str()]));
        if cfg!(windows) { text.push_str(&name.replace('\\', "/")) } else { text.push_str(name) }
    }
}

#[cfg(unix)]
fn path_of(name: &[u8]) -> &Path {
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name))
}

#[cfg(not(unix))]
fn path_of(name: &[u8]) -> PathBuf {
    PathBuf::from(String::from_utf8_lossy(name).into_owned())
}

#[cfg(unix)]
fn marks(metadata: &Metadata) -> &'static str {
    if std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 == 0 { "" } else { "x" }
}

#[cfg(not(unix))]
fn marks(_: &Metadata) -> &'static str {
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_relative_to_the_project() {
        for (folder, project, name, wanted) in [
            ("/r", "/r", "a/b", "a/b"),
            ("/r", "/r/apps/shop", "apps/shop/a", "a"),
            ("/r", "/r/apps/shop", "apps/shopping/a", "../shopping/a"),
            ("/r", "/r/apps/shop", "lib/a", "../../lib/a"),
            ("/r/vendor/x", "/r", "a", "vendor/x/a"),
            ("/r/apps/x", "/r/apps/shop", "a", "../x/a"),
        ] {
            let mut text = String::new();
            Naming::new(folder.as_ref(), project.as_ref()).write(name, &mut text);
            assert_eq!(text, wanted);
        }
    }
}
