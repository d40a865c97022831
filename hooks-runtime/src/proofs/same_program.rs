//! Whether an agent's command starts the very program that a proof would. `pytest` in a shell with no active environment
//! does not, while `.venv/bin/pytest` does.

use std::path::{Path, PathBuf};

use crate::base::environment::Environment;
use crate::base::{files, names};
use crate::checks::Runner;
use crate::checks::python::{Call, Launch, Venv};
use crate::settings::Check;
use crate::shell;

/// An agent's script that runs a proof's command, though perhaps with another program of that name.
pub struct LikeRun<'a> {
    /// Where it runs, relative to where the script begins.
    pub entered: String,
    /// The environment whose `activate` it reads first.
    activated: Option<&'a str>,
    call: Call<'a>,
}

/// Where a command's program comes from.
#[derive(PartialEq)]
enum Home<'a> {
    Folder(PathBuf),
    /// The environment of this manager, wherever that is.
    Manager(&'a str),
    /// It is the shell's own, or only the agent's shell finds it.
    Unknown,
}

impl<'a> LikeRun<'a> {
    /// This looks at no file.
    pub fn of(script: &'a str, proof: &Check) -> Option<Self> {
        let declared = Call::of(proof.command.trim());
        let mut rest = script.trim();
        let mut entering = "";
        let mut activated = None;
        if declared.program != "cd"
            && rest.starts_with("cd ")
            && let Some(position) = rest.find("&&")
        {
            (entering, rest) = rest.split_at(position + "&&".len());
        }
        if !matches!(declared.program, "." | "source")
            && let Some((first, after)) = rest.split_once("&&")
            && let Call { program: "." | "source", arguments, .. } = Call::of(first)
            && let Some(prefix) = arguments.trim().strip_suffix("/bin/activate")
        {
            activated = Some(prefix);
            rest = after;
        }

        let call = Call::of(rest);
        let entered =
            shell::folder_of_run(&format!("{entering} {}", call.bare()), &declared.bare())?;
        Some(Self { entered, activated, call })
    }

    /// `runner` is that of the checkout in which the script runs, in the proof's folder.
    pub fn is_run_of(&self, proof: &Check, runner: &Runner<'_>) -> bool {
        let launch = runner.launch_of(proof);
        let declared = Call::of(launch.script.trim());
        let folder = launch.folder();

        let mut agents =
            Environment { working_dir: folder.to_owned(), ..runner.worktree.environment.clone() };
        if let Some(prefix) = self.activated {
            let Some(venv) = Venv::at(folder.join(prefix)) else { return false };
            venv.put_on_path(&mut agents);
        }
        let home = home_of(&declared, &launch.environment, &launch);
        // Without the variables that we set, that environment imports another checkout's code, or an old copy.
        let imports_other_code = launch.venv.as_ref().is_some_and(|venv| {
            (venv.is_borrowed || !venv.sources.is_empty())
                && home == Home::Folder(files::canonical(&venv.programs()))
        });
        !imports_other_code
            && home_of(&self.call, &agents, &launch) == home
            && (self.call.module().is_some() == declared.module().is_some()
                || imports_alike_either_way(folder, runner))
    }
}

fn home_of<'a>(call: &Call<'a>, environment: &Environment, launch: &Launch) -> Home<'a> {
    let Some(manager) = call.manager else {
        let found = environment.find_program(call.program);
        let folder = found.as_deref().and_then(Path::parent);
        return folder.map_or(Home::Unknown, |folder| Home::Folder(files::canonical(folder)));
    };
    match &launch.venv {
        Some(venv)
            if manager == "uv" && is_of_uv(venv, launch) && venv.has_program(call.program) =>
        {
            Home::Folder(files::canonical(&venv.programs()))
        }
        _ => Home::Manager(manager),
    }
}

/// uv takes the `.venv` beside the nearest manifest, or beside the lock file of that one's workspace.
fn is_of_uv(venv: &Venv, launch: &Launch) -> bool {
    let nearest =
        |name: &str| launch.folder().ancestors().find(|folder| folder.join(name).is_file());
    let top = nearest("uv.lock").or_else(|| nearest("pyproject.toml"));
    launch.environment.get_os("UV_PROJECT_ENVIRONMENT").is_none()
        && top.is_some_and(|top| top.join(".venv") == venv.prefix)
}

/// `python -m pytest` lets the tests import from `folder`, and plain `pytest` may not. That makes no difference if
/// pytest adds the folder by itself, or if nothing imports from there.
fn imports_alike_either_way(folder: &Path, runner: &Runner<'_>) -> bool {
    let Ok(snapshot) = runner.worktree.snapshot() else { return false };
    let modules = snapshot.files().filter(|file| file.name.ends_with(".py"));
    let paths: Vec<_> = modules.map(|file| runner.worktree.project.path(file.name)).collect();
    let inside: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(folder).ok()).collect();

    let makes_pytest_add_folder = |path: &&Path| {
        let name = names::from_path(path);
        matches!(&*name, "conftest.py" | "tests/__init__.py" | "test/__init__.py")
            || (name.starts_with("test_") && !name.contains('/'))
    };
    if inside.iter().any(makes_pytest_add_folder) {
        return true;
    }

    let is_in_folder = |module: &str| {
        !module.is_empty()
            && (folder.join(module).is_dir() || folder.join(format!("{module}.py")).is_file())
    };
    inside.iter().all(|path| match files::read_text(&folder.join(path)) {
        Ok(Some(text)) => !text.lines().filter_map(imported_by).any(is_in_folder),
        Ok(None) | Err(_) => false,
    })
}

fn imported_by(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let module = line.strip_prefix("import ").or_else(|| line.strip_prefix("from "))?;
    module.split([' ', '.', ',']).next()
}
