//! Sees to it that each Python that a run may start imports the copy's code.
//!
//! An environment in the checkout is copied with it. One outside that has the project installed gets a `stand_in`,
//! if the run finds it through a variable or a tool, and otherwise a `PYTHONPATH`. Then each `interpreter` is asked
//! where it would import from.

mod interpreter;
mod stand_in;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::commands::Commands;
use super::disk::{self, cannot_copy};
use super::kinds;
use super::place::Place;
use super::relocation::Relocation;
use super::survey::written_at;
use super::variables::put_first;
use crate::base::environment::Environment;
use crate::base::files;
use crate::worktree::Worktree;
use crate::worktree::snapshot::Snapshot;
use interpreter::{Interpreter, python_in};

pub use interpreter::is_installed_from_checkout;

const ACTIVE: &str = "VIRTUAL_ENV";
const OF_UV: &str = "UV_PROJECT_ENVIRONMENT";
/// These find a project's environment by its path, so they are asked in the checkout. They heed [`ACTIVE`].
const MANAGERS: [(&str, &[&str]); 2] =
    [("poetry", &["env", "info", "--path"]), ("pipenv", &["--venv"])];
/// With one of the words, these programs choose an environment by its name, whatever the variables say.
const CHOOSERS: &str = "conda mamba micromamba";
const CHOOSING: &str = "run activate";
/// With one of the words, these change an environment.
const INSTALLERS: &str = "pip pip3 uv poetry pdm pipenv";
const INSTALLING: &str = "install sync uninstall";
/// With any of these, a Python may not heed the `PYTHONPATH` that it is given.
const PATH_CHANGERS: [&str; 4] = ["PYTHONPATH", " -I ", " -E ", "env -i"];
const MOST_PACKAGES: usize = 200;

pub struct Pythons<'a> {
    /// The user's variables, with the proof's folder in the checkout.
    original: Environment,
    relocation: &'a Relocation,
    place: &'a Place,
    commands: &'a Commands,
    /// The names under which the project's code may be imported.
    packages: Vec<&'a str>,
    /// The prefix of each environment that was replaced, and that of its stand-in.
    stand_ins: Vec<(PathBuf, PathBuf)>,
    /// The newest change to the packages outside the checkout, in microseconds since the epoch.
    changed_at: i64,
}

impl<'a> Pythons<'a> {
    /// `None` for a project without Python.
    pub fn of(
        worktree: &Worktree<'_>,
        snapshot: &'a Snapshot,
        cwd: Option<&str>,
        relocation: &'a Relocation,
        place: &'a Place,
        commands: &'a Commands,
    ) -> Option<Self> {
        snapshot.files().find(|file| file.name.ends_with(".py"))?;
        let working_dir =
            worktree.environment.resolve(&worktree.project.root, cwd.unwrap_or("").trim());
        Some(Self {
            original: Environment { working_dir, ..worktree.environment.clone() },
            relocation,
            place,
            commands,
            packages: packages_in(snapshot),
            stand_ins: Vec::new(),
            changed_at: 0,
        })
    }

    /// Changes the variables of the run, and returns the time of the newest change to the packages outside the
    /// checkout. `copied` are the environments in the copy.
    pub fn redirect(
        mut self,
        environment: &mut Environment,
        copied: &[PathBuf],
    ) -> Result<i64, String> {
        if let Some(chooser) = self.commands.find(CHOOSERS, CHOOSING) {
            let name = &chooser.program;
            return Err(format!(
                "`{name}` chooses a Python that may import the checkout's own code"
            ));
        }
        if self.commands.find(INSTALLERS, "--system").is_some() {
            return Err("the proof installs into a Python that the checkout uses".to_owned());
        }
        disk::remove(&self.place.python()).map_err(cannot_copy(&self.place.python()))?;

        if let Some(prefix) = self.ask_managers()? {
            environment.set(ACTIVE, self.relocation.path(&prefix).unwrap_or(prefix));
        }
        for name in [ACTIVE, OF_UV] {
            let Some(prefix) = environment.get_os(name).map(PathBuf::from) else { continue };
            if let Some(stand_in) = self.stand_in_for(&python_in(&prefix), environment)? {
                environment.set(name, stand_in);
            }
        }
        self.redirect_search_path(environment)?;

        for python in self.named_pythons(environment) {
            self.redirect_named(&python, environment)?;
        }
        if !self.stand_ins.is_empty() {
            // It would be written beside the packages, which are the user's.
            environment.set("PYTHONDONTWRITEBYTECODE", "1");
        }

        for prefix in copied {
            self.check(&python_in(prefix), environment)?;
        }
        Ok(self.changed_at)
    }

    fn ask_managers(&self) -> Result<Option<PathBuf>, String> {
        for (name, arguments) in MANAGERS {
            if self.commands.find(name, "").is_some()
                && let Some(program) = self.original.find_program(name)
            {
                let answer = interpreter::run(&program, arguments, &self.original)?;
                let prefix = Path::new(answer.stdout.trim());
                if prefix.is_absolute() {
                    return Ok(Some(files::canonical(prefix)));
                }
            }
        }
        Ok(None)
    }

    fn redirect_search_path(&mut self, environment: &mut Environment) -> Result<(), String> {
        let mut asked = BTreeSet::new();
        for name in ["python3", "python"] {
            let Some(python) = environment.find_program(name) else { continue };
            if !asked.insert(python.with_file_name("")) {
                continue;
            }
            let Some(stand_in) = self.stand_in_for(&python, environment)? else { continue };
            put_first(environment, "PATH", vec![python_in(&stand_in).with_file_name("")])?;
            // uv and Poetry would take an active conda environment.
            if environment.get_os(ACTIVE).is_none() && environment.get_os("CONDA_PREFIX").is_some()
            {
                environment.set(ACTIVE, stand_in);
            }
        }
        Ok(())
    }

    /// `None` if `python` needs none.
    fn stand_in_for(
        &mut self,
        python: &Path,
        environment: &Environment,
    ) -> Result<Option<PathBuf>, String> {
        if !python.is_absolute() || python.starts_with(self.place.folder()) {
            return Ok(None);
        }
        // It is not asked for the project's packages, since some installs rebuild what is looked up.
        let Some(outside) = Interpreter::ask(python, &[], environment)? else {
            return Ok(None);
        };
        self.note_changes(&outside);
        if let Some((_, stand_in)) =
            self.stand_ins.iter().find(|(prefix, _)| *prefix == outside.prefix)
        {
            return Ok(Some(stand_in.clone()));
        }
        if !outside.holds_checkout(self.relocation) && !installs(self.commands) {
            return Ok(None);
        }

        let stand_in = self.next_folder();
        stand_in::make(&outside, &stand_in, self.relocation, environment)?;
        self.check(&python_in(&stand_in), environment)?;
        self.stand_ins.push((outside.prefix, stand_in.clone()));
        Ok(Some(stand_in))
    }

    /// Those that the run would start by their paths, which no variable of ours can change.
    fn named_pythons(&self, environment: &Environment) -> BTreeSet<PathBuf> {
        let mut paths = self.commands.paths(environment);
        paths.extend(environment.get_os("UV_PYTHON").map(PathBuf::from));
        for name in ["pytest", "pip", "pip3"] {
            if self.commands.find(name, "").is_some()
                && let Some(script) = environment.find_program(name)
                && !script.starts_with(self.place.folder())
            {
                paths.extend(interpreter::of_script(&script));
            }
        }

        let mut pythons = BTreeSet::new();
        for path in paths.iter().filter(|path| !path.starts_with(self.place.folder())) {
            let prefix =
                path.ancestors().take(3).find(|folder| kinds::is_python_environment(folder));
            if let Some(prefix) = prefix {
                pythons.insert(python_in(prefix));
            } else if interpreter::is_named_as_python(path) {
                pythons.insert(path.clone());
            }
        }
        pythons
    }

    /// No other can take the place of this Python, so the copy's code is put before the checkout's on its path.
    fn redirect_named(
        &mut self,
        python: &Path,
        environment: &mut Environment,
    ) -> Result<(), String> {
        let Some(outside) = Interpreter::ask(python, &[], environment)? else { return Ok(()) };
        self.note_changes(&outside);
        let holds_checkout = outside.holds_checkout(self.relocation);
        if installs(self.commands)
            && (holds_checkout || kinds::is_python_environment(&outside.prefix))
        {
            return Err(format!(
                "the proof may install into {}, which the checkout uses",
                outside.prefix.display()
            ));
        }
        if !holds_checkout {
            return Ok(());
        }
        if PATH_CHANGERS.iter().any(|text| self.commands.has_text(text)) {
            return Err(leads_back(python));
        }

        let site = self.next_folder();
        fs::create_dir_all(&site)
            .and_then(|()| stand_in::add_packages(&outside, &site, self.relocation))
            .map_err(cannot_copy(&outside.prefix))?;
        let sources = outside.search_path.iter().filter_map(|folder| self.relocation.path(folder));
        put_first(environment, "PYTHONPATH", sources.chain([site.clone()]).collect())?;
        self.stand_ins.push((outside.prefix, site));

        match Interpreter::ask(python, &self.packages, environment)? {
            Some(redirected) if !redirected.finds_in_checkout(self.relocation) => Ok(()),
            _ => Err(leads_back(python)),
        }
    }

    /// For a Python in the copy, or a stand-in.
    fn check(&self, python: &Path, environment: &Environment) -> Result<(), String> {
        match Interpreter::ask(python, &self.packages, environment)? {
            Some(own) if own.imports_checkout(self.relocation) => Err(leads_back(python)),
            _ => Ok(()),
        }
    }

    fn next_folder(&self) -> PathBuf {
        self.place.python().join(self.stand_ins.len().to_string())
    }

    /// Each install writes a package's list of files anew.
    fn note_changes(&mut self, outside: &Interpreter) {
        for folder in outside.installed() {
            if let Ok(metadata) = folder.join("RECORD").metadata() {
                self.changed_at = self.changed_at.max(written_at(&metadata));
            }
        }
    }
}

pub fn installs(commands: &Commands) -> bool {
    commands.find(INSTALLERS, INSTALLING).is_some()
}

fn leads_back(python: &Path) -> String {
    format!("{} imports the checkout's own code", python.display())
}

/// The topmost folders with an `__init__.py`, and what lies directly in the project or in a `src`.
fn packages_in(snapshot: &Snapshot) -> Vec<&str> {
    let modules: Vec<_> =
        snapshot.files().filter_map(|file| file.name.strip_suffix(".py")).collect();
    let folders: BTreeSet<_> =
        modules.iter().filter_map(|name| name.strip_suffix("/__init__")).collect();
    let mut names = BTreeSet::new();
    for folder in &folders {
        let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder));
        if !folders.contains(above) {
            names.insert(name);
        }
    }
    for module in modules {
        let inside = module.rsplit_once("src/").map_or(module, |(_, inside)| inside);
        names.extend(inside.split('/').next());
    }
    names.retain(|name| !name.is_empty() && !name.contains(['.', '-']));
    names.into_iter().take(MOST_PACKAGES).collect()
}
