//! What we ask git.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::checkout::{self, Checkout};
use super::environment::Environment;
use super::limits;
use super::process::{self, Finished, RunFailure};

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Runs git without a shell. It takes no index lock, and starts no program that a config names.
pub fn run(
    environment: &Environment,
    folder: &Path,
    arguments: &[&str],
) -> Result<Finished, RunFailure> {
    let mut command = Command::new(environment.find_program("git").unwrap_or_else(|| "git".into()));
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    command.current_dir(folder).env_clear().envs(environment.variables.iter().cloned());
    process::run(command, TIME_LIMIT, limits::STATE_BYTES)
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
    let status = run(environment, root, &arguments)?;
    if status.exit_code != Some(0) {
        return Err(RunFailure::CannotRun(status.stderr.trim().to_owned()));
    }
    let names = status.stdout.split('\0').filter_map(|entry| entry.get(3..));
    // A worktree inside the checkout is listed as an untracked folder, and is nothing to commit.
    let is_worktree = |name: &&str| {
        name.ends_with('/') && Checkout::around(&root.join(name)).is_some_and(|it| it.is_linked)
    };
    Ok(names
        .filter(|name| !is_worktree(name))
        .map(|name| root.join(name).components().collect())
        .collect())
}
