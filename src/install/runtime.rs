//! The user's one copy of this executable, `~/.local/bin/ghost-runtime`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ghost_runtime::VERSION;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::{self, Stamp};
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::RUNTIME_COMMAND;
use semver::Version;
use tempfile::TempDir;

use crate::plan::{Action, Change, Plan, Stage, version_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// A copy with our size and time of change is taken to be ours.
    Quick,
    Bytes,
}

pub fn path(environment: &Environment) -> Result<PathBuf> {
    match environment.home().filter(|home| home.is_absolute()) {
        Some(home) => Ok(in_home(&home)),
        None => Err(Problem::new(
            "your home folder, where the runtime goes, is not known",
            "Set HOME (on Windows, USERPROFILE) to its full path.",
        )),
    }
}

pub fn in_home(home: &Path) -> PathBuf {
    home.join(spelled().trim_start_matches("~/")).components().collect()
}

/// A throwaway home whose runtime is this executable.
pub fn in_scratch_home() -> Result<TempDir> {
    let home =
        tempfile::Builder::new().prefix("ghost-doctor-").tempdir().map_err(no_scratch_home)?;
    let runtime = in_home(home.path());
    files::create_private_dir(runtime.parent().unwrap_or(home.path()))?;
    place_this_executable(&runtime).map_err(no_scratch_home)?;
    Ok(home)
}

fn place_this_executable(path: &Path) -> io::Result<()> {
    let executable = std::env::current_exe()?;
    // A link also works where the temp folder may hold no programs.
    #[cfg(unix)]
    std::os::unix::fs::symlink(executable, path)?;
    #[cfg(not(unix))]
    fs::copy(executable, path)?;
    Ok(())
}

fn no_scratch_home(error: io::Error) -> Problem {
    Problem::io(&std::env::temp_dir(), "create a scratch home", &error)
}

/// The runtime's path as people write it, from `~`.
pub fn spelled() -> String {
    format!("{RUNTIME_COMMAND}{EXE_SUFFIX}")
}

pub fn is_on_path(environment: &Environment) -> bool {
    let Ok(runtime) = path(environment) else { return false };
    let Some(search_path) = environment.get_os("PATH") else { return false };
    std::env::split_paths(search_path)
        .map(|folder| environment.resolve(Path::new(""), folder))
        .any(|folder| runtime.parent() == Some(&folder))
}

/// Plans a copy of this executable, unless that or a later version is in place.
pub fn plan(plan: &mut Plan, environment: &Environment, comparison: Comparison) -> Result<()> {
    let path = path(environment)?;
    let source = std::env::current_exe()
        .map_err(|error| Problem::io(Path::new("ghost-setup"), "find this executable", &error))?;
    if path.is_dir() {
        return Err(Problem::in_file(
            &path,
            "a folder stands where the runtime goes",
            "Move it away.",
        ));
    }
    if is_copy(&path, &source, comparison) {
        return Ok(());
    }

    let replaced = Stamp::of_entry(&path);
    let mut needs_backup = false;
    if path.is_file() {
        match version_of(&path, environment) {
            Ok(installed) if Version::parse(VERSION).is_ok_and(|ours| installed > ours) => {
                let reason = format!("version {installed} is newer than this one, {VERSION}");
                plan.keep(&spelled(), &reason);
                return Ok(());
            }
            Ok(_) => {}
            // A file that does not answer as our runtime does may be anyone's.
            Err(_) => needs_backup = true,
        }
    }

    plan.add(Change {
        name: spelled(),
        path,
        purpose: format!("runtime {VERSION}, shared by all your projects"),
        stage: Stage::Runtime,
        action: Action::InstallRuntime { source, replaced, needs_backup },
    });
    Ok(())
}

fn is_copy(path: &Path, source: &Path, comparison: Comparison) -> bool {
    let Ok(copy) = fs::metadata(path) else { return false };
    let Ok(original) = fs::metadata(source) else { return false };
    // A copy that its owner may not execute is of no use.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&copy) & 0o100 == 0 {
        return false;
    }
    // Package managers put a link here, which breaks when their package is removed.
    if path.is_symlink() && is_in_a_package(&files::canonical(path)) {
        return false;
    }
    if copy.len() != original.len() {
        return false;
    }

    let has_same_time = copy.modified().is_ok_and(|time| original.modified().ok() == Some(time));
    if comparison == Comparison::Quick && has_same_time {
        return true;
    }
    files::read_bytes(path, original.len()) == files::read_bytes(source, original.len())
}

fn is_in_a_package(program: &Path) -> bool {
    /// Package managers keep their packages in folders with these names.
    const FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "Cellar"];
    /// A Python or conda environment has one of these at its top.
    const MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
    program.ancestors().skip(1).any(|folder| {
        FOLDERS.iter().any(|name| folder.ends_with(name))
            || MARKS.iter().any(|mark| folder.join(mark).exists())
    })
}
