//! Which branch a checkout is on. Git is asked only where its `HEAD` file does not say.

use std::path::Path;

use super::environment::Environment;
use super::problem::Result;
use super::process::RunFailure;
use super::{checkout, files, git};

/// A repository that keeps its references in a reftable has only this in its `HEAD` file.
const HEAD_IN_REFTABLE: &str = "ref: refs/heads/.invalid";

/// The branch that the checkout at `root` is on. It is `None` when `HEAD` is detached.
pub fn of_checkout(environment: &Environment, root: &Path) -> Result<Option<String>, RunFailure> {
    let head = match files::read_text(&checkout::git_dir(root).join("HEAD")) {
        Ok(Some(head)) if head.trim() != HEAD_IN_REFTABLE => head,
        _ => return from_git(environment, root),
    };
    Ok(head.strip_prefix("ref: refs/heads/").map(|name| name.trim().to_owned()))
}

fn from_git(environment: &Environment, root: &Path) -> Result<Option<String>, RunFailure> {
    let answer = git::run(environment, root, &["symbolic-ref", "--quiet", "HEAD"])?;
    match answer.exit_code {
        Some(0) => Ok(answer.stdout.trim().strip_prefix("refs/heads/").map(str::to_owned)),
        Some(1) => Ok(None),
        _ => Err(RunFailure::CannotRun(answer.stderr.trim().to_owned())),
    }
}
