//! What a folder or a file is to a copy, by its name and by what tools put into it.

use std::path::Path;

use crate::base::checkout::Checkout;
use crate::base::text::is_among;
use crate::project::generated::is_generated;

pub const BYTECODE: &str = "__pycache__";

const DEPENDENCIES: &str = "node_modules bower_components __pypackages__ vendor Pods deps .yarn";
const CACHES: &str = ".cache .pytest_cache .hypothesis .turbo .parcel-cache .nx .angular .gradle .nyc_output \
    .zig-cache htmlcov DerivedData";
const CACHES_IN_NODE_MODULES: &str = ".cache .vite .vite-temp .vitest .tmp";
/// Builds write into these, so a link by such a name must not lead to the user's own.
const OUTPUT: &str = "build _build dist out obj target coverage .next .nuxt .output .svelte-kit";
const RECIPES: &str = "Makefile makefile GNUmakefile justfile Justfile .justfile Taskfile.yml Taskfile.yaml \
    package.json tox.ini noxfile.py mise.toml .pdm-python";
const RECIPE_ENDINGS: [&str; 5] = [".sh", ".mk", ".ps1", ".bat", ".cmd"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Folder {
    Plain,
    Dependencies,
    PythonEnvironment,
    /// The copy keeps its own from run to run.
    Bytecode,
    /// The copy has its own, in another place.
    CargoTarget,
    /// A cache, another worktree, or our own state.
    LeftOut,
}

impl Folder {
    /// `is_ignored` says that a snapshot has no file from it.
    pub fn of(path: &Path, name: &str, is_ignored: bool) -> Self {
        if name == BYTECODE {
            Self::Bytecode
        } else if is_python_environment(path) {
            Self::PythonEnvironment
        } else if is_cargo_target(path) {
            Self::CargoTarget
        } else if name == "node_modules" || (is_ignored && is_among(name, DEPENDENCIES)) {
            Self::Dependencies
        } else if is_ignored && (is_among(name, CACHES) || is_generated(path) || is_worktree(path))
        {
            Self::LeftOut
        } else {
            Self::Plain
        }
    }

    /// Packages have folders of any name, so far less is left out of them.
    pub fn among_dependencies(path: &Path, name: &str) -> Self {
        let is_in_node_modules = path.parent().is_some_and(|above| above.ends_with("node_modules"));
        if name == BYTECODE {
            Self::Bytecode
        } else if is_in_node_modules && is_among(name, CACHES_IN_NODE_MODULES) {
            Self::LeftOut
        } else {
            Self::Dependencies
        }
    }
}

pub fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir()
}

pub fn is_cargo_target(folder: &Path) -> bool {
    folder.join(".rustc_info.json").is_file() || folder.join("debug/.fingerprint").is_dir()
}

fn is_worktree(folder: &Path) -> bool {
    folder.join(".git").is_file() && Checkout::around(folder).is_some_and(|inner| inner.is_linked)
}

pub fn is_named_as_output(name: &str) -> bool {
    is_among(name, OUTPUT)
}

/// Whether the file holds commands that a proof may run.
pub fn is_recipe(path: &Path) -> bool {
    let name = name_of(path);
    is_among(name, RECIPES) || RECIPE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether this file among the dependencies is one in which installers write down where things are.
pub fn may_hold_paths(path: &Path) -> bool {
    const FOLDERS: &str = "bin Scripts .bin site-packages dist-packages node_modules";
    let folder = path.parent().map_or("", name_of);
    is_among(folder, FOLDERS) || is_among(name_of(path), "pyvenv.cfg direct_url.json")
}

/// A name that is not text is none of those that count here.
pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}
