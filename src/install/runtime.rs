//! The user's one copy of this executable, `~/.local/bin/ghost-runtime`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use ghost_runtime::VERSION;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
use ghost_runtime::base::files::Stamp;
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
    #[cfg(not(unix))]
    use std::fs::copy as place;
    // A link also works where the temp folder may hold no programs.
    #[cfg(unix)]
    use std::os::unix::fs::symlink as place;

    let failed = |error| Problem::io(&std::env::temp_dir(), "create a scratch home", &error);
    let home = tempfile::Builder::new().prefix("ghost-doctor-").tempdir().map_err(failed)?;
    let runtime = in_home(home.path());
    files::create_private_dir(runtime.parent().unwrap_or(home.path()))?;
    std::env::current_exe().and_then(|own| place(own, runtime)).map_err(failed)?;
    Ok(home)
}

pub fn spelled() -> String {
    format!("{RUNTIME_COMMAND}{EXE_SUFFIX}")
}

pub fn is_on_path(environment: &Environment) -> bool {
    let Ok(runtime) = path(environment) else { return false };
    let mut folders = std::env::split_paths(environment.get_os("PATH").unwrap_or_default());
    folders.any(|folder| {
        Some(environment.resolve(Path::new(""), folder).as_path()) == runtime.parent()
    })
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
    let (replaced, exists) = (Stamp::of_entry(&path), path.is_file());
    let installed = exists.then(|| version_of(&path, environment).ok()).flatten();
    let needs_backup = exists && installed.is_none();
    if let Some(newer) =
        installed.filter(|found| Version::parse(VERSION).is_ok_and(|ours| *found > ours))
    {
        plan.keep(&spelled(), &format!("version {newer} is newer than this one, {VERSION}"));
        return Ok(());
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
    let (Ok(copy), Ok(original)) = (fs::metadata(path), fs::metadata(source)) else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&copy) & 0o100 == 0 {
        return false;
    }
    // Package managers put a link here, which breaks when their package is removed.
    if path.is_symlink() && is_in_a_package(&files::canonical(path)) {
        return false;
    }
    let same_time = matches!((copy.modified(), original.modified()), (Ok(a), Ok(b)) if a == b);
    let read = |path| files::read_bytes(path, original.len());
    copy.len() == original.len()
        && ((comparison == Comparison::Quick && same_time) || read(path) == read(source))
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
