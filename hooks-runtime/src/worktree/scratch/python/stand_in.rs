//! A small virtual environment that takes the place of one outside the checkout.
//!
//! It reads the other's packages where they are, since they can take gigabytes. It has its own of the files that lead
//! to the project, and whatever a run installs goes into it.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::Path;

use super::interpreter::{self, Interpreter, is_installed_from_checkout, python_in};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::names;
use crate::base::text::shell_word;
use crate::worktree::scratch::disk::{self, cannot_copy};
use crate::worktree::scratch::relocation::Relocation;

/// Python reads these files in the order of their names, and the others may import from the packages.
const PACKAGES_FILE: &str = "!outside.pth";

pub fn make(
    outside: &Interpreter,
    prefix: &Path,
    relocation: &Relocation,
    environment: &Environment,
) -> Result<(), String> {
    let failure =
        format!("the Python in {} imports the checkout's own code", outside.prefix.display());
    // There, each script is a program that holds the path of its Python.
    if cfg!(windows) {
        return Err(failure);
    }
    let options = ["-I", "-m", "venv", "--without-pip"].map(OsStr::new);
    interpreter::run(
        &outside.executable,
        options.into_iter().chain([prefix.as_os_str()]),
        environment,
    )?;
    let own = Interpreter::ask(&python_in(prefix), &[], environment)?.ok_or(failure)?;
    if !files::canonical(&own.own_site).starts_with(prefix) {
        return Err(format!("{} installs into a fixed folder", outside.executable.display()));
    }

    add_packages(outside, &own.own_site, relocation)
        .and_then(|()| add_scripts(outside, &own.executable))
        .map_err(cannot_copy(&outside.prefix))
}

/// Fills `site` with what leads to the project, for the copy.
pub fn add_packages(outside: &Interpreter, site: &Path, relocation: &Relocation) -> io::Result<()> {
    let sites: Vec<_> = outside.sites.iter().map(|site| names::from_path(site)).collect();
    fs::write(site.join(PACKAGES_FILE), sites.join("\n"))?;

    for path in outside.installed() {
        let Some(copied) = path.file_name().map(|name| site.join(name)) else { continue };
        if copied.exists() {
            continue;
        }
        if is_installed_from_checkout(&path, relocation) {
            fs::create_dir(&copied)?;
            for file in files::named_in(&path, |_| true) {
                let bytes = fs::read(&file)?;
                let rewritten = relocation.installed_file(&file, &bytes).unwrap_or(bytes);
                fs::write(
                    copied.join(file.strip_prefix(&path).map_err(io::Error::other)?),
                    rewritten,
                )?;
            }
        } else if let Some(bytes) = pointer_file(&path, relocation)? {
            fs::write(copied, bytes)?;
        }
    }
    Ok(())
}

/// What the stand-in holds for a file that tells Python where to import from. `None` for any other.
fn pointer_file(path: &Path, relocation: &Relocation) -> io::Result<Option<Vec<u8>>> {
    match path.extension().and_then(OsStr::to_str) {
        Some("py" | "egg-link") if path.is_file() => {
            Ok(relocation.installed_file(path, &fs::read(path)?))
        }
        Some("pth") => {
            let mut text = String::new();
            for line in fs::read_to_string(path)?.lines() {
                let is_folder =
                    !line.is_empty() && !line.starts_with('#') && !line.starts_with("import");
                if is_folder {
                    text += &names::from_path(&files::without_dots(
                        &path.with_file_name("").join(line),
                    ));
                } else {
                    text += line;
                }
                text.push('\n');
            }
            Ok(Some(relocation.text(&text).unwrap_or(text).into_bytes()))
        }
        _ => Ok(None),
    }
}

/// Each script of the other's, such as `pytest` or `pip`, gets one that runs it with `python`.
fn add_scripts(outside: &Interpreter, python: &Path) -> io::Result<()> {
    let its_folder = files::canonical(&outside.executable.with_file_name(""));
    for folder in &outside.script_folders {
        for script in files::named_in(&files::canonical(folder), |_| true) {
            let Some(own) = script.file_name().map(|name| python.with_file_name(name)) else {
                continue;
            };
            let its_python = interpreter::of_script(&script);
            if own.exists()
                || its_python
                    .is_none_or(|python| files::canonical(&python.with_file_name("")) != its_folder)
            {
                continue;
            }
            let [python, script] =
                [python, &script].map(|path| shell_word(&names::from_path(path)));
            disk::write_new(
                &own,
                format!("#!/bin/sh\nexec {python} {script} \"$@\"\n").as_bytes(),
                true,
            )?;
        }
    }
    Ok(())
}
