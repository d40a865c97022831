//! A private copy of a checkout, in which a proof is run once more with some files as they were.
//!
//! The run must never change the checkout, and must never read it in place of the copy. So the copy holds real files,
//! the ignored ones and the dependencies too, and nothing in it leads back. Where that cannot be arranged, there is
//! no copy.
//!
//! `place` is where a copy lies, and `room` keeps all copies within their limits. `survey` compares the two trees, by
//! the `record` of the last time and the `kinds` of folders. `writer` carries out what it found, and `repository` adds
//! a `.git`. `relocation` turns the checkout's paths into the copy's, in files and in the `variables`. `python` and
//! `programs` deal with what is installed from the checkout but lies outside it. `escapes` refuses the `commands` that
//! would still get out, and `compiled` doubts a run of what was built from other files.

mod commands;
mod compiled;
mod disk;
mod escapes;
mod kinds;
mod place;
mod programs;
mod python;
mod record;
mod relocation;
mod repository;
mod room;
mod staging;
mod survey;
mod variables;
mod writer;

use std::path::Path;

use super::Worktree;
use super::snapshot::{Snapshot, Tracking};
use crate::base::environment::Environment;
use crate::base::files::Lock;
use crate::project::{Location, Project};
use commands::Commands;
use compiled::Compiled;
use python::Pythons;
use record::Record;
use relocation::Relocation;
use survey::Survey;
use writer::Writer;

pub use place::Place;
pub use room::MOST_BYTES_IN_ALL;
pub use staging::{Content, Replacement, Staging};

/// Nobody else uses the copy until this is dropped.
pub struct ScratchCopy {
    pub project: Project,
    /// The variables for the run.
    pub environment: Environment,
    /// Nothing was built here yet, so the run may take longer.
    pub is_cold: bool,
    /// The newest write to an installed dependency, caches apart, in microseconds since the epoch.
    pub dependencies_changed_at: i64,
    place: Place,
    relocation: Relocation,
    compiled: Vec<Compiled>,
    /// The names of the ignored files that were too large to copy.
    too_large: Vec<String>,
    /// What the copied files take.
    bytes: u64,
    // The fields are dropped in this order, so the guarded files go while the lock is held.
    _guarded: disk::Temporary,
    _lock: Lock,
}

impl ScratchCopy {
    /// The error tells the user why no faithful copy could be made. This starts the project's Python, so ask first
    /// whether the proof may run.
    pub fn make(worktree: &Worktree<'_>, staging: &Staging<'_>) -> Result<Self, String> {
        let snapshot = worktree.snapshot().map_err(|problem| problem.cause)?;
        let checkout = top_of(worktree, &snapshot);
        let place = Place::of(worktree.environment, worktree.project)
            .ok_or("there is no home folder to keep a copy in")?;
        let copy = place.copy_of(checkout)?;
        escapes::check_surroundings(checkout, &copy)?;

        let lock = place.lock(worktree.project, staging.deadline)?;
        let record = Record::load(&place.record());
        let mut relocation = Relocation::new(worktree.environment, checkout, &copy);
        let survey = Survey::take(worktree, &snapshot, staging, &record, checkout, &copy)?;
        for (outside, inside) in &survey.taken_in {
            relocation.add(outside, inside);
        }
        escapes::check_data(staging, &survey.too_large)?;
        room::make(&place, survey.bytes, survey.bytes_to_write)?;

        let mut writer = Writer::new(&place, &relocation, staging, &survey);
        writer.synchronize()?;
        writer.replace(worktree.project, checkout)?;
        let guarded = writer.into_guarded();
        for (original, copied) in &survey.repositories {
            repository::make(original, copied, &relocation)?;
        }

        let root =
            relocation.path(&worktree.project.root).ok_or("the project is not in the copy")?;
        let folder = worktree.environment.resolve(&root, staging.cwd.unwrap_or("").trim());
        escapes::check_folder(&folder, &copy)?;
        let mut environment =
            variables::for_run(worktree.environment, &relocation, &place, &folder);

        let project = Project { root };
        let commands = Commands::read(staging.command, &folder, &project, &snapshot);
        escapes::check_programs(&commands)?;
        escapes::check_paths(staging.command, &commands, &environment, &relocation)?;

        let mut dependencies_changed_at = survey.dependencies_changed_at;
        if let Some(pythons) =
            Pythons::of(worktree, &snapshot, staging.cwd, &relocation, &place, &commands)
        {
            let changed_at = pythons.redirect(&mut environment, &survey.environments)?;
            dependencies_changed_at = dependencies_changed_at.max(changed_at);
        }
        programs::hide(&mut environment, &relocation, &place)?;

        Ok(Self {
            project,
            environment,
            is_cold: !place.has_run(staging),
            dependencies_changed_at,
            place,
            relocation,
            compiled: survey
                .compiled
                .iter()
                .map(|path| Compiled::at(path, &copy, &commands))
                .collect(),
            too_large: survey.too_large,
            bytes: survey.bytes,
            _guarded: guarded,
            _lock: lock,
        })
    }

    /// Says why the run that printed `output` cannot be trusted, if it shows a sign of that.
    pub fn doubt(&self, output: &str) -> Option<String> {
        if self.relocation.is_named_in(output.as_bytes()) {
            return Some("the run in the copy reached the checkout's own files".to_owned());
        }
        if self.place.mark_of_escape().exists() {
            return Some("the run calls a program that is installed from the checkout".to_owned());
        }
        if let Some(doubt) = self.compiled.iter().find_map(|compiled| compiled.doubt(output)) {
            return Some(doubt);
        }
        escapes::missing_data(output, &self.too_large)
    }
}

impl Drop for ScratchCopy {
    fn drop(&mut self) {
        room::note_size(&self.place, self.bytes);
    }
}

/// Whether `command`, or a script behind it, may change the Python environment in which it runs.
pub fn may_install(worktree: &Worktree<'_>, folder: &Path, command: &str) -> bool {
    let Ok(snapshot) = worktree.snapshot() else { return true };
    python::installs(&Commands::read(command, folder, worktree.project, &snapshot))
}

/// The folder that is copied. It is the whole repository, unless that ignores the project.
fn top_of<'a>(worktree: &Worktree<'a>, snapshot: &Snapshot) -> &'a Path {
    let project = &worktree.project.root;
    let is_part_of_repository = snapshot
        .files()
        .any(|file| file.tracking != Tracking::Untracked || file.name.starts_with("../"));
    match Location::repository(worktree.environment, project) {
        Some(repository) if is_part_of_repository => repository,
        _ => project,
    }
}
