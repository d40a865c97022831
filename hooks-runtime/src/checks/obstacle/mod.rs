//! What keeps a proof from starting, such as a program that is not installed. That is no pass, and yet says nothing
//! about the code.
//!
//! `signs` reads it from a run that has failed, and `foresight` from the files alone.

mod foresight;
mod signs;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::python::{Call, Launch};
use crate::base::checkout;
use crate::base::text::{code_span, is_among};

pub(super) use foresight::foresee;
pub(super) use signs::{after_run, in_idle_run};

/// These come with a project's Python dependencies.
const PYTHON_TOOLS: &str =
    "pytest mypy ruff pyright basedpyright ty pyrefly flake8 pylint black coverage tox nox";
const NODE_MANAGERS: &str = "npm pnpm yarn bun npx";
const INSTALLS_FOR_PYTHON: [(&str, &str); 4] = [
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm install"),
    ("Pipfile", "pipenv install --dev"),
];
const INSTALLS_FOR_NODE: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("package.json", "npm install"),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub missing: Missing,
    /// What to do about it, as a sentence without its full stop.
    pub fix: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Missing {
    Program(String),
    PythonPackage(String),
    NodeModules,
    /// The proof's `cwd`.
    Folder,
    /// We cannot tell what, and this is what the shell or the tool said.
    Other(String),
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(formatter, "{} was not found", code_span(name)),
            Self::PythonPackage(name) => {
                write!(formatter, "the Python package {} is not installed", code_span(name))
            }
            Self::NodeModules => formatter.write_str("there is no node_modules folder"),
            Self::Folder => formatter.write_str("its `cwd` is not a folder"),
            Self::Other(said) => formatter.write_str(said),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}. {}", self.missing, self.fix)
    }
}

impl Obstacle {
    fn new(missing: Missing, launch: &Launch) -> Self {
        let first = Call::of(&launch.script).program;
        let is_node_script = is_among(first, NODE_MANAGERS);
        let missing = match missing {
            Missing::Program(name)
                if is_node_script
                    && !is_among(&name, NODE_MANAGERS)
                    && name != "node"
                    && lacks_node_modules(launch.folder()) =>
            {
                Missing::NodeModules
            }
            other => other,
        };
        let fix = match &missing {
            Missing::NodeModules => {
                let install = install_among(&INSTALLS_FOR_NODE, launch).unwrap_or("npm install");
                format!("Run `{install}`")
            }
            Missing::PythonPackage(_) => fix_for_python(launch),
            Missing::Program(name) if is_among(name, PYTHON_TOOLS) => fix_for_python(launch),
            Missing::Program(_) => "Install it, or correct the proof's `command`".to_owned(),
            Missing::Folder => "Correct that in the config".to_owned(),
            Missing::Other(_) => "Fix that, or correct the proof's `command`".to_owned(),
        };
        Self { missing, fix }
    }
}

fn fix_for_python(launch: &Launch) -> String {
    if let Some(install) = install_among(&INSTALLS_FOR_PYTHON, launch) {
        return format!("Install the project's dependencies, as with `{install}`");
    }
    match launch.venv.as_ref().and_then(|venv| venv.prefix.file_name()) {
        Some(name) => format!("Install the project's dependencies into {}", name.display()),
        None => {
            "Run `python3 -m venv .venv`, and install the project's dependencies there".to_owned()
        }
    }
}

/// The command of the first row whose file the project has.
fn install_among(rows: &[(&str, &'static str)], launch: &Launch) -> Option<&'static str> {
    let has = |file: &str| up_to_top(launch.folder()).any(|folder| folder.join(file).is_file());
    rows.iter().find(|(file, _)| has(file)).map(|(_, install)| *install)
}

/// The folder and those above it in its repository.
fn up_to_top(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = checkout::root(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |above| above.starts_with(top))
}

/// Yarn can keep the packages elsewhere, and then has a `.pnp.cjs`.
fn lacks_node_modules(folder: &Path) -> bool {
    let has = |name: &str| up_to_top(folder).any(|above| above.join(name).exists());
    has("package.json") && !has("node_modules") && !has(".pnp.cjs")
}
