//! Tells which folders to skip outside git, where there is no list of what to ignore.

use std::path::Path;

use super::STATE_ROOT;
use super::sessions::is_state_root;

/// Nobody keeps their own work under these names.
const NAMES: [&str; 5] = [".git", "__pycache__", "node_modules", ".agent/backups", STATE_ROOT];
/// Tools put these files into their caches, and into a Python environment.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Beside one of these files, `target` is the build's output. Elsewhere it may well be source.
const BUILT_INTO_TARGET: [&str; 3] = ["Cargo.toml", "pom.xml", "build.sbt"];

pub fn is_generated(folder: &Path) -> bool {
    NAMES.iter().any(|name| folder.ends_with(name))
        || MARKS.iter().any(|name| folder.join(name).is_file())
        || is_build_output(folder)
        || is_state_root(folder)
}

fn is_build_output(folder: &Path) -> bool {
    folder.ends_with("target")
        && BUILT_INTO_TARGET.iter().any(|name| folder.with_file_name(name).is_file())
}
