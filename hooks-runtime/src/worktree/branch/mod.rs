//! A branch: the commits and the changes by which a checkout differs from the base that it will be merged into.
//!
//! `clone` refuses a clone that lacks a part of that, and `changes` compares the present files with the merge base.

mod changes;
mod clone;

use super::Worktree;
use super::history::Range;
use crate::base::problem::{Problem, Result};
use crate::base::{branch, checkout, text};

pub use changes::{Changes, Uncommitted};

/// Where the default branch is looked for, in this order.
const DEFAULT_BRANCHES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];
/// GitHub checks a pull request out with a detached `HEAD`, and names its branch here.
const NAME_VARIABLE: &str = "GITHUB_HEAD_REF";

pub struct Branch {
    /// As the user wrote it.
    pub base_name: String,
    /// The commit that the base stands at now.
    pub base_tip: String,
    pub range: Range,
    /// One for each of the range's commits.
    pub messages: Vec<String>,
    /// When the merge base was committed, in microseconds since the Unix epoch.
    pub time: i64,
}

impl Branch {
    /// The branch of `HEAD`, from where it left `base_name`.
    pub fn find(worktree: &Worktree<'_>, base_name: &str) -> Result<Self> {
        if !worktree.is_in_git() {
            let shown = text::code_span(base_name);
            let cause = format!("the base {shown} cannot be found outside a git repository");
            return Err(Problem::new(cause, "Leave out `--base`."));
        }
        let clone = clone::Kind::of(worktree)?;
        let base_tip = clone.require_base(worktree, base_name)?;
        let Ok(merge_base) = worktree.ask_git(&["merge-base", &base_tip, "HEAD"], "") else {
            return Err(clone.without_merge_base(worktree, base_name));
        };

        let mut branch = Self {
            base_name: base_name.to_owned(),
            base_tip,
            range: Range { merge_base: merge_base.trim().to_owned(), ..Range::default() },
            messages: Vec::new(),
            time: 0,
        };
        let has_first_commit = branch.list_commits(worktree)?;
        clone.require_all_of(worktree, &branch.base_tip, &branch.range, has_first_commit)?;
        Ok(branch)
    }

    /// Returns whether one of them has no parent, which is how a shallow clone's history ends.
    fn list_commits(&mut self, worktree: &Worktree<'_>) -> Result<bool> {
        let not_base = format!("^{}", self.base_tip);
        let listing = [
            "rev-list",
            "--reverse",
            "--boundary",
            "--no-commit-header",
            "--format=%m%x09%H%x09%P%x09%ct%x09%B%x00",
            "HEAD",
            &not_base,
            "--",
        ];
        let answer =
            worktree.ask_git(&listing, "").map_err(|failure| worktree.git_problem(&failure))?;

        let mut has_first_commit = false;
        for record in answer.split('\0') {
            let fields: Vec<_> = record.trim_start().splitn(5, '\t').collect();
            let [mark, id, parents, seconds, message] = fields[..] else { continue };
            if id == self.range.merge_base {
                // Whatever was built after the start of time is otherwise left out of a copy.
                self.time = seconds.parse::<i64>().unwrap_or(0).saturating_mul(1_000_000);
            }
            if mark == "-" {
                self.range.outside_parents.push(id.to_owned());
            } else {
                has_first_commit |= parents.is_empty();
                self.range.commits.push(id.to_owned());
                self.messages.push(message.to_owned());
            }
        }
        Ok(has_first_commit)
    }
}

/// The name of the branch that is checked out. It is `None` if `HEAD` is detached, and nothing else names it.
pub fn name(worktree: &Worktree<'_>) -> Option<String> {
    let root = checkout::root(&worktree.project.root)?;
    let checked_out = branch::of_checkout(worktree.environment, root).ok().flatten();
    let from_ci = worktree.environment.get(NAME_VARIABLE).filter(|name| !name.is_empty());
    checked_out.or(from_ci.map(str::to_owned))
}

/// The name of the default branch, if another is checked out and has commits of its own.
pub fn default_behind(worktree: &Worktree<'_>) -> Option<String> {
    if !worktree.is_in_git() {
        return None;
    }
    let format = "--format=%(refname) %(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)";
    let listing = [&["for-each-ref", format], DEFAULT_BRANCHES.as_slice()].concat();
    let answer = worktree.ask_git(&listing, "").ok()?;
    let (_, default) = DEFAULT_BRANCHES.iter().find_map(|wanted| {
        answer.lines().filter_map(|line| line.split_once(' ')).find(|(found, _)| found == wanted)
    })?;

    let short = default.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/");
    if name(worktree).as_deref() == Some(short.trim_start_matches("origin/")) {
        return None;
    }
    let own_commit =
        worktree.ask_git(&["rev-list", "-1", "HEAD", &format!("^{default}"), "--"], "").ok()?;
    (!own_commit.is_empty()).then(|| short.to_owned())
}
