//! The audit: a project's own checks of its health, run on request and before a stop.

use super::builtin::{self, Subject};
use super::outcome::Outcome;
use super::runner::Runner;
use crate::settings::Check;
use crate::settings::check::Method;
use crate::worktree::Diff;

/// Runs checks one by one. The built-ins share one reading of the store.
pub struct Audit<'a> {
    subject: Subject<'a>,
}

impl<'a> Audit<'a> {
    /// `diff` is what the turn under way has changed, if there is one. Other changes are not the agent's to
    /// answer for.
    pub fn new(runner: &'a Runner<'a>, diff: Option<&'a Diff>) -> Self {
        Self { subject: Subject::new(runner, diff) }
    }

    pub fn run(&self, check: &Check) -> Outcome {
        match &check.method {
            Method::Builtin(wanted) => builtin::run(&self.subject, check, wanted),
            _ => self.subject.runner.check(check),
        }
    }
}
