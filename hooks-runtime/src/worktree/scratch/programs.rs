//! The programs on `PATH` that run the checkout's code though they lie outside it, as after `npm link` or
//! `pipx install -e`. A test may call one by its name.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::Path;

use super::disk::{self, cannot_copy};
use super::kinds;
use super::place::Place;
use super::python::is_installed_from_checkout;
use super::relocation::Relocation;
use super::variables;
use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::base::names;
use crate::base::text::shell_word;

/// Hides each behind the copy's own. Where the copy has none, a call fails, and leaves a mark.
pub fn hide(
    environment: &mut Environment,
    relocation: &Relocation,
    place: &Place,
) -> Result<(), String> {
    let own = place.programs();
    disk::remove(&own).and_then(|()| fs::create_dir(&own)).map_err(cannot_copy(&own))?;

    let folders = environment.get_os("PATH").into_iter().flat_map(std::env::split_paths);
    let outside: BTreeSet<_> = folders
        .filter(|folder| folder.is_absolute() && !folder.starts_with(place.folder()))
        .collect();
    for folder in outside {
        let entries = Walk::below(&folder).down_to_level(1).entries();
        for link in entries.filter(ignore::DirEntry::path_is_symlink) {
            let hiding = own.join(link.file_name());
            if leads_back(link.path(), relocation) && is_found_first(link.path(), environment) {
                hide_one(link.path(), &hiding, relocation, place)
                    .map_err(cannot_copy(link.path()))?;
            }
        }
    }
    if files::is_empty_folder(&own) {
        Ok(())
    } else {
        variables::put_first(environment, "PATH", vec![own])
    }
}

fn leads_back(link: &Path, relocation: &Relocation) -> bool {
    let program = files::canonical(link);
    if relocation.path(&program).is_some() {
        return true;
    }
    let prefix = program.ancestors().nth(2).filter(|prefix| prefix.join("pyvenv.cfg").is_file());
    prefix.is_some_and(|prefix| {
        // The packages are in `lib/python3.x/site-packages`.
        let mut packages = Walk::below(&prefix.join("lib")).down_to_level(3).entries();
        packages.any(|package| is_installed_from_checkout(package.path(), relocation))
    })
}

fn is_found_first(program: &Path, environment: &Environment) -> bool {
    environment.find_program(kinds::name_of(program)).is_some_and(|found| found == program)
}

fn hide_one(link: &Path, hiding: &Path, relocation: &Relocation, place: &Place) -> io::Result<()> {
    if let Some(copied) = relocation.path(&files::canonical(link)) {
        return disk::make_link(&copied, hiding, false);
    }
    let mark = shell_word(&names::from_path(&place.mark_of_escape()));
    disk::write_new(hiding, format!("#!/bin/sh\n: > {mark}\nexit 127\n").as_bytes(), true)
}
