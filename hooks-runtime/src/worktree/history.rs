//! Which commits a turn made itself, and which it only visited, merged or pulled.
//!
//! The commits themselves cannot tell: a pulled one may be new, and one of the turn's own may be
//! pushed already. The log that git keeps of the moves of `HEAD` can.
//!
//! A failure of git never lets a change off. A question that finds the turn's work passes the failure on. One that
//! could only excuse some of that work goes through [`lines_if_any`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::Worktree;
use super::snapshot::{Change, Naming};
use crate::base::files::Stamp;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::{checkout, git, names, text};

const MOST_MOVES: usize = 1_000;
const MOST_BRANCHES: usize = 50;
const MOST_NAMES_ASKED: usize = 50;

/// Where the repository stood when a turn began.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// There is none before the first commit.
    pub head: Option<String>,
    /// The commits at the ends of its branches.
    pub branches: Vec<String>,
    /// The newest comes first.
    pub stashes: Vec<String>,
    /// A digest of the newest entry in the log of `HEAD`.
    last_move: Option<String>,
    /// A stamp of the file that holds that log, if git keeps one.
    log_stamp: Option<Stamp>,
}

/// The commits of a branch that its base lacks.
#[derive(Debug, Clone, Default)]
pub struct Range {
    pub merge_base: String,
    /// Oldest first.
    pub commits: Vec<String>,
    /// Those of their parents that the base has: where the branch began, and what it has merged since.
    pub outside_parents: Vec<String>,
}

/// A version of a file in one of the turn's commits. The blob of a deleted file is all zeros.
pub struct CommittedFile {
    pub commit: String,
    pub name: String,
    pub blob: String,
}

/// An entry in the log of `HEAD`.
struct Move {
    digest: String,
    commit: String,
    parents: Vec<String>,
    makes_commit: bool,
    is_reset: bool,
}

/// A version of a file in a commit.
pub struct StoredFile {
    pub name: String,
    pub blob: String,
}

impl Mark {
    /// Whatever git cannot tell is left out, and then only more of the history counts as the turn's.
    pub fn now(worktree: &Worktree<'_>) -> Self {
        let stashes = ["rev-list", "--walk-reflogs", "--max-count=200", "refs/stash", "--"];
        Self {
            log_stamp: log_stamp(worktree),
            head: head(worktree).unwrap_or(None),
            branches: lines_if_any(worktree, &["rev-parse", "--branches"], ""),
            stashes: lines_if_any(worktree, &stashes, ""),
            last_move: match moves(worktree, 1).as_deref() {
                Ok([newest]) => Some(newest.digest.clone()),
                _ => None,
            },
        }
    }

    /// Moves the mark back to when its worktree was made, and returns the commit that it had then.
    pub fn go_back_to_creation(
        &mut self,
        worktree: &Worktree<'_>,
    ) -> Result<Option<String>, RunFailure> {
        if head(worktree)?.is_none() {
            return Ok(None);
        }
        let Some(first) = moves(worktree, MOST_MOVES)?.pop() else { return Ok(None) };

        self.head = Some(first.commit);
        self.last_move = Some(first.digest);
        self.log_stamp = None;
        Ok(self.head.clone())
    }

    /// The ends of the history that was there, each on a line of its own after `prefix`.
    fn ends(&self, prefix: &str) -> String {
        self.head.iter().chain(&self.branches).map(|commit| format!("{prefix}{commit}\n")).collect()
    }

    /// Whether `HEAD` has surely not moved at all. This starts no process.
    pub fn is_current(&self, worktree: &Worktree<'_>) -> bool {
        self.log_stamp.is_some() && self.log_stamp == log_stamp(worktree)
    }

    /// Whether a reset has moved `HEAD` since. If git fails, that may be so.
    pub fn may_have_been_reset(&self, worktree: &Worktree<'_>) -> bool {
        !self.is_current(worktree)
            && self
                .moves_since(worktree)
                .map_or(true, |moves| moves.iter().any(|entry| entry.is_reset))
    }

    /// Newest first.
    fn moves_since(&self, worktree: &Worktree<'_>) -> Result<Vec<Move>, RunFailure> {
        let all = moves(worktree, MOST_MOVES)?.into_iter();
        Ok(all.take_while(|entry| Some(&entry.digest) != self.last_move.as_ref()).collect())
    }

    /// Whether `HEAD` has moved since, or a commit was made on another branch. If git fails, that may be so.
    pub fn is_behind(&self, worktree: &Worktree<'_>) -> bool {
        match head(worktree) {
            Ok(head) if head != self.head => true,
            Ok(_) => match History::since(worktree, Some(self)) {
                Ok(history) => !history.made.is_empty(),
                Err(_) => !self.is_current(worktree),
            },
            Err(_) => !self.is_current(worktree),
        }
    }
}

pub struct History<'a> {
    worktree: &'a Worktree<'a>,
    start: Start<'a>,
    moves: Vec<Move>,
    /// The commits that the turn made, oldest first.
    made: Vec<String>,
}

#[derive(Clone, Copy)]
enum Start<'a> {
    LastCommit,
    Mark(&'a Mark),
    /// The whole branch takes the place of a turn.
    Branch(&'a Range),
}

impl<'a> History<'a> {
    /// Without a mark, no commit counts as the turn's.
    pub fn since(worktree: &'a Worktree<'a>, mark: Option<&'a Mark>) -> Result<Self, RunFailure> {
        let start = mark.map_or(Start::LastCommit, Start::Mark);
        let mut history = Self { worktree, start, moves: Vec::new(), made: Vec::new() };
        let Some(mark) = mark else { return Ok(history) };
        // Before the first commit there is no history, and git refuses to be asked for it.
        let Some(head) = head(worktree)? else { return Ok(history) };

        history.moves = mark.moves_since(worktree)?;
        for entry in history.moves.iter().rev().filter(|entry| entry.makes_commit) {
            history.made.push(entry.commit.clone());
        }

        // A commit that is new and did not come from a remote was made here too. Git's log lacks it if
        // that happened in another worktree, or if git keeps no log.
        if Some(&head) != mark.head.as_ref() {
            let listing = [
                "rev-list",
                "--reverse",
                "--ignore-missing",
                "HEAD",
                "--stdin",
                "--not",
                "--remotes",
                "--tags",
                "FETCH_HEAD",
                "--",
            ];
            let mut unlogged = lines(worktree, &listing, &mark.ends("^"))?;
            unlogged.retain(|commit| !history.made.contains(commit));
            history.made.extend(unlogged.into_iter().take(MOST_MOVES));
        }
        Ok(history)
    }

    pub fn of_branch(worktree: &'a Worktree<'a>, range: &'a Range) -> Self {
        let made = range.commits.clone();
        Self { worktree, start: Start::Branch(range), moves: Vec::new(), made }
    }

    pub fn commits_made(&self) -> &[String] {
        &self.made
    }

    /// Whether `HEAD` went to a commit that the turn did not make, which brings other people's changes.
    pub fn has_visited_others(&self) -> bool {
        self.moves.is_empty() || self.moves.iter().any(|entry| self.is_visit(entry))
    }

    /// Whether its only such moves were resets that took commits away. That is the turn's own doing.
    pub fn has_only_gone_back(&self) -> bool {
        let Some(first) = self.first_commit() else { return false };
        let mut visits = self.moves.iter().filter(|entry| self.is_visit(entry)).peekable();
        visits.peek().is_some()
            && visits.all(|entry| {
                let question = ["merge-base", "--is-ancestor", &entry.commit, first];
                entry.is_reset && self.worktree.ask_git(&question, "").is_ok()
            })
    }

    /// The blob that the last such move brought for each of `changes`, where that is all other people's work and
    /// nobody had edited the file when the turn began.
    pub fn brought(&self, changes: &[&Change]) -> Result<Vec<StoredFile>, RunFailure> {
        let last_visit = self.moves.iter().position(|entry| self.is_visit(entry));
        let (Some(last_visit), Some(first)) = (last_visit, self.first_commit()) else {
            return Ok(Vec::new());
        };
        let mut at_start: HashMap<_, _> =
            changes.iter().map(|change| (change.name.as_str(), change.hash_before())).collect();
        for file in self.committed_files()? {
            if !self.moves[..last_visit].iter().any(|later| later.commit == file.commit) {
                at_start.remove(file.name.as_str());
            }
        }

        let names = at_start.keys().copied().collect();
        let committed: HashMap<_, _> =
            self.files_in(first, &names)?.into_iter().map(|file| (file.name, file.blob)).collect();
        let mut brought = self.files_in(&self.moves[last_visit].commit, &names)?;
        brought.retain(|file| {
            let earlier = committed.get(&file.name).map(String::as_str);
            at_start.get(file.name.as_str()) == Some(&earlier) && earlier != Some(&file.blob)
        });
        Ok(brought)
    }

    fn is_visit(&self, entry: &Move) -> bool {
        let is_merge = entry.parents.len() > 1;
        let is_elsewhere = Some(entry.commit.as_str()) != self.first_commit();
        is_merge || (is_elsewhere && !entry.makes_commit)
    }

    /// The commit at which the turn began, if there was one.
    pub fn first_commit(&self) -> Option<&str> {
        match self.start {
            Start::LastCommit => Some("HEAD"),
            Start::Mark(mark) => mark.head.as_deref(),
            Start::Branch(range) => Some(&range.merge_base),
        }
    }

    /// Those of the files `names` that `commit` has.
    pub fn files_in(
        &self,
        commit: &str,
        names: &HashSet<&str>,
    ) -> Result<Vec<StoredFile>, RunFailure> {
        let mut listing = vec!["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"];
        // Git compares each file with each name, so with many names it is faster to list all files.
        if names.len() <= MOST_NAMES_ASKED && names.iter().all(|name| name.is_ascii()) {
            listing.extend(names);
        }

        git::stream(
            self.worktree.environment,
            &self.worktree.project.root,
            &listing,
            "",
            |output| {
                let mut files = Vec::new();
                for entry in output.split(0) {
                    // An entry is `MODE TYPE ID`, a tab and the name.
                    if let Some((details, name)) = names::from_bytes(&entry?).split_once('\t')
                        && names.contains(name)
                        && let Some((_, blob)) = details.rsplit_once(' ')
                    {
                        files.push(StoredFile { name: name.to_owned(), blob: blob.to_owned() });
                    }
                }
                Ok(files)
            },
        )
    }

    /// The files in the turn's commits. A commit that was amended or reset away no longer counts. Only a branch has
    /// files outside the project.
    pub fn committed_files(&self) -> Result<Vec<CommittedFile>, RunFailure> {
        if self.made.is_empty() {
            return Ok(Vec::new());
        }
        let mut listing = vec!["diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--no-renames"];
        let project = &self.worktree.project.root;
        let mut naming = Naming::new(project, project);
        let mut dropped = HashSet::new();
        if matches!(self.start, Start::Branch(_)) {
            naming = Naming::from_checkout(project);
        } else {
            listing.push("--relative");
            let unreachable =
                ["rev-list", "--stdin", "--not", "HEAD", "--branches", "--tags", "--remotes", "--"];
            dropped.extend(lines_if_any(
                self.worktree,
                &unreachable,
                &one_on_each_line(&self.made),
            ));
        }
        let kept = self.made.iter().filter(|commit| !dropped.contains(*commit));
        let answer = self.worktree.ask_git(&listing, one_on_each_line(kept))?;

        let mut fields = answer.split_terminator('\0');
        let mut commit = "";
        let mut files = Vec::new();
        while let Some(field) = fields.next() {
            // A change ends in its new blob and its status, and the name follows it.
            let Some(blob) = field.rsplit(' ').nth(1) else {
                commit = field.trim();
                continue;
            };
            if let Some(name) = fields.next() {
                files.push(CommittedFile {
                    commit: commit.to_owned(),
                    name: naming.name_of(name),
                    blob: blob.to_owned(),
                });
            }
        }
        Ok(files)
    }

    /// Commits that are not the turn's own, from which a checkout, a merge, a cherry-pick, a rebase or a
    /// stash may have brought lines.
    pub fn other_commits(&self) -> BTreeSet<String> {
        // Only the base speaks for a branch. Its author can make any other ref.
        if let Start::Branch(range) = self.start {
            return range.outside_parents.iter().cloned().collect();
        }
        let mut commits: BTreeSet<_> = self.ends_of_other_branches().into_iter().collect();

        let mut names = String::from("MERGE_HEAD\nCHERRY_PICK_HEAD\nREBASE_HEAD\n");
        if let Start::Mark(mark) = self.start {
            // A stash keeps its untracked files in its third parent.
            names.extend(mark.stashes.iter().map(|stash| format!("{stash}\n{stash}^3\n")));
            let count = format!("--max-count={MOST_BRANCHES}");
            let rewritten = ["rev-list", &count, "--stdin", "--not", "--branches", "--"];
            commits.extend(lines_if_any(self.worktree, &rewritten, &mark.ends("")));
        }
        if let Ok(named) = commits_named(self.worktree, &names) {
            commits.extend(named);
        }

        for entry in &self.moves {
            commits.extend(entry.parents.iter().cloned());
            commits.insert(entry.commit.clone());
        }
        commits.retain(|commit| !self.made.contains(commit));
        commits
    }

    /// The newest of the branches that hold none of the turn's commits.
    fn ends_of_other_branches(&self) -> Vec<String> {
        let count = format!("--count={MOST_BRANCHES}");
        let not_ours: Vec<_> = self
            .made
            .iter()
            .take(MOST_BRANCHES)
            .map(|commit| format!("--no-contains={commit}"))
            .collect();

        let mut listing =
            vec!["for-each-ref", "--sort=-committerdate", "--format=%(objectname)", &count];
        listing.extend(not_ours.iter().map(String::as_str));
        listing.extend(["refs/heads", "refs/remotes"]);
        lines_if_any(self.worktree, &listing, "")
    }
}

/// The newest moves of `HEAD`, newest first. This fails before the first commit.
fn moves(worktree: &Worktree<'_>, count: usize) -> Result<Vec<Move>, RunFailure> {
    let count = format!("--max-count={count}");
    let format = "--format=%H %P%x09%gd%x09%gs";
    let log = [
        "log",
        "--walk-reflogs",
        "--no-show-signature",
        "--date=unix",
        format,
        &count,
        "HEAD",
        "--",
    ];
    Ok(worktree.ask_git(&log, "")?.lines().filter_map(move_in).collect())
}

/// `line` holds the commit with its parents, the time and a description, with tabs between them.
fn move_in(line: &str) -> Option<Move> {
    let mut fields = line.splitn(3, '\t');
    let mut commits = fields.next()?.split_whitespace().map(str::to_owned);
    let description = fields.nth(1)?;
    Some(Move {
        digest: text::short_digest(line),
        commit: commits.next()?,
        parents: commits.collect(),
        makes_commit: makes_commit(description),
        is_reset: description.starts_with("reset:"),
    })
}

/// Whether the move that git describes in these words made a commit.
fn makes_commit(description: &str) -> bool {
    const REBASE_STEPS: [&str; 6] =
        ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];
    let (action, result) = description.split_once(": ").unwrap_or((description, ""));
    match action.split(' ').next() {
        Some("commit" | "revert" | "am") => true,
        _ if result.eq_ignore_ascii_case("fast-forward") => false,
        Some("cherry-pick") => true,
        _ => {
            result.starts_with("Merge made")
                || REBASE_STEPS.iter().any(|step| action.ends_with(step))
        }
    }
}

fn log_stamp(worktree: &Worktree<'_>) -> Option<Stamp> {
    let log = checkout::git_dir(checkout::root(&worktree.project.root)?).join("logs/HEAD");
    Stamp::at(&log)
}

/// It is `None` before the first commit.
fn head(worktree: &Worktree<'_>) -> Result<Option<String>, RunFailure> {
    Ok(commits_named(worktree, "HEAD\n")?.pop())
}

/// The commits that the lines of `names` stand for. A name that stands for none is no failure.
fn commits_named(worktree: &Worktree<'_>, names: &str) -> Result<Vec<String>, RunFailure> {
    let answer = worktree.ask_git(&["cat-file", "--batch-check"], names)?;
    Ok(answer
        .lines()
        .filter_map(|line| line.split_once(" commit "))
        .map(|(id, _size)| id.to_owned())
        .collect())
}

fn lines(
    worktree: &Worktree<'_>,
    arguments: &[&str],
    input: &str,
) -> Result<Vec<String>, RunFailure> {
    Ok(worktree.ask_git(arguments, input)?.lines().map(str::to_owned).collect())
}

/// Only for a question whose answer lets something off, so that no answer is the safe one.
fn lines_if_any(worktree: &Worktree<'_>, arguments: &[&str], input: &str) -> Vec<String> {
    lines(worktree, arguments, input).unwrap_or_else(|_| Vec::new())
}

/// Commits as git reads them from its standard input.
pub fn one_on_each_line(ids: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    ids.into_iter().map(|id| format!("{}\n", id.as_ref())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn no_commit_yet_is_an_empty_history_and_a_failure_of_git_is_not() {
        use crate::base::environment::Environment;
        use crate::project::Project;

        let folder = tempfile::tempdir().unwrap();
        let environment =
            Environment::default().with("PATH", Environment::of_process().get("PATH").unwrap());
        let project = Project::at(folder.path());
        let worktree = Worktree::new(&environment, &project);
        worktree.ask_git(&["init", "--quiet"], "").unwrap();

        let mark = Mark::now(&worktree);
        assert!(History::since(&worktree, Some(&mark)).unwrap().commits_made().is_empty());
        assert!(!mark.is_behind(&worktree));

        std::fs::write(project.path(".git/config"), "[broken").unwrap();
        assert!(History::since(&worktree, Some(&mark)).is_err());
        assert!(mark.is_behind(&worktree));
    }

    #[test]
    fn only_some_moves_make_a_commit() {
        for description in [
            "commit (initial): a",
            "commit: Fast-forward",
            "cherry-pick: a",
            "pull origin main: Merge made by the 'ort' strategy.",
            "pull --rebase (pick): a",
        ] {
            assert!(makes_commit(description), "{description}");
        }
        for description in [
            "checkout: moving from a to b",
            "pull: Fast-forward",
            "rebase (start): checkout main",
            "rebase (finish): returning to refs/heads/a",
            "reset: moving to HEAD~",
        ] {
            assert!(!makes_commit(description), "{description}");
        }
    }
}
