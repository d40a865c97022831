//! Built-in checks of the git repository. Their messages state what is so and give no order,
//! because whether to commit or push is the user's decision.

use std::path::PathBuf;

use super::{AuditCheck, Finding, Outcome, Subject, none_of};
use crate::base::process::RunFailure;
use crate::base::{checkout, git};

pub fn clean(subject: &Subject, _: &AuditCheck) -> Outcome {
    let files = uncommitted(subject)?;
    none_of(files.iter().map(|path| subject.runner.worktree.project.display(path)), "uncommitted")
}

pub fn pushed(subject: &Subject, _: &AuditCheck) -> Outcome {
    if ask(subject, &["remote"])?.trim().is_empty() {
        return Err(Finding::Skipped("the repository has no remote".to_owned()));
    }
    let count = ["rev-list", "--count", "--ignore-missing", "HEAD", "--not", "--remotes", "--"];
    match ask(subject, &count)?.trim() {
        "0" => Ok("every commit is on a remote".to_owned()),
        count => Err(Finding::Failed(format!("commits that are on no remote: {count}"))),
    }
}

pub(super) fn uncommitted(subject: &Subject) -> Result<Vec<PathBuf>, Finding> {
    require_git(subject)?;
    git::uncommitted(subject.runner.worktree.environment, &subject.runner.worktree.project.root)
        .map_err(git_failed)
}

/// Runs git in the project's root and returns what it prints.
pub(super) fn ask(subject: &Subject, arguments: &[&str]) -> Result<String, Finding> {
    require_git(subject)?;
    git::answer(
        subject.runner.worktree.environment,
        &subject.runner.worktree.project.root,
        arguments,
        "",
    )
    .map_err(git_failed)
}

pub(super) fn git_failed(failure: RunFailure) -> Finding {
    Finding::Failed(format!("git: {failure}"))
}

pub(super) fn require_git(subject: &Subject) -> Result<(), Finding> {
    if checkout::root(&subject.runner.worktree.project.root).is_none() {
        return Err(Finding::Skipped("this is not a git repository".to_owned()));
    }
    let git = subject.runner.worktree.environment.find_program("git");
    git.map(drop).ok_or_else(|| Finding::Skipped("git is not on PATH".to_owned()))
}
