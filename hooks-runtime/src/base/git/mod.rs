//! What we ask git. No question of ours writes to a repository or reaches a remote.

pub mod blobs;
pub mod index;
pub mod stat;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::checkout::{self, Checkout};
use super::environment::Environment;
use super::problem::{Problem, Result};
use super::process::{self, Finished, RunFailure};
use super::{files, limits, names};

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// A stream can be as long as the repository is large.
const STREAM_TIME_LIMIT: Duration = Duration::from_secs(60);
/// Git sets these for its own hooks. With them it would not look at the folder that we name.
const PLACE_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/// These keep git from starting a file watcher, and from holding a large file or pack in memory.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.bigFileThreshold=4m",
    "core.compression=0",
    "core.packedGitWindowSize=4m",
    "core.packedGitLimit=16m",
];
/// A partial clone would fetch what it lacks. A git that is too old for the first of these is left with
/// no protocol to fetch by.
const OFFLINE: [(&str, &str); 2] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")];
/// The commands that pass files through their filters.
const FILTERING: [&str; 2] = ["hash-object", "status"];

/// Git, without a shell. It takes no lock on the index. The caller keeps the folder until git has ended.
fn command(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
) -> (Command, Option<FilterFolder>) {
    let mut command = Command::new(environment.find_program("git").unwrap_or_else(|| "git".into()));
    command.arg("--no-optional-locks");
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }

    let is_filtering = arguments.first().is_some_and(|verb| FILTERING.contains(verb));
    let filter_folder = is_filtering.then(FilterFolder::new);
    if let Some(filter_folder) = &filter_folder {
        command.arg("-c").arg(filter_folder.as_setting("lfs.storage"));
        command.arg("-c").arg(filter_folder.as_setting("core.hooksPath"));
    }
    command.args(arguments).current_dir(folder);

    command.env_clear();
    for (name, value) in &environment.variables {
        if !PLACE_VARIABLES.iter().any(|place| name == place) {
            command.env(name, value);
        }
    }
    command.envs(OFFLINE);
    (command, filter_folder)
}

/// The filter of git-lfs stores each file that it sees, and installs its hooks. It is given this folder
/// for both, which goes when git has ended.
struct FilterFolder(PathBuf);

impl FilterFolder {
    fn new() -> Self {
        let folder = std::env::temp_dir().join(format!("ghost-filter-{:x}", fastrand::u128(..)));
        // Only git-lfs needs the folder, and it fails by itself without one.
        let _ = files::create_private_dir(&folder);
        Self(folder)
    }

    fn as_setting(&self, key: &str) -> OsString {
        let mut setting = OsString::from(format!("{key}="));
        setting.push(&self.0);
        setting
    }
}

impl Drop for FilterFolder {
    fn drop(&mut self) {
        // What cannot be removed is left to the system, which clears its temp folder.
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

pub fn run(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
) -> Result<Finished, RunFailure> {
    let (command, _filter_folder) = command(environment, folder, arguments);
    process::run(command, TIME_LIMIT, limits::STATE_BYTES)
}

/// Gives git `input`, and hands its output to `read` as it comes.
pub fn stream<T>(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
    input: impl Into<Vec<u8>>,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T, RunFailure> {
    let input: Vec<u8> = input.into();
    let input = if input.is_empty() { None } else { Some(input) };
    let (command, _filter_folder) = command(environment, folder, arguments);
    process::stream(command, input, STREAM_TIME_LIMIT, read)
}

/// All that git prints for `input`. The names in it lead back to their files, whatever their bytes.
pub fn answer(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
    input: impl Into<Vec<u8>>,
) -> Result<String, RunFailure> {
    stream(environment, folder, arguments, input, |output| {
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(names::from_bytes(&bytes).into_owned())
    })
}

/// Modified, staged and untracked files, as absolute paths. Empty outside a repository.
pub fn uncommitted(environment: &Environment, folder: &Path) -> Result<Vec<PathBuf>, RunFailure> {
    let Some(root) = checkout::root(folder) else { return Ok(Vec::new()) };
    let arguments = [
        "status",
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules=untracked",
    ];
    let status = answer(environment, root, &arguments, "")?;

    let mut paths = Vec::new();
    // Each entry has two letters of status and a space before the name.
    for name in status.split('\0').filter_map(|entry| entry.get(3..)) {
        let path: PathBuf = root.join(names::to_path(name)).components().collect();
        // A worktree inside the checkout is listed as an untracked folder, and is nothing to commit.
        let is_worktree =
            name.ends_with('/') && Checkout::around(&path).is_some_and(|inner| inner.is_linked);
        if !is_worktree {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Those of the `paths` below `folder` that git would ignore, were they not tracked. Git fails when there are none,
/// so any failure reads as none.
pub fn ignored<'p>(
    environment: &Environment,
    folder: &Path,
    paths: impl Iterator<Item = &'p Path>,
) -> HashSet<PathBuf> {
    let mut asked = Vec::new();
    for name in paths.filter_map(|path| path.strip_prefix(folder).ok()) {
        asked.extend([b"./", name.as_os_str().as_encoded_bytes(), b"\0"].concat());
    }
    if asked.is_empty() {
        return HashSet::new();
    }
    let arguments = ["check-ignore", "-z", "--no-index", "--stdin"];
    let Ok(answer) = answer(environment, folder, &arguments, asked) else { return HashSet::new() };
    let names = answer.split_terminator('\0');
    names.map(|name| folder.join(names::to_path(name)).components().collect()).collect()
}

/// The error for a failure of git in `folder`.
pub fn problem(folder: &Path, failure: &RunFailure) -> Problem {
    let cause = format!("git cannot list the files: {failure}");
    Problem::in_file(folder, cause, "Check that `git status` works there.")
}
