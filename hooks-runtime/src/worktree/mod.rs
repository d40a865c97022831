//! The files of one checkout as they are now.

pub mod commits;
pub mod history;
pub mod scan;
pub mod scope;
pub mod snapshot;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::base::environment::Environment;
use crate::base::git;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::project::Project;
use snapshot::Snapshot;

/// It only looks: nothing here writes to the checkout, or runs a command of the project's.
#[derive(Debug)]
pub struct Worktree<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    latest: Mutex<Option<Result<Arc<Snapshot>>>>,
}

impl<'a> Worktree<'a> {
    pub fn new(environment: &'a Environment, project: &'a Project) -> Self {
        Self { environment, project, latest: Mutex::new(None) }
    }

    /// The files are looked at once, and again only after [`Self::forget`].
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.latest()
            .get_or_insert_with(|| Snapshot::take(self.environment, self.project).map(Arc::new))
            .clone()
    }

    /// Whoever may have changed a file calls this.
    pub fn forget(&self) {
        *self.latest() = None;
    }

    /// All that git prints in the project's root, when it is given `input`.
    pub fn ask_git(
        &self,
        arguments: &[&str],
        input: impl Into<Vec<u8>>,
    ) -> Result<String, RunFailure> {
        git::answer(self.environment, &self.project.root, arguments, input)
    }

    fn latest(&self) -> MutexGuard<'_, Option<Result<Arc<Snapshot>>>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
