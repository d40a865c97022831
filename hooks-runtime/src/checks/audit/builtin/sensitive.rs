//! The built-ins that look for sensitive data.

use super::repository::{self, git_failed};
use super::{AuditCheck, Finding, Outcome, Subject, none_of, tree};
use crate::base::{limits, text};
use crate::checks::CHECK_TIME_LIMIT;
use crate::checks::audit::TurnChanges;
use crate::worktree::scan::{ALLOW_MARK, Hit, NewHit, Scanner, Search};

pub fn anywhere(subject: &Subject, check: &AuditCheck) -> Outcome {
    let scanner = scanner_for(subject, check)?;
    let mut places = Vec::new();
    for (name, path) in tree::chosen(subject, check, tree::project_files(subject)?)? {
        places.extend(
            scanner.file(&name, &path, limits::FILE_BYTES).iter().map(|it| place(&name, it)),
        );
    }
    report(&scanner, places)
}

/// Outside a turn, the uncommitted files are compared with the last commit.
pub fn new_lines(subject: &Subject, check: &AuditCheck) -> Outcome {
    repository::require_git(subject)?;
    let mut no_turn = TurnChanges::default();
    if subject.turn.is_none() {
        let uncommitted = repository::uncommitted(subject)?;
        no_turn.files =
            uncommitted.iter().map(|it| subject.runner.worktree.project.display(it)).collect();
    }
    let (scanner, excluded) = (scanner_for(subject, check)?, tree::excluded_by(check)?);
    let turn = subject.turn.unwrap_or(&no_turn);
    let search = Search {
        worktree: &subject.runner.worktree,
        turn,
        scanner: &scanner,
        known: &turn.start.known_secrets,
    };
    let hits = search.new_hits(|name| !excluded.cover(name), true).map_err(git_failed)?;
    let describe = |NewHit { name, hit, commit }: &NewHit| match commit {
        Some(commit) => format!("{} in commit {}", place(name, hit), text::head(commit, 10)),
        None => place(name, hit),
    };
    report(&scanner, hits.iter().map(describe).collect())
}

fn scanner_for(subject: &Subject, check: &AuditCheck) -> Result<Scanner, Finding> {
    let time_limit = check.timeout.as_ref().and_then(|timeout| timeout.duration().ok());
    Ok(Scanner::for_secrets(
        subject.runner.worktree.project,
        time_limit.unwrap_or(CHECK_TIME_LIMIT),
    )?)
}

fn place(name: &str, hit: &Hit) -> String {
    format!("{name}:{} ({})", hit.line, hit.kind)
}

fn report(scanner: &Scanner, mut places: Vec<String>) -> Outcome {
    if scanner.is_out_of_time() {
        let advice = "leave big folders out with `exclude`, or give it a longer `timeout`";
        return Err(Finding::Failed(format!("the scan ran out of time; {advice}")));
    }
    places.dedup();
    none_of(places, &format!("sensitive data (put `{ALLOW_MARK}` on a line that is harmless)"))
}
