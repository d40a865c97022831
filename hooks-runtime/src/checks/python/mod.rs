//! A proof runs in the project's own Python, whether or not that is activated. The config is the same for the whole
//! team, so only here is it known where that Python is, and what it is called.
//!
//! `venv` finds the environment, and `call` reads how a command starts its program.

mod call;
mod venv;

use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::worktree::Worktree;

pub use call::Call;
pub use venv::Venv;

/// Some systems have Python only under one of these names.
const OTHER_NAMES: [&str; 2] = ["python3", "py"];
/// These managers would install into whatever environment `VIRTUAL_ENV` names, in place of their own.
const MANAGERS_FILES: [&str; 3] = ["poetry.lock", "pdm.lock", "Pipfile"];

/// A command as it is started on this machine.
pub struct Launch {
    pub script: String,
    /// Its working folder is the command's.
    pub environment: Environment,
    pub venv: Option<Venv>,
}

impl Launch {
    pub fn as_written(worktree: &Worktree<'_>, folder: PathBuf, command: &str) -> Self {
        let environment = Environment { working_dir: folder, ..worktree.environment.clone() };
        Self { script: command.to_owned(), environment, venv: None }
    }

    pub fn of_proof(worktree: &Worktree<'_>, folder: PathBuf, command: &str) -> Self {
        let venv = Venv::for_command(worktree, &folder, command);
        let mut launch = Self::as_written(worktree, folder, command);
        if let Some(venv) = venv {
            launch.activate(venv);
        }
        let steps: Vec<_> = command.split(" && ").map(|step| launch.adapted(step)).collect();
        launch.script = steps.join(" && ");
        launch
    }

    fn activate(&mut self, venv: Venv) {
        venv.put_on_path(&mut self.environment);
        let is_managed =
            MANAGERS_FILES.iter().any(|name| venv.prefix.with_file_name(name).is_file());
        if !venv.sources.is_empty() {
            put_first(&mut self.environment, "PYTHONPATH", venv.sources.clone());
        }
        if !is_managed && !venv.is_borrowed {
            self.environment.set("VIRTUAL_ENV", &venv.prefix);
        }
        self.venv = Some(venv);
    }

    /// `step` without a manager that this machine lacks, and with Python under the name that it has here.
    fn adapted(&self, step: &str) -> String {
        let call = Call::of(step);
        let is_missing = |program| self.environment.find_program(program).is_none();
        match call.manager {
            Some(manager) if is_missing(manager) && self.venv_has(call.program) => {
                format!("{}{}", call.program, call.arguments)
            }
            None if call.program == "python" && is_missing("python") => {
                match OTHER_NAMES.into_iter().find(|name| !is_missing(name)) {
                    Some(name) => format!("{name}{}", call.arguments),
                    None => step.to_owned(),
                }
            }
            _ => step.to_owned(),
        }
    }

    fn venv_has(&self, program: &str) -> bool {
        self.venv.as_ref().is_some_and(|venv| venv.has_program(program))
    }

    pub fn folder(&self) -> &Path {
        &self.environment.working_dir
    }
}

fn put_first(environment: &mut Environment, variable: &str, folders: Vec<PathBuf>) {
    // A path with the separator in it cannot stand in the list, and could not be activated by hand either.
    let _ = environment.put_first(variable, folders);
}
