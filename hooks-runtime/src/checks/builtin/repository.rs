//! Built-in checks of the git repository. Their messages state what is so and give no order,
//! because whether to commit or push is the user's decision.

use super::{Fault, Finding, Options, Subject, none_of};
use crate::base::problem::Result;
use crate::base::process::RunFailure;

pub fn clean(subject: &Subject, _: &Options) -> Finding {
    require_git(subject)?;
    none_of(subject.runner.worktree.uncommitted().map_err(git_failed)?, "uncommitted")
}

pub fn pushed(subject: &Subject, _: &Options) -> Finding {
    if ask(subject, &["remote"])?.trim().is_empty() {
        return Err(Fault::NothingToCheck("the repository has no remote".to_owned()));
    }
    let count = ["rev-list", "--count", "--ignore-missing", "HEAD", "--not", "--remotes", "--"];
    match ask(subject, &count)?.trim() {
        "0" => Ok("every commit is on a remote".to_owned()),
        count => Err(Fault::Failed(format!("commits that are not pushed to any remote: {count}"))),
    }
}

/// Runs git in the project's root and returns what it prints.
pub(super) fn ask(subject: &Subject, arguments: &[&str]) -> Result<String, Fault> {
    require_git(subject)?;
    subject.runner.worktree.ask_git(arguments, "").map_err(git_failed)
}

pub(super) fn git_failed(failure: RunFailure) -> Fault {
    Fault::Failed(format!("git: {failure}"))
}

pub(super) fn require_git(subject: &Subject) -> Result<(), Fault> {
    let worktree = &subject.runner.worktree;
    if !worktree.is_in_git() {
        return Err(Fault::NothingToCheck("this is not a git repository".to_owned()));
    }
    if worktree.environment.find_program("git").is_none() {
        return Err(Fault::NothingToCheck("git is not on PATH".to_owned()));
    }
    Ok(())
}
