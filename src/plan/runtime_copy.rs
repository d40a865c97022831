//! Puts a copy of this executable in place as the runtime.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::process::{self, Finished, RunFailure};
use ghost_runtime::base::{files, limits};
use semver::Version;
use tempfile::TempDir;

const ANSWER_TIME: Duration = Duration::from_secs(20);
/// A file that was just written can be busy for a moment, as under a virus scanner.
const RETRIES: usize = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(50);
const STAGING_PREFIX: &str = ".ghost-setup-staging-";
/// A staging folder this old belongs to no run that is still going.
const STAGING_LIFETIME: Duration = Duration::from_secs(60);
/// In a staging folder, these hold the runtime that is being replaced.
const PREVIOUS: &str = "previous";
const RUNNING: &str = "running";

/// A folder beside the runtime with its successor, and then with what it replaced. The new runtime
/// is renamed into place, so that a hook that starts at any moment finds a whole one. The folder is
/// removed when this is dropped.
pub(super) struct Staging {
    path: PathBuf,
    folder: TempDir,
}

impl Staging {
    /// Copies `source` beside `path`, and sees it run there.
    pub fn prepare(source: &Path, path: &Path, environment: &Environment) -> Result<Self> {
        let beside = path.parent().unwrap_or(path);
        sweep_staging(beside, path);
        let folder = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(beside);
        let folder = folder.map_err(|error| cannot_install(path, &error))?;
        files::give_to_folders_owner(folder.path());
        let staging = Self { path: path.to_owned(), folder };

        copy_program(source, &staging.successor()).map_err(|error| cannot_install(path, &error))?;
        version_of(&staging.successor(), environment).map_err(|why| {
            let cause = format!("the new runtime does not run from this folder: {why}");
            Problem::in_file(beside, cause, "Allow programs to run there, then try again.")
        })?;

        let previous = staging.folder.path().join(PREVIOUS);
        if fs::hard_link(path, &previous).is_err() && path.exists() {
            fs::copy(path, &previous).map_err(|error| cannot_install(path, &error))?;
        }
        Ok(staging)
    }

    pub fn swap_in(&self) -> Result<()> {
        let renamed = match fs::rename(self.successor(), &self.path) {
            // Windows lets a running program be renamed, but not replaced.
            Err(_) if cfg!(windows) => fs::rename(&self.path, self.folder.path().join(RUNNING))
                .and_then(|()| fs::rename(self.successor(), &self.path)),
            renamed => renamed,
        };
        renamed.map_err(|error| cannot_install(&self.path, &error))
    }

    pub fn restore(self) -> Result<()> {
        let previous = self.folder.path().join(PREVIOUS);
        let restored = match previous.symlink_metadata() {
            Ok(_) => fs::rename(previous, &self.path),
            Err(_) if self.path.is_file() => fs::remove_file(&self.path),
            Err(_) => Ok(()),
        };
        restored.map_err(|error| Problem::io(&self.path, "restore it", &error))
    }

    fn successor(&self) -> PathBuf {
        self.folder.path().join(name_of(&self.path))
    }
}

fn name_of(runtime: &Path) -> &OsStr {
    runtime.file_name().unwrap_or(OsStr::new(""))
}

fn cannot_install(path: &Path, error: &io::Error) -> Problem {
    Problem::io(path, "install the runtime", error)
}

/// The copy takes the source's time of change, by which a later run knows it without reading it.
fn copy_program(source: &Path, destination: &Path) -> io::Result<()> {
    let mut original = files::open_to_read(source)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    let mut copy = options.write(true).create_new(true).open(destination)?;
    files::give_to_folders_owner(destination);
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)?;
    copy.sync_all()
}

/// Removes what a killed run left, and on Windows an old runtime that was running at the time.
/// This is only tidying, so what cannot be listed or removed stays.
fn sweep_staging(beside: &Path, runtime: &Path) {
    let Ok(entries) = fs::read_dir(beside) else { return };
    for entry in entries.flatten() {
        if staging_age(&entry).is_some_and(|age| age > STAGING_LIFETIME) {
            let folder = entry.path();
            for name in [name_of(runtime), PREVIOUS.as_ref(), RUNNING.as_ref()] {
                let _ = fs::remove_file(folder.join(name));
            }
            let _ = fs::remove_dir(folder);
        }
    }
}

/// `None` for anything but a staging folder.
fn staging_age(entry: &DirEntry) -> Option<Duration> {
    let metadata = entry.metadata().ok()?;
    if !metadata.is_dir() || !entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
        return None;
    }
    metadata.modified().ok()?.elapsed().ok()
}

/// Runs `program --version`. The error says why that gave no version.
pub fn version_of(program: &Path, environment: &Environment) -> Result<Version, String> {
    let mut answer = ask_version(program, environment);
    for _ in 0..RETRIES {
        if !matches!(answer, Err(RunFailure::CannotRun(_))) {
            break;
        }
        std::thread::sleep(RETRY_PAUSE);
        answer = ask_version(program, environment);
    }

    let said = answer.map_err(|failure| failure.to_string())?.stdout;
    match said.trim().strip_prefix("ghost-runtime ").map(Version::parse) {
        Some(Ok(version)) => Ok(version),
        _ => Err("it does not answer `--version` as ghost-runtime does".to_owned()),
    }
}

fn ask_version(program: &Path, environment: &Environment) -> Result<Finished, RunFailure> {
    let mut command = Command::new(program);
    command.arg("--version").env_clear().envs(environment.variables.iter().cloned());
    process::run(command, ANSWER_TIME, limits::COMMAND_OUTPUT_BYTES)
}
