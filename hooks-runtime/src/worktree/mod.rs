//! The files of a checkout: what they hold now, and what has changed since an earlier moment.
//!
//! A [`snapshot`] names the content of every file. A [`Diff`] lies between two of a snapshot, a commit and the
//! present. [`history`] tells which commits were made in between, and [`scan`] which lines were added.
//! A [`branch`] has both, since it left its base.

mod baseline;
pub mod branch;
pub mod commits;
mod diff;
pub mod earlier;
pub mod history;
pub mod scan;
pub mod scope;
pub mod scratch;
pub mod snapshot;
pub mod stored;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::process::RunFailure;
use crate::base::{checkout, git};
use crate::project::Project;
use history::Mark;
use snapshot::Snapshot;

pub use baseline::Baseline;
pub use diff::{Diff, Span};

/// It only looks: nothing here writes to the checkout, or runs a command of the project's.
#[derive(Debug)]
pub struct Worktree<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    latest: Mutex<Option<Result<Arc<Snapshot>>>>,
    mark: Mutex<Option<Mark>>,
}

impl<'a> Worktree<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self { environment, project, latest: Mutex::new(None), mark: Mutex::new(None) }
    }

    /// The files are looked at once, and again only after [`Self::forget`].
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        locked(&self.latest)
            .get_or_insert_with(|| Snapshot::take(self.environment, self.project).map(Arc::new))
            .clone()
    }

    /// Where the repository stands, which is also looked at once. It is `None` outside git.
    pub fn mark(&self) -> Option<Mark> {
        self.is_in_git().then(|| locked(&self.mark).get_or_insert_with(|| Mark::now(self)).clone())
    }

    /// Whoever may have changed a file calls this.
    pub fn forget(&self) {
        *locked(&self.latest) = None;
        *locked(&self.mark) = None;
    }

    /// All that git prints in the project's root, when it is given `input`.
    pub fn ask_git(
        &self,
        arguments: &[&str],
        input: impl Into<Vec<u8>>,
    ) -> Result<String, RunFailure> {
        git::answer(self.environment, &self.project.root, arguments, input)
    }

    /// The names of the modified, staged and untracked files. Git names only the folder of a submodule, whichever
    /// of its files has changed.
    pub fn uncommitted(&self) -> Result<Vec<String>, RunFailure> {
        let paths = git::uncommitted(self.environment, &self.project.root)?;
        Ok(paths.iter().map(|path| self.project.display(path)).collect())
    }

    pub fn is_in_git(&self) -> bool {
        checkout::root(&self.project.root).is_some()
    }

    /// The error for a failure of git here.
    pub fn git_problem(&self, failure: &RunFailure) -> Problem {
        git::problem(&self.project.root, failure)
    }
}

impl Clone for Worktree<'_> {
    fn clone(&self) -> Self {
        let latest = Mutex::new(locked(&self.latest).clone());
        Self { latest, mark: Mutex::new(locked(&self.mark).clone()), ..*self }
    }
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
