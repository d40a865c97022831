//! Refuses a run that would get out of its copy, or find other things around it than the checkout does.

use std::path::{Path, PathBuf};

use super::commands::Commands;
use super::kinds;
use super::relocation::Relocation;
use super::staging::{Content, Staging};
use crate::base::environment::Environment;
use crate::base::files;
use crate::patterns::words;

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
    for (name, user) in FOUND_ABOVE {
        if !checkout.join(user).exists() {
            continue;
        }
        // What a run left right beside the copy is removed before the next.
        if let Some(found) = found_only_above(name, &copy.with_file_name(""), checkout) {
            return Err(format!("tools in the copy would find {}", found.display()));
        }
        if !checkout.join(name).exists()
            && let Some(found) = found_only_above(name, checkout, copy)
        {
            return Err(format!("the project uses {}, which lies outside it", found.display()));
        }
    }
    Ok(())
}

fn found_only_above(name: &str, one: &Path, other: &Path) -> Option<PathBuf> {
    let folders = one.ancestors().skip(1).filter(|folder| !other.starts_with(folder));
    folders.map(|folder| folder.join(name)).find(|path| path.exists())
}

/// A test may skip itself without a word when its data is missing. `too_large` are the names of what was left out.
pub fn check_data(staging: &Staging<'_>, too_large: &[String]) -> Result<(), String> {
    let texts = staging.replacements.iter().filter_map(|replacement| match &replacement.content {
        Content::File { bytes, .. } => str::from_utf8(bytes).ok(),
        Content::Absent => None,
    });
    match texts.chain([staging.command]).find_map(|text| missing_data(text, too_large)) {
        Some(reason) => Err(reason),
        None => Ok(()),
    }
}

pub fn missing_data(text: &str, too_large: &[String]) -> Option<String> {
    let missed = too_large.iter().find(|name| words::occurs(text, name))?;
    Some(format!("the run needs {missed}, which is too large to copy"))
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
