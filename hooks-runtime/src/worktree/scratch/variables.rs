//! The variables of a run in a copy.

use std::path::{Path, PathBuf};

use super::place::Place;
use super::relocation::Relocation;
use crate::base::environment::Environment;
use crate::base::text::is_among;

/// Each of these sends a tool to a repository, an environment or a cache that the checkout uses too.
const DROPPED: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY OLDPWD \
    PYTHONPYCACHEPREFIX MYPY_CACHE_DIR UV_SYSTEM_PYTHON PIP_TARGET PIP_PREFIX PIP_USER TOX_WORK_DIR COVERAGE_FILE";
/// These win over Cargo's config files.
const CARGO_FOLDERS: [&str; 3] =
    ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];

/// `folder` is where the command runs.
pub fn for_run(
    original: &Environment,
    relocation: &Relocation,
    place: &Place,
    folder: &Path,
) -> Environment {
    let mut environment = Environment { working_dir: folder.to_owned(), variables: Vec::new() };
    for (name, value) in &original.variables {
        if name.to_str().is_some_and(|name| is_among(name, DROPPED)) {
            continue;
        }
        let moved = value.to_str().and_then(|value| relocation.text(value));
        environment.variables.push((name.clone(), moved.map_or_else(|| value.clone(), Into::into)));
    }

    for name in CARGO_FOLDERS {
        environment = environment.with(name, place.cargo());
    }
    environment
        .with("PWD", folder)
        .with("GIT_CEILING_DIRECTORIES", place.tree())
        // The environment is the one that the proof has just used. uv would build the project into it again.
        .with("UV_NO_SYNC", "1")
}

/// As [`Environment::put_first`], with the reason why no copy can be used.
pub fn put_first(
    environment: &mut Environment,
    name: &str,
    folders: Vec<PathBuf>,
) -> Result<(), String> {
    environment
        .put_first(name, folders)
        .map_err(|_| format!("the copy's path cannot stand in {name}"))
}
