//! The built-ins that look for sensitive data.

use super::repository::{self, git_failed};
use super::secret_lines::{ALLOW_MARK, SecretLines};
use super::{Fault, Finding, Options, Subject, none_of, tree};
use crate::base::{limits, text};
use crate::worktree::Diff;
use crate::worktree::scan::{Extent, Hit, Scanner, Search};

pub fn anywhere(subject: &Subject, options: &Options) -> Finding {
    let secrets = SecretLines::of(subject.runner.worktree.project)?;
    let scanner = Scanner::new(&secrets, options.time_limit);
    let mut places = Vec::new();
    for (name, path) in tree::chosen(subject, options, tree::project_files(subject)?)? {
        for hit in scanner.file(&name, &path, limits::FILE_BYTES) {
            places.push(place(&name, &hit));
        }
    }
    report(&scanner, places)
}

/// Outside a turn, the uncommitted files are compared with the last commit.
pub fn new_lines(subject: &Subject, options: &Options) -> Finding {
    repository::require_git(subject)?;
    let worktree = &subject.runner.worktree;
    let diff = match subject.diff {
        Some(diff) => diff,
        None => &Diff::since_unknown(worktree.uncommitted().map_err(git_failed)?, None),
    };
    let secrets = SecretLines::of(worktree.project)?;
    let scanner = Scanner::new(&secrets, options.time_limit);
    let excluded = tree::excluded_by(options)?;
    let search = Search { worktree, diff, scanner: &scanner };
    let mut places = Vec::new();
    for new in search
        .new_hits(|name| !excluded.cover(name), Extent::FilesAndCommits)
        .map_err(git_failed)?
    {
        let place = place(&new.name, &new.hit);
        places.push(match &new.commit {
            Some(commit) => format!("{place} in commit {}", text::head(commit, 10)),
            None => place,
        });
    }
    report(&scanner, places)
}

fn place(name: &str, hit: &Hit) -> String {
    format!("{name}:{} ({})", hit.line, hit.kind)
}

fn report(scanner: &Scanner, mut places: Vec<String>) -> Finding {
    if scanner.is_out_of_time() {
        let advice = "leave big folders out with `exclude`, or give it a longer `timeout`";
        return Err(Fault::Failed(format!("the scan ran out of time; {advice}")));
    }
    places.dedup();
    none_of(places, &format!("sensitive data (put `{ALLOW_MARK}` on a line that is harmless)"))
}
