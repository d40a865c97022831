//! Finds a branch's base, and the config by which that judges it. A branch cannot weaken what it does not supply.

use std::path::Path;
use std::thread;

use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files};
use crate::checks::Runner;
use crate::project::{CONFIG_FILE, Project};
use crate::settings::{Config, Loaded, store};
use crate::worktree::branch::Branch;
use crate::worktree::{Worktree, stored};

pub struct Base {
    pub project: Project,
    pub branch: Branch,
    pub config: Config,
    /// What was ignored in that config.
    pub warnings: Vec<Problem>,
    pub(super) source: ConfigSource,
}

pub(super) enum ConfigSource {
    Base,
    /// This says why the base's will not do.
    Branch(String),
    /// Likewise, and there are no proofs or guards.
    Nowhere(String),
}

impl Base {
    /// The base `name` of the branch in the working folder, whose usual project is `here`. Nothing has to be
    /// installed there.
    pub fn find(here: &Worktree<'_>, name: &str) -> Result<Self> {
        thread::scope(|scope| {
            // It is needed next, and keeps any failure for then.
            scope.spawn(|| here.snapshot());
            Self::with_config(here, Branch::find(here, name)?)
        })
    }

    /// For the base's project, which is nearly always `here`.
    pub fn runner<'a>(&'a self, here: &Worktree<'a>) -> Runner<'a> {
        if self.project == *here.project {
            Runner::beside(here)
        } else {
            Runner::new(here.environment, &self.project)
        }
    }

    fn with_config(here: &Worktree<'_>, branch: Branch) -> Result<Self> {
        let environment = here.environment;
        let project = project_in(here, &branch.base_tip)?.unwrap_or_else(|| here.project.clone());
        let worktree = Worktree::new(environment, &project);
        let (Loaded { config, warnings }, source) = match config_in(&worktree, &branch.base_tip) {
            Ok(loaded) => (loaded, ConfigSource::Base),
            Err(problem) => {
                let why = in_words(&project, &problem);
                if project.path(CONFIG_FILE).exists() {
                    (store::open(environment, &project)?.load()?, ConfigSource::Branch(why))
                } else {
                    (Loaded::default(), ConfigSource::Nowhere(why))
                }
            }
        };
        Ok(Self { project, branch, config, warnings, source })
    }

    /// The text of a file beside the config, from the same version as that.
    pub(super) fn text_of(&self, worktree: &Worktree<'_>, path: &Path) -> Result<Option<String>> {
        if !matches!(self.source, ConfigSource::Base) {
            return files::read_text(path);
        }
        let bytes = stored::file_in(worktree, &self.branch.base_tip, path)?;
        bytes.map(|bytes| files::decode(path, bytes)).transpose()
    }
}

/// The nearest folder at or above the working one in which `commit` has a config. The branch may have removed it.
fn project_in(worktree: &Worktree<'_>, commit: &str) -> Result<Option<Project>> {
    let Some(root) = checkout::root(&worktree.project.root) else { return Ok(None) };
    let here = files::canonical(&worktree.environment.working_dir);
    for folder in here.ancestors().take_while(|folder| folder.starts_with(root)) {
        if stored::blob_in(worktree, commit, &folder.join(CONFIG_FILE))?.is_some() {
            return Ok(Some(Project::at(folder)));
        }
    }
    Ok(None)
}

pub(super) fn config_in(worktree: &Worktree<'_>, commit: &str) -> Result<Loaded> {
    store::load_version(worktree.environment, worktree.project, |path| {
        stored::file_in(worktree, commit, path)?
            .ok_or_else(|| Problem::in_file(path, "it is not committed there", "Commit it."))
    })
}

/// A path of the machine has no place in a pull request.
pub(super) fn in_words(project: &Project, problem: &Problem) -> String {
    let Some(place) = problem.place.as_deref().map(Path::new) else { return problem.cause.clone() };
    let shown = match place.file_name() {
        Some(file) if !place.starts_with(&project.root) => file.to_string_lossy().into_owned(),
        _ => project.display(place),
    };
    format!("{shown}: {}", problem.cause)
}
