//! What is not worth a copy: temporary files, build output and caches.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::paths::Scope;
use crate::base::environment::Environment;
use crate::base::text::is_among;
use crate::base::{checkout, files, git};
use crate::project::generated::is_generated;

const FOLDERS: &str = "__pycache__ node_modules .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs \
    htmlcov _build .cache .next .nuxt .svelte-kit .astro .turbo .parcel-cache .angular .docusaurus .nyc_output \
    .gradle .dart_tool .zig-cache zig-out .stack-work CMakeFiles DerivedData";
/// People keep their own work under these names too, so they are output only where git ignores them.
const FOLDERS_IF_IGNORED: &str = "build dist out target obj coverage vendor deps Pods .build .output _site \
    storybook-static test-results playwright-report";
/// What a virtual environment of Python's holds.
const IN_ENVIRONMENT: &str = "pyvenv.cfg bin Scripts lib Lib lib64 include Include share etc man src .gitignore .lock \
    CACHEDIR.TAG .DS_Store";
const FILES: &str = ".DS_Store Thumbs.db .coverage .eslintcache";
const ENDINGS: [&str; 6] = [".pyc", ".pyo", ".o", ".class", ".tsbuildinfo", ".egg-info"];

/// In a hidden folder of the home, these are where agents keep their working notes.
const AGENTS_FOLDERS: &str = "plans todos tmp session-state";

const TEMPORARY_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];
const SCRATCH_FOLDERS: [&str; 12] = [
    "/tmp",
    "/var/tmp",
    "/dev",
    "/proc",
    "/sys",
    "/var/cache",
    "/var/lib/apt/lists",
    "~/.npm",
    "~/Library/Caches",
    "~/.cargo/registry",
    "~/.m2/repository",
    "~/go/pkg",
];

pub fn has_name_of_output(name: &str) -> bool {
    is_among(name, FOLDERS)
        || is_among(name, FILES)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_named_as_output(path: &Path) -> bool {
    path.file_name().is_some_and(|name| has_name_of_output(&name.to_string_lossy()))
}

pub struct Output<'a> {
    environment: &'a Environment,
    /// The checkouts and the home folder. They hold work, also where they lie in a temporary folder.
    workplaces: Vec<PathBuf>,
    home: Option<PathBuf>,
    scratch_folders: Vec<PathBuf>,
    /// The answers that `lies_in` has given.
    known_folders: RefCell<HashMap<PathBuf, bool>>,
    /// The answers that `lies_in_ignored` has given.
    ignored_folders: RefCell<HashMap<PathBuf, bool>>,
}

impl<'a> Output<'a> {
    pub fn around(environment: &'a Environment, scope: &Scope) -> Self {
        let mut workplaces = vec![scope.root.clone()];
        let home = environment.home().map(|home| files::canonical(&home));
        workplaces.extend(home.clone());
        if checkout::may_have_others(&scope.root) {
            workplaces.extend(checkout::in_other_checkouts(&scope.root));
        }

        let named = TEMPORARY_VARIABLES.iter().filter_map(|name| environment.get_os(name));
        let scratch_folders = named
            .chain(SCRATCH_FOLDERS.iter().map(|folder| folder.as_ref()))
            .map(|folder| files::canonical(&environment.resolve(&scope.root, folder)))
            .collect();
        Self {
            environment,
            workplaces,
            home,
            scratch_folders,
            known_folders: RefCell::default(),
            ignored_folders: RefCell::default(),
        }
    }

    pub fn includes_file(&self, path: &Path) -> bool {
        self.includes_unignored(path)
            || path.parent().is_some_and(|folder| self.lies_in_ignored(folder))
    }

    /// For a file that git is known not to ignore, which spares asking it.
    pub fn includes_unignored(&self, path: &Path) -> bool {
        is_named_as_output(path) || path.parent().is_some_and(|folder| self.lies_in(folder))
    }

    /// Whether all that the folder holds is output.
    pub fn includes_folder(&self, folder: &Path) -> bool {
        !self.workplaces.iter().any(|place| place.starts_with(folder))
            && (self.lies_in(folder) || self.lies_in_ignored(folder))
    }

    /// Whether `folder` is output or lies in some. The search upward ends at a checkout or the home folder.
    fn lies_in(&self, folder: &Path) -> bool {
        if let Some(known) = self.known_folders.borrow().get(folder) {
            return *known;
        }
        let is_output = if self.workplaces.iter().any(|place| place == folder) {
            false
        } else {
            self.scratch_folders.iter().any(|scratch| scratch == folder)
                || folder.parent().is_some_and(|parent| self.lies_in(parent))
                || is_made_by_tools(folder)
                || self.holds_agents_notes(folder)
        };
        self.known_folders.borrow_mut().insert(folder.to_owned(), is_output);
        is_output
    }

    fn holds_agents_notes(&self, folder: &Path) -> bool {
        let Some(inside) = self.home.as_ref().and_then(|home| folder.strip_prefix(home).ok())
        else {
            return false;
        };
        let names: Vec<_> = inside.iter().map(|name| name.to_string_lossy()).collect();
        matches!(&names[..], [hidden, name] if hidden.starts_with('.') && is_among(name, AGENTS_FOLDERS))
    }

    /// Likewise for the folders that are output only where git ignores them. A repository in one is someone's clone.
    fn lies_in_ignored(&self, folder: &Path) -> bool {
        if let Some(known) = self.ignored_folders.borrow().get(folder) {
            return *known;
        }
        let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or("");
        let is_output = !self.workplaces.iter().any(|place| place == folder)
            && !folder.join(".git").exists()
            && (folder.parent().is_some_and(|parent| self.lies_in_ignored(parent))
                || (is_among(name, FOLDERS_IF_IGNORED) && self.is_ignored(folder, name)));
        self.ignored_folders.borrow_mut().insert(folder.to_owned(), is_output);
        is_output
    }

    /// If git cannot tell, the folder is taken for work.
    fn is_ignored(&self, folder: &Path, name: &str) -> bool {
        let Some(parent) = folder.parent().filter(|parent| checkout::root(parent).is_some()) else {
            return false;
        };
        let asked = git::run(self.environment, parent, &["check-ignore", "--quiet", name]);
        asked.is_ok_and(|finished| finished.exit_code == Some(0))
    }
}

fn is_made_by_tools(folder: &Path) -> bool {
    let Some(name) = folder.file_name().and_then(|name| name.to_str()) else { return false };
    // No snapshot goes into these two, but neither can be made again.
    if name == ".git" || folder.ends_with(".agent/backups") {
        return false;
    }
    has_name_of_output(name) || (is_generated(folder) && !is_environment_among_other_files(folder))
}

/// `python -m venv` is content with a folder that holds other files.
fn is_environment_among_other_files(folder: &Path) -> bool {
    let Ok(entries) = folder.read_dir() else { return false };
    folder.join("pyvenv.cfg").is_file()
        && entries
            .flatten()
            .any(|entry| !is_among(&entry.file_name().to_string_lossy(), IN_ENVIRONMENT))
}
