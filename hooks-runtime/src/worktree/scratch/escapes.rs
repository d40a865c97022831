//! Refuses a run that would get out of its copy, or find other things around it than the checkout does.

use std::path::Path;

use super::commands::Commands;
use super::kinds;
use super::relocation::Relocation;
use crate::base::environment::Environment;
use crate::base::files;

/// These run commands in a container or on a machine, which may have the checkout mounted.
const ELSEWHERE: &str =
    "docker docker-compose podman podman-compose kubectl vagrant devcontainer ddev lando sail ssh";
/// With one of the words, each of the programs installs the project where all the user's projects find it.
const SHARING: [(&str, &str); 4] = [
    ("mvn mvnw pipx", "install"),
    ("gradle gradlew", "publishToMavenLocal"),
    ("npm pnpm yarn bun", "link"),
    ("cargo", "--path"),
];

/// Tools look for each first name in all folders above a project, if that has the second.
const FOUND_ABOVE: [(&str, &str); 10] = [
    ("node_modules", "package.json"),
    ("pnpm-workspace.yaml", "package.json"),
    (".eslintrc.json", "package.json"),
    (".eslintrc.js", "package.json"),
    ("eslint.config.js", "package.json"),
    ("eslint.config.mjs", "package.json"),
    ("go.work", "go.mod"),
    ("Cargo.toml", "Cargo.toml"),
    ("pytest.ini", ""),
    ("conftest.py", ""),
];

/// What lies above only one of the two must not be anything that tools go by.
pub fn check_surroundings(checkout: &Path, copy: &Path) -> Result<(), String> {
    // What a run left right beside the copy is removed before the next.
    let above_copy = copy.ancestors().skip(2).filter(|folder| !checkout.starts_with(folder));
    for folder in above_copy {
        for (name, user) in FOUND_ABOVE {
            let found = folder.join(name);
            if found.exists() && checkout.join(user).exists() {
                return Err(format!("tools in the copy would find {}", found.display()));
            }
        }
    }

    let has_own_packages = checkout.join("node_modules").exists();
    let above_checkout = checkout.ancestors().skip(1).filter(|folder| !copy.starts_with(folder));
    let mut packages = above_checkout.map(|folder| folder.join("node_modules"));
    match packages.find(|packages| packages.is_dir()) {
        Some(packages) if !has_own_packages && checkout.join("package.json").exists() => {
            Err(format!("the project's packages are outside it, in {}", packages.display()))
        }
        _ => Ok(()),
    }
}

pub fn check_folder(folder: &Path, copy: &Path) -> Result<(), String> {
    if files::canonical(folder).starts_with(copy) {
        return Ok(());
    }
    Err("the proof's `cwd` is a full path, or lies outside the project".to_owned())
}

/// The recipes have been rewritten for the copy. The command runs as the user approved it.
pub fn check_paths(
    command: &str,
    commands: &Commands,
    environment: &Environment,
    relocation: &Relocation,
) -> Result<(), String> {
    let paths: Vec<_> =
        commands.paths(environment).iter().map(|path| files::canonical(path)).collect();
    if relocation.text(command).is_some()
        || paths.iter().any(|path| relocation.path(path).is_some())
    {
        return Err("the proof names the checkout by its full path".to_owned());
    }

    let own_target = environment.get_os("CARGO_TARGET_DIR").map(Path::new);
    let mut folders = paths.iter().flat_map(|path| path.ancestors());
    match folders.find(|folder| Some(*folder) != own_target && kinds::is_cargo_target(folder)) {
        Some(shared) => {
            Err(format!("the proof builds in {}, as the checkout does", shared.display()))
        }
        None => Ok(()),
    }
}

pub fn check_programs(commands: &Commands) -> Result<(), String> {
    if let Some(command) = commands.find(ELSEWHERE, "") {
        return Err(format!(
            "the proof uses `{}`, which may work on the checkout's own files",
            command.program
        ));
    }
    match SHARING.iter().find_map(|(programs, words)| commands.find(programs, words)) {
        Some(command) => {
            Err(format!("`{}` would install the copy in place of the checkout", command.program))
        }
        None => Ok(()),
    }
}
