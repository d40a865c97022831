//! The scan for secrets and for the user's own patterns. It reports where a match is, and never the
//! text that matched.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use fancy_regex::Regex;

use super::{AuditCheck, Finding, Outcome, Subject, none_of, repository, tree};
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::checks::CHECK_TIME_LIMIT;
use crate::matching::secrets;
use crate::project::Project;

/// The files that hold the user's own patterns. The second is where the Python harness kept them.
const PATTERN_FILES: [&str; 2] = ["checks/sensitive-patterns.txt", "tests/sensitive-patterns.txt"];
const OLD_EXAMPLE: &str = "tests/sensitive-patterns.example.txt";
const MOST_MOVED_FILES: usize = 200;
const ALLOW_MARK: &str = "ghost:allow";

pub fn anywhere(subject: &Subject, check: &AuditCheck) -> Outcome {
    scan(subject, check, tree::project_files(subject)?, |_| String::new())
}

/// Scans only the lines that are new since the commit at which the turn began, or else since
/// `HEAD`, so that an old test fixture never blocks a stop.
pub fn new_lines(subject: &Subject, check: &AuditCheck) -> Outcome {
    repository::require_git(subject)?;
    let is_hash =
        |commit: &&str| !commit.is_empty() && commit.chars().all(|it| it.is_ascii_hexdigit());
    let began_at = subject.turn.and_then(|turn| turn.commit.as_deref()).filter(is_hash);
    let base = began_at.unwrap_or("HEAD");
    let names = |arguments: &[&str]| {
        let listing = ["--name-only", "--no-renames", "--relative", "-z", "--"];
        let names = repository::ask(subject, &[arguments, &listing].concat()).unwrap_or_default();
        names.split_terminator('\0').map(str::to_owned).collect::<Vec<_>>()
    };
    let mut paths = match subject.turn {
        Some(turn) => turn.uncommitted.clone(),
        None => repository::uncommitted(subject)?,
    };
    if let Some(commit) = began_at {
        // Commits that are on a remote are left out, since those that a pull brought are other
        // people's work.
        let committed = names(&["log", "--format=", "HEAD", "--not", commit, "--remotes"]);
        paths.extend(committed.iter().map(|name| subject.runner.project.path(name)));
    }
    let old_text = |name: &str| {
        repository::ask(subject, &["cat-file", "blob", &format!("{base}:./{name}")])
            .unwrap_or_default()
    };
    // The lines of deleted files count as old too, because a moved file brings them along.
    let removed = LazyCell::new(|| {
        let names = names(&["diff", "--diff-filter=D", base]);
        names.iter().take(MOST_MOVED_FILES).map(|name| old_text(name) + "\n").collect::<String>()
    });
    scan(subject, check, paths, |name| format!("{}\n{}", old_text(name), *removed))
}

fn scan(
    subject: &Subject,
    check: &AuditCheck,
    paths: Vec<PathBuf>,
    accepted_text: impl Fn(&str) -> String,
) -> Outcome {
    let started = Instant::now();
    let patterns = user_patterns(subject.runner.project)?;
    let mut places = Vec::new();
    for (name, path) in tree::chosen(subject, check, paths)? {
        if PATTERN_FILES.contains(&name.as_str()) || name == OLD_EXAMPLE {
            continue;
        }
        let text = tree::text_of(&path).unwrap_or_default();
        let mut hits = Vec::new();
        for (index, line) in text.lines().enumerate() {
            if started.elapsed() > CHECK_TIME_LIMIT {
                let limit = CHECK_TIME_LIMIT.as_secs();
                return Err(Finding::Failed(format!(
                    "the scan reached {name} in its {limit} s; leave big folders out with `exclude`"
                )));
            }
            hits.extend(sensitive_kind(line, &patterns).map(|kind| (index + 1, line, kind)));
        }
        let accepted = if hits.is_empty() { String::new() } else { accepted_text(&name) };
        let accepted: HashSet<_> = accepted.lines().collect();
        hits.retain(|(_, line, _)| !line.contains(ALLOW_MARK) && !accepted.contains(line));
        places.extend(hits.iter().map(|(number, _, kind)| format!("{name}:{number} ({kind})")));
    }
    none_of(places, &format!("sensitive data (put `{ALLOW_MARK}` on a line that is harmless)"))
}

fn sensitive_kind<'a>(line: &str, patterns: &'a [(String, Regex)]) -> Option<&'a str> {
    let by_user = || patterns.iter().find(|(_, regex)| regex.is_match(line).unwrap_or(false));
    secret_kind(line).or_else(|| by_user().map(|(origin, _)| origin.as_str()))
}

/// The kind of secret in `line`, if there is one. The detector that the ledger uses errs towards
/// redacting. Source code is full of `token = next()` and sample passwords, so here a match must
/// also look generated.
fn secret_kind(line: &str) -> Option<&'static str> {
    if !may_hold_secret(line) {
        return None;
    }
    secrets::find_secrets(line).into_iter().find_map(|(kind, place)| {
        let (before, secret) = (line.get(..place.start)?, line.get(place)?);
        let has_digit = secret.contains(|it: char| it.is_ascii_digit());
        let is_convincing = if kind == secrets::ASSIGNMENT {
            let is_literal =
                before.ends_with(['"', '\'', '=']) && !secret.contains([' ', '(', '[']);
            is_literal && has_digit && secret.len() >= 12
        } else {
            (has_digit && secret.len() >= 8) || secret.len() >= 20
        };
        is_convincing.then_some(kind)
    })
}

/// A cheap test that keeps most lines from reaching the regexes. A line passes if it has a long
/// word that is not a plain name, a private key's header, or a URL with an `@`.
fn may_hold_secret(line: &str) -> bool {
    let is_odd = |word: &[u8]| {
        let count = |kind: fn(&u8) -> bool| word.iter().filter(|it| kind(it)).count();
        let is_mixed = count(u8::is_ascii_digit) > 0 && count(u8::is_ascii_alphabetic) > 0;
        is_mixed || (word.len() >= 20 && 3 * count(u8::is_ascii_uppercase) >= word.len())
    };
    let ends_word = |it: &u8| !it.is_ascii_graphic() || b"\"'`()[]{}<>,;:.=".contains(it);
    line.contains("PRIVATE KEY")
        || (line.contains("://") && line.contains('@'))
        || line.as_bytes().split(ends_word).any(|word| word.len() >= 12 && is_odd(word))
}

/// The user's regexes, each with its file and line. Reports name that place, because the pattern
/// itself is personal data.
fn user_patterns(project: &Project) -> Result<Vec<(String, Regex)>> {
    let mut patterns = Vec::new();
    for name in PATTERN_FILES {
        let path = project.path(name);
        let text = files::read_text(&path)?.unwrap_or_default();
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')) {
            let regex = Regex::new(&format!("(?i){line}")).map_err(|_| {
                Problem::in_file(&path, "this is not a valid regex", "Correct it.").at(number, 1)
            })?;
            patterns.push((format!("pattern at {name}:{number}"), regex));
        }
    }
    Ok(patterns)
}
