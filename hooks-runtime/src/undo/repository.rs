//! What undo asks git about one checkout. Paths go in and come out whole.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{git, names};
use crate::project::Location;
use crate::worktree::history::one_on_each_line;
use crate::worktree::{Worktree, stored};

/// For more files than this, git is asked about all.
const MOST_PATHS_ASKED: usize = 200;
const MOST_COMMITS: &str = "--max-count=500";
const SUBMODULE_MODE: &str = "160000";
const STATUS: [&str; 6] =
    ["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules"];
const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--no-renames"];
/// Which field of an entry has the blob's id, in the answers of `git ls-tree` and `git ls-files --stage`.
const ID_IN_TREE: usize = 2;
const ID_IN_INDEX: usize = 1;

pub struct Repository<'a> {
    pub environment: &'a Environment,
    pub root: PathBuf,
}

/// A file on the two sides of a change. A side without the file has no blob.
pub struct Difference {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Whether the later side is executable.
    pub is_executable: bool,
    pub is_unmerged: bool,
}

/// A file with uncommitted changes.
pub struct Changed {
    pub path: PathBuf,
    pub is_only_staged: bool,
}

/// The items in each repository. Those outside any are left out.
pub fn grouped<'a, T>(
    environment: &'a Environment,
    items: impl IntoIterator<Item = T>,
    path_of: impl Fn(&T) -> &Path,
) -> Vec<(Repository<'a>, Vec<T>)> {
    let groups = stored::by_repository(environment, items, path_of);
    groups.into_iter().map(|(root, items)| (Repository { environment, root }, items)).collect()
}

impl<'a> Repository<'a> {
    /// The repository around the project, if there is one.
    pub fn of(worktree: &Worktree<'a>) -> Option<Self> {
        let root = Location::repository(worktree.environment, &worktree.project.root)?;
        Some(Self { environment: worktree.environment, root: root.to_owned() })
    }

    pub fn ask_in(
        &self,
        folder: &Path,
        arguments: &[&str],
        input: impl Into<Vec<u8>>,
    ) -> Result<String> {
        git::answer(self.environment, folder, arguments, input)
            .map_err(|failure| git::problem(&self.root, &failure))
    }

    pub fn ask(&self, arguments: &[&str], input: impl Into<Vec<u8>>) -> Result<String> {
        self.ask_in(&self.root, arguments, input)
    }

    /// If there are too many paths, or one cannot be spelled for git, the answer is about all files.
    fn ask_about(&self, arguments: &[&str], input: &str, paths: &[&Path]) -> Result<String> {
        let mut pathspecs = Vec::new();
        for path in paths.iter().take(MOST_PATHS_ASKED) {
            if let Ok(inside) = path.strip_prefix(&self.root)
                && let Some(name) = inside.to_str()
            {
                pathspecs.push(format!(":(literal){}", name.replace(MAIN_SEPARATOR, "/")));
            }
        }
        let mut arguments = [arguments, &["--"]].concat();
        if pathspecs.len() == paths.len() {
            arguments.extend(pathspecs.iter().map(String::as_str));
        }
        self.ask(&arguments, input)
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.root.join(names::to_path(name)).components().collect()
    }

    /// The id of the commit that `name` stands for, if it stands for one.
    pub fn commit_named(&self, name: &str) -> Result<Option<String>> {
        let answer = self.ask(&["cat-file", "--batch-check"], format!("{name}^{{commit}}\n"))?;
        Ok(answer.split_once(" commit ").map(|(id, _)| id.to_owned()))
    }

    /// The tracked files with changes that `pathspecs` match from `folder`.
    pub fn changed(&self, folder: &Path, pathspecs: &[&str]) -> Result<Vec<Changed>> {
        let arguments = [&STATUS[..], &["--"], pathspecs].concat();
        Ok(self.changed_in(&self.ask_in(folder, &arguments, "")?))
    }

    fn changed_in(&self, status: &str) -> Vec<Changed> {
        let mut changed = Vec::new();
        for entry in status.split_terminator('\0') {
            // Each has a letter for the index, one for the checkout and a space before its name.
            if let Some((letters, name)) = entry.split_at_checked(3) {
                changed.push(Changed {
                    path: self.path_of(name),
                    is_only_staged: letters.ends_with("  "),
                });
            }
        }
        changed
    }

    /// Those of `paths` that are as the last commit has them.
    pub fn committed(&self, paths: &[&Path]) -> Result<HashSet<PathBuf>> {
        let tracked = self.ask_about(&["ls-files", "-z", "-v"], "", paths)?;
        // Any other letter marks a file whose changes git has been told not to see.
        let watched = tracked.split_terminator('\0').filter_map(|entry| entry.strip_prefix("H "));
        let mut committed: HashSet<_> = watched.map(|name| self.path_of(name)).collect();
        if !committed.is_empty() {
            for changed in self.changed_in(&self.ask_about(&STATUS, "", paths)?) {
                committed.remove(&changed.path);
            }
        }
        Ok(committed)
    }

    /// A failure reads as none. That is the safe side before a call, where a file that is not ignored counts as work.
    pub fn ignored(&self, paths: &[&Path]) -> HashSet<PathBuf> {
        git::ignored(self.environment, &self.root, paths.iter().copied())
    }

    /// The blob of each of `paths` in `commit`.
    pub fn blobs_in(&self, commit: &str, paths: &[&Path]) -> Result<HashMap<PathBuf, String>> {
        let listing = self.ask_about(&["ls-tree", "-r", "-z", commit], "", paths)?;
        Ok(self.blobs_listed(&listing, ID_IN_TREE))
    }

    pub fn blobs_in_index(&self, paths: &[&Path]) -> Result<HashMap<PathBuf, String>> {
        let listing = self.ask_about(&["ls-files", "--stage", "-z"], "", paths)?;
        Ok(self.blobs_listed(&listing, ID_IN_INDEX))
    }

    fn blobs_listed(&self, listing: &str, position: usize) -> HashMap<PathBuf, String> {
        let mut blobs = HashMap::new();
        for (fields, name) in entries_in(listing) {
            if let Some(id) = fields.split(' ').nth(position) {
                blobs.insert(self.path_of(name), id.to_owned());
            }
        }
        blobs
    }

    /// The checked-out submodules that `pathspecs` match from `folder`.
    pub fn submodules(&self, folder: &Path, pathspecs: &[&str]) -> Result<Vec<Self>> {
        let arguments = [&["ls-files", "--stage", "-z", "--full-name", "--"], pathspecs].concat();
        let listing = self.ask_in(folder, &arguments, "")?;
        let mut submodules = Vec::new();
        for (fields, name) in entries_in(&listing) {
            if !fields.starts_with(SUBMODULE_MODE) {
                continue;
            }
            let root = self.path_of(name);
            if root.join(".git").exists() {
                submodules.push(Self { environment: self.environment, root });
            }
        }
        Ok(submodules)
    }

    /// The differences between the last commit and the index.
    pub fn staged(&self) -> Result<Vec<Difference>> {
        let arguments =
            [&["diff", "--cached", "--no-relative", "--ignore-submodules"], &RAW[..]].concat();
        Ok(self.differences_in(&self.ask(&arguments, "")?))
    }

    /// What each of `commits` has changed against its first parent, or against the commit after it on its line.
    pub fn differences(&self, commits: &str, paths: &[&Path]) -> Result<Vec<Difference>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let arguments =
            [&["diff-tree", "--stdin", "-r", "-m", "--root", "--no-commit-id"], &RAW[..]].concat();
        Ok(self.differences_in(&self.ask_about(&arguments, commits, paths)?))
    }

    /// The commits, one on each line, that a branch, a tag or one of `stashes` leads to, and none of `old` does.
    pub fn commits_since(&self, old: &[String], stashes: &[String]) -> Result<String> {
        let ends = one_on_each_line(
            stashes.iter().cloned().chain(old.iter().map(|old| format!("^{old}"))),
        );
        self.ask(&["rev-list", "--ignore-missing", "--all", MOST_COMMITS, "--stdin"], ends)
    }

    fn differences_in(&self, raw: &str) -> Vec<Difference> {
        let fields: Vec<_> = raw.split_terminator('\0').collect();
        let mut differences = Vec::new();
        let (pairs, _) = fields.as_chunks();
        for [details, name] in pairs {
            let details: Vec<_> = details.split(' ').collect();
            if let [_, mode, before, after, status] = details[..]
                && mode != SUBMODULE_MODE
            {
                differences.push(Difference {
                    path: self.path_of(name),
                    before: blob(before),
                    after: blob(after),
                    is_executable: mode.ends_with("755"),
                    is_unmerged: status == "U",
                });
            }
        }
        differences
    }

    /// Hands `read` the id, the size and the bytes of each of these blobs that git has.
    pub fn read_blobs<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i str>,
        read: impl FnMut(&str, u64, &mut dyn Read) -> io::Result<()>,
    ) -> Result<()> {
        stored::read_blobs(self.environment, &self.root, ids, read)
    }

    /// Those of these blobs that git does not have.
    pub fn missing<'i>(&self, ids: impl IntoIterator<Item = &'i str>) -> Result<HashSet<String>> {
        let answer = self.ask(&["cat-file", "--batch-check"], one_on_each_line(ids))?;
        Ok(answer
            .lines()
            .filter_map(|line| line.strip_suffix(" missing"))
            .map(str::to_owned)
            .collect())
    }
}

/// Git writes an id of zeros for a side without the file.
fn blob(id: &str) -> Option<String> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}

/// Each entry of such a listing has some fields, a tab and a name.
fn entries_in(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    listing.split_terminator('\0').filter_map(|entry| entry.split_once('\t'))
}
