//! What a Python says of itself.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;

use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::base::limits;
use crate::base::process::{self, Finished};
use crate::worktree::scratch::kinds::name_of;
use crate::worktree::scratch::relocation::{Relocation, mentions};

const PROBE: &str = include_str!("probe.py");
const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    pub prefix: PathBuf,
    /// Where it installs packages.
    pub own_site: PathBuf,
    /// The folders of installed packages that it reads, in its order.
    pub sites: Vec<PathBuf>,
    pub script_folders: Vec<PathBuf>,
    /// Where it looks for modules. Links are resolved, as in the next.
    pub search_path: Vec<PathBuf>,
    /// Where it finds the packages that it was asked for.
    found: Vec<PathBuf>,
}

impl Interpreter {
    /// `packages` are the project's. `None` if `python` does not start, as with a version manager's unused shim
    /// or an abandoned environment.
    pub fn ask(
        python: &Path,
        packages: &[&str],
        environment: &Environment,
    ) -> Result<Option<Self>, String> {
        if !python.is_file() {
            return Ok(None);
        }
        let finished = run(python, [&["-c", PROBE], packages].concat(), environment)?;
        if finished.stdout.is_empty() {
            return Ok(None);
        }
        let answer =
            finished.stdout.lines().last().and_then(|line| serde_json::from_str(line).ok());
        answer.map(Some).ok_or_else(|| format!("{} does not say what it imports", python.display()))
    }

    pub fn imports_checkout(&self, relocation: &Relocation) -> bool {
        self.finds_in_checkout(relocation)
            || self.search_path.iter().any(|folder| relocation.path(folder).is_some())
    }

    pub fn finds_in_checkout(&self, relocation: &Relocation) -> bool {
        self.found.iter().any(|path| relocation.path(path).is_some())
    }

    /// Whether the project is installed here, as editable or not.
    pub fn holds_checkout(&self, relocation: &Relocation) -> bool {
        self.imports_checkout(relocation)
            || self.installed().any(|path| is_installed_from_checkout(&path, relocation))
    }

    /// What lies directly in its folders of packages.
    pub fn installed(&self) -> impl Iterator<Item = PathBuf> {
        let entries =
            self.sites.iter().flat_map(|site| Walk::below(site).down_to_level(1).entries());
        entries.map(ignore::DirEntry::into_path)
    }
}

/// Whether `folder` describes a package that came from the checkout.
pub fn is_installed_from_checkout(folder: &Path, relocation: &Relocation) -> bool {
    let origin = files::read_text(&folder.join("direct_url.json"));
    matches!(origin, Ok(Some(origin)) if relocation.text(&origin).is_some())
}

/// Runs a tool that is only asked something, or that writes only where it is told to.
pub fn run(
    program: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    environment: &Environment,
) -> Result<Finished, String> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&environment.working_dir).env_clear();
    command.envs(environment.variables.iter().cloned()).env("PYTHONDONTWRITEBYTECODE", "1");
    process::run(command, TIME_LIMIT, limits::COMMAND_OUTPUT_BYTES)
        .map_err(|failure| format!("{}: {failure}", program.display()))
}

/// The Python of the environment at `prefix`.
pub fn python_in(prefix: &Path) -> PathBuf {
    prefix.join(if cfg!(windows) { r"Scripts\python.exe" } else { "bin/python" })
}

/// As `python` and `python3.12` are.
pub fn is_named_as_python(path: &Path) -> bool {
    name_of(path).trim_end_matches(|last: char| !last.is_alphabetic()) == "python"
}

/// The Python that a script names by its path, in its first line or in the one by which a shell starts it.
pub fn of_script(path: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    files::open_to_read(path).ok()?.take(1024).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let lines = start.lines().take(2);
    let paths = lines.flat_map(|line| mentions(line, &Environment::default()));
    paths.map(|mention| mention.path).find(|path| is_named_as_python(path))
}
