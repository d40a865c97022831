//! What a clone may lack of a branch, and the command that fetches it. What is not there would pass unseen.

use crate::base::problem::{Problem, Result};
use crate::base::{git, text};
use crate::worktree::Worktree;
use crate::worktree::history::{Range, one_on_each_line};

const USUAL_REMOTE: &str = "origin";

pub struct Kind {
    is_shallow: bool,
    is_sparse: bool,
    /// The remote from which a partial clone fetches each file when it is first needed.
    promisor: Option<String>,
}

impl Kind {
    pub fn of(worktree: &Worktree<'_>) -> Result<Self> {
        let shallow = worktree
            .ask_git(&["rev-parse", "--is-shallow-repository"], "")
            .map_err(|failure| worktree.git_problem(&failure))?;
        let mut kind =
            Self { is_shallow: shallow.trim() == "true", is_sparse: false, promisor: None };

        let keys = r"^(core\.sparsecheckout|remote\..*\.promisor)$";
        let question = ["config", "--type=bool", "--get-regexp", keys];
        let settings = git::run(worktree.environment, &worktree.project.root, &question)
            .map_err(|failure| worktree.git_problem(&failure))?;
        for (key, value) in settings.stdout.lines().filter_map(|line| line.rsplit_once(' ')) {
            let remote = key.strip_prefix("remote.").and_then(|key| key.strip_suffix(".promisor"));
            match remote {
                Some(remote) if value == "true" => kind.promisor = Some(remote.to_owned()),
                Some(_) => {}
                None => kind.is_sparse = value == "true",
            }
        }
        Ok(kind)
    }

    /// The id of the commit that `name` stands for.
    pub fn require_base(&self, worktree: &Worktree<'_>, name: &str) -> Result<String> {
        refuse_ambiguous(worktree, name)?;
        commit_named(worktree, name).ok_or_else(|| {
            let cause = format!("git cannot find the commit {}", text::code_span(name));
            Problem::new(cause, self.way_to_get(worktree, name))
        })
    }

    fn way_to_get(&self, worktree: &Worktree<'_>, name: &str) -> String {
        let remotes = remotes(worktree);
        let remote = usual_among(&remotes);
        let in_remote = format!("{remote}/{name}");
        if commit_named(worktree, &in_remote).is_some() {
            return format!("Use `--base {}`.", text::shell_word(&in_remote));
        }

        let is_name = !(name.is_empty() || name.starts_with('-') || name.ends_with('/'));
        let is_ancestor = name.contains(['~', '^']);
        if self.is_shallow && is_ancestor {
            return way_to_unshallow(worktree);
        }
        if !is_name || is_ancestor || remotes.is_empty() {
            return "Name a branch or a commit that is here.".to_owned();
        }

        // A clone of one branch gets no other, unless it is told where to put it.
        let is_id = name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (remote, wanted) = match name.split_once('/') {
            Some((remote, branch)) if remotes.iter().any(|known| known == remote) => {
                (remote, format!("{branch}:refs/remotes/{name}"))
            }
            _ if is_id => (remote, name.to_owned()),
            _ => (remote, format!("{name}:{name}")),
        };
        let depth = if self.is_shallow { " --unshallow" } else { "" };
        format!(
            "Run `git fetch{depth} {} {}`.",
            text::shell_word(remote),
            text::shell_word(&wanted)
        )
    }

    pub fn without_merge_base(&self, worktree: &Worktree<'_>, name: &str) -> Problem {
        let shown = text::code_span(name);
        if self.is_shallow {
            let cause = format!("this shallow clone has no commit that {shown} and HEAD share");
            return Problem::new(cause, way_to_unshallow(worktree));
        }
        let cause = format!("{shown} and HEAD have no commit in common");
        Problem::new(cause, "Name the branch from which this one was made.")
    }

    /// `has_first_commit` says that a commit in the range has no parent.
    pub fn require_all_of(
        &self,
        worktree: &Worktree<'_>,
        base_tip: &str,
        range: &Range,
        has_first_commit: bool,
    ) -> Result<()> {
        if self.is_shallow && has_first_commit {
            let cause = "this shallow clone lacks some of the branch's history";
            return Err(Problem::new(cause, way_to_unshallow(worktree)));
        }
        if self.is_sparse {
            let cause = "this sparse checkout lacks some of the branch's files";
            return Err(Problem::new(cause, "Run `git sparse-checkout disable`."));
        }
        let Some(remote) = &self.promisor else { return Ok(()) };

        let commits = range.commits.iter().chain(&range.outside_parents).map(String::as_str);
        let asked = one_on_each_line(commits.chain([base_tip, &range.merge_base]));
        let listing =
            ["rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", "--stdin"];
        let missing =
            worktree.ask_git(&listing, asked).map_err(|failure| worktree.git_problem(&failure))?;
        if missing.is_empty() {
            return Ok(());
        }
        Err(Problem::new(
            "this partial clone lacks earlier versions of the branch's files",
            format!("Run `git fetch --refetch --no-filter {}`.", text::shell_word(remote)),
        ))
    }
}

/// Git would take a tag for a branch of the same name, and the tag may be on the very commit that is to be judged.
fn refuse_ambiguous(worktree: &Worktree<'_>, name: &str) -> Result<()> {
    let meanings = ["remotes", "heads", "tags"].map(|kind| format!("refs/{kind}/{name}"));
    let mut listing = vec!["for-each-ref", "--format=%(refname)"];
    listing.extend(meanings.iter().map(String::as_str));
    let answer =
        worktree.ask_git(&listing, "").map_err(|failure| worktree.git_problem(&failure))?;
    let mut found = meanings.iter().filter(|full| answer.lines().any(|line| line == *full));
    let (Some(usual), Some(other)) = (found.next(), found.next()) else { return Ok(()) };
    Err(Problem::new(
        format!("{} can mean {usual} or {other}", text::code_span(name)),
        format!("Use `--base {}`.", text::shell_word(usual)),
    ))
}

fn commit_named(worktree: &Worktree<'_>, name: &str) -> Option<String> {
    let commit = format!("{name}^{{commit}}");
    let id = worktree.ask_git(&["rev-parse", "--verify", "--end-of-options", &commit], "").ok()?;
    Some(id.trim().to_owned())
}

fn way_to_unshallow(worktree: &Worktree<'_>) -> String {
    let remote = text::shell_word(usual_among(&remotes(worktree)));
    format!("Run `git fetch --unshallow {remote}`. On GitHub, give the checkout `fetch-depth: 0`.")
}

/// They only choose the words of a message, so a failure reads as none.
fn remotes(worktree: &Worktree<'_>) -> Vec<String> {
    match worktree.ask_git(&["remote"], "") {
        Ok(answer) => answer.lines().map(str::to_owned).collect(),
        Err(_) => Vec::new(),
    }
}

fn usual_among(remotes: &[String]) -> &str {
    match remotes {
        [only] => only,
        _ => USUAL_REMOTE,
    }
}
