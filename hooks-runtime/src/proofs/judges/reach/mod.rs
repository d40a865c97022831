//! What a proof's command reaches: the scripts and recipes behind it, the configs that they name, and its folders.
//!
//! `commands` follows shell and notes its `steps`, and `mentions` finds the files that a config or a program names.

mod commands;
mod mentions;
mod steps;

use std::collections::BTreeSet;

use super::{Files, names};
use crate::base::text::is_among;
use crate::patterns::words::matches_wildcard;
use crate::settings::Check;
use crate::shell::entered;
use commands::Search;
use steps::Steps;

pub use steps::Rest;

/// Python looks for these in the folder where it starts before it looks among what is installed.
const PYTHON_TOOLS: &str =
    "pytest _pytest pluggy unittest doctest coverage tox nox mypy ruff flake8 pylint black";

#[derive(Default)]
pub struct Reach {
    pub runs_tests: bool,
    pub runs_linter: bool,
    pub runs_doctests: bool,
    pub runs_in_source_tests: bool,
    pub programs: BTreeSet<String>,
    /// Its runner stops at the first failure, with no word of that.
    pub bails: bool,
    pub steps: Steps,
    /// The first call of a test runner that takes files.
    pub runner_call: Option<RunnerCall>,
    /// Where its commands run. The project's root is empty.
    folders: BTreeSet<String>,
    /// A name may lack its extension, or have a `*`.
    files: BTreeSet<String>,
    /// Each is the name of a `package.json`, and of a script in it.
    scripts: BTreeSet<(String, String)>,
    /// The words of commands that run scripts in any package of a workspace.
    workspace_words: BTreeSet<String>,
}

pub struct RunnerCall {
    pub folder: String,
    pub words: Vec<String>,
}

impl Reach {
    pub fn of(proof: &Check, files: &dyn Files) -> Self {
        let folder = entered("", &proof.cwd.as_deref().unwrap_or("").replace('\\', "/"));
        let mut search = Search::new(files);
        search.follow_proof(&folder, &proof.command);

        search.reach
    }

    pub fn names(&self, name: &str) -> bool {
        let bare =
            name.strip_suffix(names::extension(name)).and_then(|start| start.strip_suffix('.'));
        let package =
            bare.and_then(|bare| bare.strip_suffix("/index").or(bare.strip_suffix("/__init__")));
        // A folder such as the one in `tsc -p packages/a` is no module.
        let module = package.filter(|package| names::is_tooling(package));
        self.files.iter().any(|file| {
            matches_wildcard(file, name)
                || Some(file.as_str()) == bare
                || Some(file.as_str()) == module
        })
    }

    /// Whether a config lies in one of the folders in which a command runs, or above one.
    pub fn is_at_or_above(&self, name: &str) -> bool {
        self.folders.iter().any(|folder| holds(names::home(name), folder))
    }

    /// Likewise, or below one.
    pub fn is_near(&self, name: &str) -> bool {
        self.is_at_or_above(name)
            || self.folders.iter().any(|folder| holds(folder, names::home(name)))
    }

    pub fn is_shadowed_by(&self, name: &str) -> bool {
        let Some(module) = name.strip_suffix(".py") else { return false };
        let module = module.trim_end_matches("/__init__").trim_end_matches("/__main__");
        let folder = names::folder(module);
        let is_on_path = self.folders.contains(folder) || names::file(folder) == "src";
        is_on_path && is_among(names::file(module), PYTHON_TOOLS)
    }

    /// The scripts in the `package.json` of this name that the command may run.
    pub fn scripts_of(&self, manifest: &str, files: &dyn Files) -> BTreeSet<String> {
        let in_package = self.in_package(names::folder(manifest), files);
        let scripts = self.scripts.iter().chain(&in_package.scripts);
        scripts.filter(|(name, _)| name == manifest).map(|(_, script)| script.clone()).collect()
    }

    /// The packages of a workspace cannot be listed from here, so one is followed when a file in it has changed.
    pub fn is_named_by_its_package(&self, name: &str, files: &dyn Files) -> bool {
        if self.workspace_words.is_empty()
            || !(names::is_tooling(name) || name.ends_with(".sh") || name.contains("setup"))
        {
            return false;
        }
        let mut folders = name.rmatch_indices('/').map(|(slash, _)| &name[..slash]);
        let package = folders.find(|folder| files.now(&format!("{folder}/package.json")).is_some());
        package.is_some_and(|folder| self.in_package(folder, files).names(name))
    }

    fn in_package(&self, folder: &str, files: &dyn Files) -> Self {
        let mut search = Search::new(files);
        if !self.workspace_words.is_empty() {
            let words: Vec<_> = self.workspace_words.iter().cloned().collect();
            search.follow_node_scripts(folder, &words);
        }
        search.reach
    }
}

/// Whether `inner` is `outer`, or lies in it.
fn holds(outer: &str, inner: &str) -> bool {
    let levels_up = |folder: &str| folder.split('/').take_while(|part| *part == "..").count();
    if outer.split('/').all(|part| part == ".." || part.is_empty()) {
        return levels_up(inner) <= levels_up(outer);
    }
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
