//! Tells that a proof would not start, and runs nothing of the project's for that. In any doubt it finds no obstacle.

use std::env::join_paths;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Missing, NODE_MANAGERS, Obstacle, PYTHON_TOOLS, up_to_top};
use crate::base::text::is_among;
use crate::base::{files, limits, process};
use crate::checks::python::{Call, Launch, Venv};

/// These are no programs, and can change what the rest of a script finds.
const OF_THE_SHELL: &str = ". source cd export set unset eval exec exit trap command type alias umask ulimit time \
                            if for while until case function test true false echo printf read wait";
const INSTALLING: &str = "install ci i add sync venv";
/// Scripts of a `package.json` may call each other in a circle.
const MOST_NESTED: usize = 3;
const PRINT_SITES: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// What is known of a script's first steps.
enum Outlook {
    /// Its programs are there, and it changes nothing for the steps after it.
    Starts,
    Unknown,
    Lacks(Missing),
}

pub fn foresee(launch: &Launch) -> Option<Obstacle> {
    if !launch.folder().is_dir() {
        return Some(Obstacle::new(Missing::Folder, launch));
    }
    match outlook(launch, &launch.script, 0) {
        Outlook::Lacks(missing) => Some(Obstacle::new(missing, launch)),
        Outlook::Starts | Outlook::Unknown => None,
    }
}

/// `depth` counts the scripts of a `package.json` that lead to this one.
fn outlook(launch: &Launch, script: &str, depth: usize) -> Outlook {
    if script.contains("||") || depth > MOST_NESTED {
        return Outlook::Unknown;
    }
    for (number, step) in script.split(" && ").enumerate() {
        let call = Call::of(step);
        let program = call.manager.unwrap_or(call.program);
        let is_plain = !program.is_empty()
            && program.chars().all(|letter| letter.is_alphanumeric() || "./_-+".contains(letter));
        let may_be_built = number > 0 && program.contains('/');
        if !is_plain || may_be_built || is_among(program, OF_THE_SHELL) {
            return Outlook::Unknown;
        }
        let Some(found) = find(launch, program, depth) else {
            return Outlook::Lacks(Missing::Program(program.to_owned()));
        };

        let words: Vec<_> = call.arguments.split_whitespace().collect();
        if step.trim().contains([';', '\n']) || words.iter().any(|word| is_among(word, INSTALLING))
        {
            return Outlook::Unknown;
        }
        if call.manager.is_none()
            && let Some((module, _)) = call.module()
            && lacks_tool(launch, &found, module)
        {
            return Outlook::Lacks(Missing::PythonPackage(module.to_owned()));
        }
        if is_among(program, NODE_MANAGERS) {
            match outlook_of_package_script(launch, &words, depth) {
                Outlook::Starts => {}
                other => return other,
            }
        }
    }
    Outlook::Starts
}

fn find(launch: &Launch, program: &str, depth: usize) -> Option<PathBuf> {
    let on_path = launch.environment.find_program(program);
    if on_path.is_some() || depth == 0 {
        return on_path;
    }
    let folders = launch.folder().ancestors().map(|folder| folder.join("node_modules/.bin"));
    which::which_in(program, join_paths(folders).ok(), launch.folder()).ok()
}

/// `words` follow the name of a package manager.
fn outlook_of_package_script(launch: &Launch, words: &[&str], depth: usize) -> Outlook {
    let (["run", name, ..] | [name, ..]) = words else { return Outlook::Unknown };
    let Ok(Some(text)) = files::read_text(&launch.folder().join("package.json")) else {
        return Outlook::Unknown;
    };
    let Ok(manifest) = text.parse::<serde_json::Value>() else { return Outlook::Unknown };
    let has_no_programs_folder =
        up_to_top(launch.folder()).any(|folder| folder.join(".pnp.cjs").exists());
    let has_step_before = manifest["scripts"][format!("pre{name}")].is_string();
    match manifest["scripts"][name].as_str() {
        Some(script) if !has_no_programs_folder && !has_step_before => {
            outlook(launch, script, depth + 1)
        }
        _ => Outlook::Unknown,
    }
}

fn lacks_tool(launch: &Launch, python: &Path, module: &str) -> bool {
    if !is_among(module, PYTHON_TOOLS) || launch.folder().join(module).exists() {
        return false;
    }
    let named = launch.environment.get_os("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    sites_of(launch, python).is_some_and(|sites| {
        !sites.into_iter().chain(named).any(|site| launch.folder().join(site).join(module).exists())
    })
}

/// `None` if they cannot be known without running what the project has a say in.
fn sites_of(launch: &Launch, python: &Path) -> Option<Vec<PathBuf>> {
    let programs = python.parent()?;
    if let Some(venv) = Venv::at(programs.parent()?.to_owned()) {
        let settings = files::read_text(&venv.prefix.join("pyvenv.cfg")).ok()??;
        return (!settings.contains("include-system-site-packages = true")).then(|| venv.sites());
    }

    let top = up_to_top(launch.folder()).last()?;
    let chooses_version = up_to_top(launch.folder()).any(|folder| {
        [".python-version", ".tool-versions", "mise.toml"]
            .iter()
            .any(|name| folder.join(name).exists())
    });
    if chooses_version || python.starts_with(top) || files::canonical(python).starts_with(top) {
        return None;
    }
    // With these options, Python imports nothing but its own library.
    let mut command = Command::new(python);
    command.args(["-I", "-S", "-c", PRINT_SITES]).current_dir(programs).env_clear();
    command.envs(launch.environment.variables.iter().cloned());
    let answer = process::run(command, TIME_LIMIT, limits::COMMAND_OUTPUT_BYTES).ok()?;
    (answer.exit_code == Some(0)).then(|| answer.stdout.lines().map(PathBuf::from).collect())
}
