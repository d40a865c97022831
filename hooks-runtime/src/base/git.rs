//! What we ask git.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::checkout::{self, Checkout};
use super::environment::Environment;
use super::limits;
use super::process::{self, Finished, RunFailure};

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

/// Git, without a shell. It takes no lock on the index.
fn command(environment: &Environment, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(environment.find_program("git").unwrap_or_else(|| "git".into()));
    command.arg("--no-optional-locks").args(SETTINGS.iter().flat_map(|it| ["-c", it]));
    let variables = environment.variables.iter().cloned();
    let variables = variables.filter(|(name, _)| !PLACE_VARIABLES.iter().any(|it| name == it));
    command.args(arguments).current_dir(folder).env_clear().envs(variables);
    command
}

pub fn run(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
) -> Result<Finished, RunFailure> {
    process::run(command(environment, folder, arguments), TIME_LIMIT, limits::STATE_BYTES)
}

/// Gives git `input`, and hands its output to `read` as it comes.
pub fn stream<T>(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
    input: impl Into<Vec<u8>>,
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T, RunFailure> {
    let input = Some(input.into()).filter(|bytes| !bytes.is_empty());
    process::stream(command(environment, folder, arguments), input, STREAM_TIME_LIMIT, read)
}

/// All that git prints for `input`.
pub fn answer(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
    input: impl Into<Vec<u8>>,
) -> Result<String, RunFailure> {
    stream(environment, folder, arguments, input, |output| {
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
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
    let names = status.split('\0').filter_map(|entry| entry.get(3..));
    // A worktree inside the checkout is listed as an untracked folder, and is nothing to commit.
    let is_worktree = |name: &&str| {
        name.ends_with('/') && Checkout::around(&root.join(name)).is_some_and(|it| it.is_linked)
    };
    Ok(names
        .filter(|name| !is_worktree(name))
        .map(|name| root.join(name).components().collect())
        .collect())
}
