//! Which commits a turn made itself, and which it only visited, merged or pulled.
//!
//! The commits themselves cannot tell: a pulled one may be new, and one of the turn's own may be
//! pushed already. The log that git keeps of the moves of `HEAD` can.

use std::collections::{BTreeSet, HashSet};
use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::Worktree;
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
    head: Option<String>,
    /// The commits at the ends of its branches.
    branches: Vec<String>,
    stashes: Vec<String>,
    /// A digest of the newest entry in the log of `HEAD`.
    last_move: Option<String>,
    /// A stamp of the file that holds that log, if git keeps one.
    log_stamp: Option<Stamp>,
}

/// A version of a file in one of the turn's commits. The blob of a deleted file is all zeros.
pub struct CommittedFile {
    pub commit: String,
    pub name: String,
    pub blob: String,
}

struct Move {
    digest: String,
    commit: String,
    parents: Vec<String>,
    makes_commit: bool,
}

impl Mark {
    pub fn now(worktree: &Worktree<'_>) -> Self {
        let list = |arguments: &[&str]| lines(worktree, arguments, String::new());
        Self {
            log_stamp: log_stamp(worktree),
            head: head(worktree),
            branches: list(&["rev-parse", "--branches"]),
            stashes: list(&["rev-list", "--walk-reflogs", "--max-count=20", "refs/stash", "--"]),
            last_move: moves(worktree, 1).pop().map(|it| it.digest),
        }
    }

    /// Moves the mark back to when its worktree was made, and returns the commit that it had then.
    pub fn go_back_to_creation(&mut self, worktree: &Worktree<'_>) -> Option<String> {
        let first = moves(worktree, MOST_MOVES).pop()?;
        self.head = Some(first.commit);
        self.last_move = Some(first.digest);
        self.log_stamp = None;
        self.head.clone()
    }

    /// The ends of the history that was there, each on a line of its own after `prefix`.
    fn ends(&self, prefix: &str) -> String {
        self.head.iter().chain(&self.branches).map(|commit| format!("{prefix}{commit}\n")).collect()
    }

    /// Whether `HEAD` has surely not moved at all. This starts no process.
    pub fn is_current(&self, worktree: &Worktree<'_>) -> bool {
        self.log_stamp.is_some() && self.log_stamp == log_stamp(worktree)
    }

    /// Whether `HEAD` has moved since, or a commit was made on another branch.
    pub fn is_behind(&self, worktree: &Worktree<'_>) -> bool {
        head(worktree) != self.head || !History::since(worktree, Some(self)).made.is_empty()
    }
}

pub struct History<'a> {
    worktree: &'a Worktree<'a>,
    mark: Option<&'a Mark>,
    moves: Vec<Move>,
    /// The commits that the turn made, oldest first.
    made: Vec<String>,
}

impl<'a> History<'a> {
    /// Without a mark, no commit counts as the turn's.
    pub fn since(worktree: &'a Worktree<'a>, mark: Option<&'a Mark>) -> Self {
        let mut history = Self { worktree, mark, moves: Vec::new(), made: Vec::new() };
        let Some(mark) = mark else { return history };
        let is_new = |it: &Move| Some(&it.digest) != mark.last_move.as_ref();
        history.moves = moves(worktree, MOST_MOVES).into_iter().take_while(is_new).collect();
        let making = history.moves.iter().rev().filter(|it| it.makes_commit);
        history.made.extend(making.map(|it| it.commit.clone()));
        // A commit that is new and did not come from a remote was made here too. The log lacks it if
        // that happened in another worktree, or if git keeps no log.
        if head(worktree) != mark.head {
            let listing = ["rev-list", "--reverse", "--ignore-missing", "HEAD", "--stdin"];
            let listing =
                [listing.as_slice(), &["--not", "--remotes", "--tags", "FETCH_HEAD", "--"]]
                    .concat();
            let mut unlogged = lines(worktree, &listing, mark.ends("^"));
            unlogged.retain(|commit| !history.made.contains(commit));
            history.made.extend(unlogged.into_iter().take(MOST_MOVES));
        }
        history
    }

    pub fn commits_made(&self) -> &[String] {
        &self.made
    }

    /// Whether `HEAD` went to a commit that the turn did not make, which brings other people's changes.
    pub fn has_visited_others(&self) -> bool {
        let is_elsewhere = |it: &Move| Some(it.commit.as_str()) != self.first_commit();
        let is_visit = |it: &Move| it.parents.len() > 1 || (!it.makes_commit && is_elsewhere(it));
        self.moves.is_empty() || self.moves.iter().any(is_visit)
    }

    /// The commit at which the turn began, if there was one.
    pub fn first_commit(&self) -> Option<&str> {
        self.mark.map_or(Some("HEAD"), |mark| mark.head.as_deref())
    }

    /// The name and the blob of each of the files `names` that `commit` has.
    pub fn blobs_in(&self, commit: &str, names: &HashSet<&str>) -> Vec<(String, String)> {
        let mut listing = vec!["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"];
        // Git compares each file with each name, so with many names it is faster to list all files.
        if names.len() <= MOST_NAMES_ASKED && names.iter().all(|name| name.is_ascii()) {
            listing.extend(names);
        }
        let (environment, root) = (self.worktree.environment, &self.worktree.project.root);
        let listed = git::stream(environment, root, &listing, "", |output| {
            let read = |entry: Vec<u8>| {
                // An entry is `MODE TYPE ID`, a tab and the name.
                let entry = names::from_bytes(&entry);
                let (head, name) = entry.split_once('\t')?;
                let blob = head.rsplit(' ').next().filter(|_| names.contains(name))?;
                Some((name.to_owned(), blob.to_owned()))
            };
            Ok(output.split(0).map_while(Result::ok).filter_map(read).collect())
        });
        listed.unwrap_or_default()
    }

    /// The files in the turn's commits. A commit that was amended or reset away no longer counts.
    pub fn committed_files(&self) -> Result<Vec<CommittedFile>, RunFailure> {
        if self.made.is_empty() {
            return Ok(Vec::new());
        }
        let as_lines = |commits: &[&String]| commits.iter().map(|it| format!("{it}\n")).collect();
        let mut kept = Vec::from_iter(&self.made);
        let unreachable =
            ["rev-list", "--stdin", "--not", "HEAD", "--branches", "--tags", "--remotes", "--"];
        let dropped: HashSet<_> =
            lines(self.worktree, &unreachable, as_lines(&kept)).into_iter().collect();
        kept.retain(|commit| !dropped.contains(*commit));
        let listing =
            ["diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--no-renames", "--relative"];
        let (environment, root) = (self.worktree.environment, &self.worktree.project.root);
        let answer = git::answer(environment, root, &listing, as_lines(&kept))?;
        let (mut fields, mut commit, mut files) = (answer.split_terminator('\0'), "", Vec::new());
        while let Some(field) = fields.next() {
            // A change ends in its new blob and its status, and the name follows it.
            match field.rsplit(' ').nth(1) {
                Some(blob) => files.extend(fields.next().map(|name| CommittedFile {
                    commit: commit.to_owned(),
                    name: name.to_owned(),
                    blob: blob.to_owned(),
                })),
                None => commit = field.trim(),
            }
        }
        Ok(files)
    }

    /// Commits that are not the turn's own, from which a checkout, a merge, a cherry-pick, a rebase or a
    /// stash may have brought lines.
    pub fn other_commits(&self) -> BTreeSet<String> {
        let count = format!("--count={MOST_BRANCHES}");
        let not_ours = Vec::from_iter(
            self.made.iter().take(MOST_BRANCHES).map(|it| format!("--no-contains={it}")),
        );
        let mut listing =
            vec!["for-each-ref", "--sort=-committerdate", "--format=%(objectname)", &count];
        listing.extend(not_ours.iter().map(String::as_str).chain(["refs/heads", "refs/remotes"]));
        let mut commits = BTreeSet::from_iter(lines(self.worktree, &listing, String::new()));
        let mut names = String::from("MERGE_HEAD\nCHERRY_PICK_HEAD\nREBASE_HEAD\n");
        if let Some(mark) = self.mark {
            // A stash keeps its untracked files in its third parent.
            names.extend(mark.stashes.iter().map(|stash| format!("{stash}\n{stash}^3\n")));
            let count = format!("--max-count={MOST_BRANCHES}");
            let rewritten = ["rev-list", &count, "--stdin", "--not", "--branches", "--"];
            commits.extend(lines(self.worktree, &rewritten, mark.ends("")));
        }
        commits.extend(resolved(self.worktree, &names).into_iter().flatten());
        let visited = self.moves.iter().flat_map(|it| it.parents.iter().chain([&it.commit]));
        commits.extend(visited.cloned());
        commits.retain(|commit| !self.made.contains(commit));
        commits
    }
}

/// The newest moves of `HEAD`, newest first.
fn moves(worktree: &Worktree<'_>, count: usize) -> Vec<Move> {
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
    let read = |line: String| {
        let mut fields = line.splitn(3, '\t');
        let mut commits = fields.next()?.split_whitespace().map(str::to_owned);
        Some(Move {
            digest: text::short_digest(&line),
            commit: commits.next()?,
            parents: commits.collect(),
            makes_commit: makes_commit(fields.nth(1)?),
        })
    };
    lines(worktree, &log, String::new()).into_iter().filter_map(read).collect()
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
        _ => result.starts_with("Merge made") || REBASE_STEPS.iter().any(|it| action.ends_with(it)),
    }
}

fn log_stamp(worktree: &Worktree<'_>) -> Option<Stamp> {
    let log = checkout::git_dir(checkout::root(&worktree.project.root)?).join("logs/HEAD");
    Stamp::at(&log)
}

fn head(worktree: &Worktree<'_>) -> Option<String> {
    resolved(worktree, "HEAD\n").pop().flatten()
}

/// The commit that each line of `names` stands for.
fn resolved(worktree: &Worktree<'_>, names: &str) -> Vec<Option<String>> {
    let answers = lines(worktree, &["cat-file", "--batch-check"], names.to_owned()).into_iter();
    answers.map(|answer| Some(answer.split_once(" commit ")?.0.to_owned())).collect()
}

/// Git fails at these questions in a repository with no commit, which simply has no answers.
fn lines(worktree: &Worktree<'_>, arguments: &[&str], input: String) -> Vec<String> {
    let answer = worktree.ask_git(arguments, input);
    answer.unwrap_or_default().lines().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::makes_commit;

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
