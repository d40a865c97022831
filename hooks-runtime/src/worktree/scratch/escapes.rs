//! Refuses a run that would get out of its copy, or find other things around it than the checkout does.

use std::path::{Path, PathBuf};

use super::kinds;
use super::relocation::{Relocation, mentions};
use crate::base::environment::Environment;
use crate::base::{files, limits};
use crate::patterns::words;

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

/// A proof's command, and the scripts and recipes in the copy that it may run.
pub struct Recipes<'a> {
    command: &'a str,
    texts: Vec<String>,
}

impl<'a> Recipes<'a> {
    /// The command runs in `folder`. Only what it names is followed, by a file's path or by a program that reads it.
    pub fn read(command: &'a str, folder: &Path, copy: &Path) -> Self {
        let mut recipes = Self { command, texts: vec![command.to_owned()] };
        let mut known: Vec<PathBuf> = Vec::new();
        let mut next = 0;
        while let Some(text) = recipes.texts.get(next) {
            for path in files_named_by(text, folder, copy) {
                if known.contains(&path) {
                    continue;
                }
                let bytes = files::read_bytes(&path, limits::FILE_BYTES);
                if let Ok(Some(bytes)) = bytes
                    && (kinds::is_recipe(&path) || bytes.starts_with(b"#!") || next == 0)
                {
                    recipes.texts.push(String::from_utf8_lossy(&bytes).into_owned());
                }
                known.push(path);
            }
            next += 1;
        }
        recipes
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.texts.iter().any(|text| words::occurs(text, word))
    }

    /// The paths from the root that they name.
    pub fn paths(&self, environment: &Environment) -> Vec<PathBuf> {
        let all = self.texts.iter().flat_map(|text| mentions(text, environment));
        all.map(|mention| mention.path).collect()
    }

    /// The recipes have been rewritten for the copy. The command runs as the user approved it.
    pub fn check(&self, environment: &Environment, relocation: &Relocation) -> Result<(), String> {
        let paths = self.paths(environment);
        let leads_back = |path: &PathBuf| relocation.path(&files::canonical(path)).is_some();
        if relocation.text(self.command).is_some() || paths.iter().any(leads_back) {
            return Err("the proof names the checkout by its full path".to_owned());
        }

        let own_target = environment.get_os("CARGO_TARGET_DIR").map(Path::new);
        let folders = paths.iter().flat_map(|path| path.ancestors());
        let mut others =
            folders.filter(|folder| Some(files::canonical(folder).as_path()) != own_target);
        match others.find(|folder| kinds::is_cargo_target(folder)) {
            Some(shared) => {
                Err(format!("the proof builds in {}, as the checkout does", shared.display()))
            }
            None => Ok(()),
        }
    }
}

fn files_named_by(text: &str, folder: &Path, copy: &Path) -> Vec<PathBuf> {
    let words = text
        .split(|character: char| character.is_whitespace() || "\"'`;&|()=,".contains(character));
    let mut names = Vec::new();
    for word in words.filter(|word| !word.is_empty()) {
        match word {
            "make" => names.extend(["Makefile", "makefile", "GNUmakefile"]),
            "just" => names.extend(["justfile", "Justfile", ".justfile"]),
            "task" => names.extend(["Taskfile.yml", "Taskfile.yaml"]),
            "npm" | "pnpm" | "yarn" | "bun" => names.push("package.json"),
            "pdm" => names.push(".pdm-python"),
            "tox" => names.push("tox.ini"),
            "nox" => names.push("noxfile.py"),
            "mise" => names.push("mise.toml"),
            _ => names.push(word),
        }
    }
    names.sort_unstable();
    names.dedup();

    // The command may go into a folder first, as `make -C api` does.
    let mut folders = vec![folder.to_owned(), copy.to_owned()];
    folders.extend(names.iter().map(|name| folder.join(name)).filter(|path| path.is_dir()));
    let paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let found = paths.filter(|path| path.is_file()).map(|path| files::canonical(&path));
    found.filter(|path| path.starts_with(copy)).collect()
}
