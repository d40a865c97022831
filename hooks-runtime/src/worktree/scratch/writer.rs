//! Carries out what a survey found, and then puts the replacements in.
//!
//! Whatever is written gets a new time, so that no build takes it for what was there before.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::disk::{self, Temporary, cannot_copy};
use super::kinds;
use super::place::Place;
use super::record::{self, Entry};
use super::relocation::Relocation;
use super::staging::{Content, Replacement, Staging};
use super::survey::{Role, Step, Survey, Work};
use crate::base::files::{self, Stamp};
use crate::base::git::stat::Stat;
use crate::base::limits::MB;
use crate::project::Project;

/// A larger file is not searched for the checkout's path.
const LARGEST_REWRITTEN_FILE: u64 = 8 * MB;
/// Ignored files are older than the others by this much, so that `make` builds them from the copy's sources.
const HEAD_START: Duration = Duration::from_millis(1);

pub struct Writer<'a> {
    place: &'a Place,
    relocation: &'a Relocation,
    staging: &'a Staging<'a>,
    survey: &'a Survey,
    started_at: SystemTime,
    entries: Vec<Entry>,
    guarded: Temporary,
}

impl<'a> Writer<'a> {
    pub fn new(
        place: &'a Place,
        relocation: &'a Relocation,
        staging: &'a Staging<'a>,
        survey: &'a Survey,
    ) -> Self {
        Self {
            place,
            relocation,
            staging,
            survey,
            started_at: SystemTime::now(),
            entries: survey.unchanged.clone(),
            guarded: Temporary(survey.guarded.iter().cloned().collect()),
        }
    }

    /// What was copied before a failure or the deadline is recorded too, so that the next try goes on from there.
    pub fn synchronize(&mut self) -> Result<(), String> {
        let done = self.survey.work.iter().try_for_each(|work| self.carry_out(work));
        record::save(&self.place.record(), std::mem::take(&mut self.entries))?;
        done
    }

    pub fn into_guarded(self) -> Temporary {
        self.guarded
    }

    fn carry_out(&mut self, work: &Work) -> Result<(), String> {
        if work.steps.iter().any(|(name, _)| is_python(name.as_ref())) {
            forget_bytecode(&work.copied).map_err(cannot_copy(&work.original))?;
        }
        for (name, step) in &work.steps {
            self.staging.check_time()?;
            let original = work.original.join(name);
            let copied = work.copied.join(name);
            self.take_step(step, &original, &copied).map_err(cannot_copy(&original))?;
        }
        Ok(())
    }

    fn take_step(&mut self, step: &Step, original: &Path, copied: &Path) -> io::Result<()> {
        disk::remove(copied)?;
        match step {
            Step::Remove => Ok(()),
            Step::MakeFolder => fs::create_dir(copied),
            Step::Link => self.link(original, &original.read_link()?, copied),
            Step::LinkToCargoTarget => {
                disk::make_folder(&self.place.cargo())?;
                // Only a command that names the folder needs the link, and not all users of Windows may make one.
                let linked = disk::make_link(&self.place.cargo(), copied, true);
                if cfg!(windows) { Ok(()) } else { linked }
            }
            Step::Copy(role) => match self.copy(*role, original, copied) {
                // Logs come and go, and the proof may no more read a file than we may.
                Err(error) if *role == Role::Ignored && is_out_of_reach(&error) => Ok(()),
                copied => copied,
            },
        }
    }

    fn copy(&mut self, role: Role, original: &Path, copied: &Path) -> io::Result<()> {
        let metadata = original.symlink_metadata()?;
        let stamp = Stamp::of(&metadata);
        let is_settled = record::is_settled(stamp);
        if metadata.is_symlink() {
            disk::make_link(&original.read_link()?, copied, original.is_dir())?;
        } else {
            if let Some(bytes) = self.rewritten(role, original, &metadata)? {
                disk::write_new(copied, &bytes, Stat::of(&metadata).is_executable)?;
            } else {
                fs::copy(original, copied)?;
            }
            disk::set_time(copied, self.time_for(role))?;
        }
        if is_settled && !self.survey.guarded.contains(copied) {
            self.entries.push(record::entry(original, stamp, &copied.symlink_metadata()?));
        }
        Ok(())
    }

    /// `None` if the file is copied as it is.
    fn rewritten(
        &self,
        role: Role,
        path: &Path,
        metadata: &Metadata,
    ) -> io::Result<Option<Vec<u8>>> {
        let is_dependency = role == Role::Dependency;
        if metadata.len() > LARGEST_REWRITTEN_FILE
            || (is_dependency && !kinds::may_hold_paths(path))
        {
            return Ok(None);
        }
        let bytes = fs::read(path)?;
        if is_dependency {
            return Ok(self.relocation.installed_file(path, &bytes));
        }
        self.relocation.project_file(path, &bytes)
    }

    fn time_for(&self, role: Role) -> SystemTime {
        if role == Role::Ignored { self.started_at } else { self.started_at + HEAD_START }
    }

    /// Makes at `copied` what a link to `target` is at `original`.
    fn link(&self, original: &Path, target: &Path, copied: &Path) -> io::Result<()> {
        let spelled = original.with_file_name("").join(target);
        let real = files::canonical(&spelled);
        let plain = files::without_dots(&spelled);
        let moved = self.relocation.path(&plain).or_else(|| self.relocation.path(&real));
        if moved.is_none() && self.relocation.lies_below(&real) {
            return Err(io::Error::other("it links to a folder that holds the checkout"));
        }
        // A target that is named as it was keeps its meaning to a Python environment, which goes by such names.
        let outside = if target.has_root() { target.to_owned() } else { real.clone() };
        disk::make_link(&moved.unwrap_or(outside), copied, real.is_dir())
    }

    pub fn replace(&mut self, project: &Project, checkout: &Path) -> Result<(), String> {
        // What is absent may make way for a file or a folder of the same name.
        let (absent, present): (Vec<&Replacement>, Vec<&Replacement>) =
            (self.staging.replacements.iter())
                .partition(|replacement| replacement.content == Content::Absent);
        for Replacement { name, content } in absent.into_iter().chain(present) {
            let original = files::without_dots(&project.path(name));
            let Some(copied) =
                self.relocation.path(&original).filter(|_| is_below(&original, checkout))
            else {
                return Err(format!("{name} is not in the project"));
            };
            match content {
                Content::Absent => self.take_out(&copied),
                Content::File { bytes, is_executable } => {
                    self.put_file(&original, &copied, bytes, *is_executable)
                }
            }
            .map_err(cannot_copy(&original))?;
        }
        Ok(())
    }

    fn put_file(
        &mut self,
        original: &Path,
        copied: &Path,
        bytes: &[u8],
        is_executable: bool,
    ) -> io::Result<()> {
        self.clear_way(copied)?;
        if (self.staging.is_guarded)(original) {
            self.guarded.0.push(copied.to_owned());
        }
        let rewritten = self.relocation.project_file(original, bytes)?;
        disk::write_new(copied, rewritten.as_deref().unwrap_or(bytes), is_executable)?;
        disk::set_time(copied, self.time_for(Role::Source))
    }

    /// Afterwards only real folders lead to `copied`, and nothing is there.
    fn clear_way(&self, copied: &Path) -> io::Result<()> {
        let folders = self.folders_above(copied);
        for folder in folders.iter().rev() {
            disk::make_folder(folder)?;
        }
        if let Some(folder) = folders.first() {
            forget_bytecode(folder)?;
        }
        disk::remove(copied)
    }

    /// The folders that this leaves empty go too, since Python would import one.
    fn take_out(&self, copied: &Path) -> io::Result<()> {
        let folders = self.folders_above(copied);
        if folders.iter().any(|folder| folder.is_symlink() || !folder.is_dir()) {
            return Ok(());
        }
        self.clear_way(copied)?;
        let Some((_top, inner)) = folders.split_last() else { return Ok(()) };
        for folder in inner {
            if !files::is_empty_folder(folder) {
                break;
            }
            fs::remove_dir(folder)?;
        }
        Ok(())
    }

    /// From the nearest up to the copy's top.
    fn folders_above(&self, copied: &Path) -> Vec<PathBuf> {
        let tree = self.place.tree();
        let above = copied.ancestors().skip(1).take_while(|folder| is_below(folder, &tree));
        above.map(Path::to_owned).collect()
    }
}

fn is_below(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "py")
}

/// Python takes bytecode for fresh if its source has the same size, and a time in the same second.
fn forget_bytecode(folder: &Path) -> io::Result<()> {
    disk::remove(&folder.join(kinds::BYTECODE))
}

fn is_out_of_reach(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}
