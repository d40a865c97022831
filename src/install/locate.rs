//! Which folder a command is about, and which agents are in use there.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::{CONFIG_FILE, Location, Project};

use crate::takeover;

/// The folder named by `--dir`, or else the working directory.
pub fn start(environment: &Environment, dir: Option<&Path>) -> Result<PathBuf> {
    let named = environment.resolve(&environment.working_dir, dir.unwrap_or(Path::new(".")));
    let folder = files::canonical(&named);
    if !folder.is_dir() {
        return Err(Problem::in_file(
            &folder,
            "there is no such folder",
            "Give `--dir` your project's folder.",
        ));
    }
    Ok(folder)
}

/// A config or the Python harness also marks a project's root, where there is no install record.
/// Outside git they do not, since nothing there bounds the search for so common a file name.
pub fn project(environment: &Environment, start: &Path) -> Location {
    let is_in_git = Location::repository(environment, start).is_some();
    Location::with_traces(environment, start, |folder: &Path| {
        is_in_git && (folder.join(CONFIG_FILE).is_file() || takeover::has_start_script(folder))
    })
}

/// Refuses a folder where our entries would become the user's settings for every project.
pub fn require_project_scope(
    environment: &Environment,
    project: &Project,
    agents: &[&Agent],
) -> Result<()> {
    const NEXT_STEP: &str = "Change to a project's folder, or name one with `--dir`.";
    if environment.home().is_some_and(|home| files::canonical(&home) == project.root) {
        return Err(Problem::in_file(
            &project.root,
            "this is your home folder, not a project",
            NEXT_STEP,
        ));
    }

    for agent in agents {
        if let Some(folder) = wiring_folder(project, agent)
            && let Some(user_folder) = agent.setup.user_settings_path(environment)
            && folder == files::canonical(&user_folder)
        {
            let cause =
                format!("this is where {} keeps your settings for all projects", agent.title);
            return Err(Problem::in_file(&folder, cause, NEXT_STEP));
        }
    }
    Ok(())
}

fn wiring_folder(project: &Project, agent: &Agent) -> Option<PathBuf> {
    let file = project.path(agent.setup.wiring_file()?);
    file.parent().map(files::canonical)
}

/// Why `agent` seems to be in use; empty when nothing suggests it.
pub fn signs(environment: &Environment, project: &Project, agent: &Agent) -> Vec<String> {
    let setup = agent.setup;
    let mut signs = Vec::new();
    if let Some(sign) = setup.project_signs.iter().find(|sign| project.path(sign).exists()) {
        signs.push(format!("{sign} in this project"));
    }
    if let Some(path) = setup.user_settings_path(environment)
        && path.exists()
    {
        signs.push(environment.display(&path));
    }
    let on_path = setup.programs.iter().find(|program| environment.find_program(program).is_some());
    if let Some(program) = on_path {
        signs.push(format!("`{program}` on PATH"));
    }
    signs
}

/// The agents in use, or else the default one.
pub fn likely_agents(environment: &Environment, project: &Project) -> Vec<&'static Agent> {
    let detected: Vec<_> = agents::ALL
        .into_iter()
        .filter(|agent| !signs(environment, project, agent).is_empty())
        .collect();
    if detected.is_empty() { vec![agents::DEFAULT] } else { detected }
}
