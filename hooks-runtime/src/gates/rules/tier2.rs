//! Rules on demand: a call that touches a rule's subject waits until that rule is read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::unread::Unread;
use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::gates::HookContext;
use crate::matching::words;
use crate::session::MANIFEST;
use crate::session::manifest::{Manifest, TIER2, Tier2Rule};
use crate::session::state::RuleProgress;

/// The unread rules that these fields or edited files call for.
pub fn trigger(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    fields: &[(&str, &str)],
    edited: &[PathBuf],
) -> Result<Vec<Unread>> {
    let gates = &manifest.gates;
    let scanned = fields
        .iter()
        .filter(|(name, _)| gates.keyword_scan_fields.iter().any(|field| field == name));
    let mut names = BTreeSet::new();
    for (_, value) in scanned {
        let text = searchable(context, value, gates.keyword_scan_max_chars);
        let bytes = text::head(&text, gates.keyword_scan_max_chars).len();
        let hits = manifest
            .tier2
            .triggers()
            .filter(|(_, trigger)| words::occurs_within(&text, trigger, bytes));
        names.extend(hits.map(|(name, _)| name));
    }
    for path in edited.iter().filter(|path| path.starts_with(&context.project.root)) {
        let path = context.project.display(path);
        names.extend(
            manifest.tier2.globs().filter(|(_, glob)| covers(glob, &path)).map(|(name, _)| name),
        );
    }
    names.retain(|name| !progress.completed_reads.contains(*name));
    let unread = unread_among(context, progress, &names)?;
    progress.triggered.extend(unread.iter().map(|rule| rule.file.name.clone()));
    Ok(unread)
}

pub fn still_triggered(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
) -> Result<Vec<Unread>> {
    let names = progress.triggered.clone();
    unread_among(context, progress, &names.iter().map(String::as_str).collect())
}

pub fn load(context: &HookContext<'_>) -> Result<Vec<Tier2Rule>> {
    context.session.load(TIER2).found().ok_or_else(|| {
        // Without its manifest the session starts again at the next event.
        let _ = std::fs::remove_file(context.session.path(MANIFEST));
        Problem::in_file(
            &context.session.path(TIER2),
            "the file is damaged",
            "It is rebuilt at the next tool call.",
        )
    })
}

fn unread_among(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    names: &BTreeSet<&str>,
) -> Result<Vec<Unread>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let mut unread = Vec::new();
    for rule in load(context)?.iter().filter(|rule| names.contains(rule.file.name.as_str())) {
        // A sandboxed agent can edit the stored path, and must not make us write where it cannot.
        if let Some(text) = rule.text.as_ref().filter(|_| is_own_file(context, &rule.file.path)) {
            files::write_private(&rule.file.path, text.as_bytes())?;
        }
        match Unread::load(&rule.file) {
            Some(loaded) => unread.push(loaded),
            None => {
                progress.complete(&rule.file.name);
                progress.unreadable.push(rule.file.path.clone());
            }
        }
    }
    Ok(unread)
}

fn is_own_file(context: &HookContext<'_>, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("tier2-") && path == files::canonical(&context.session.path("")).join(&*name)
}

/// The lower-cased start of `value`. The project's own location is left out: it says nothing about the
/// call, and would use up the characters that are scanned.
fn searchable(context: &HookContext<'_>, value: &str, chars: usize) -> String {
    const ROOM_FOR_PATHS: usize = 2_048;
    let root = context.project.root.to_string_lossy();
    let start = text::head(value, chars.saturating_add(ROOM_FOR_PATHS)).to_lowercase();
    if root.len() > 1 { start.replace(&root.to_lowercase(), "") } else { start }
}

/// As in `.gitignore`: a pattern without a slash matches at any depth, and a folder covers its contents.
fn covers(glob: &str, path: &str) -> bool {
    let glob = glob.trim_end_matches('/');
    let anchored = glob.contains('/');
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let literal_start = &glob[..glob.find(['*', '?', '[']).unwrap_or(glob.len())];
    let options = MatchOptions {
        case_sensitive: cfg!(target_os = "linux"),
        require_literal_separator: true,
        require_literal_leading_dot: false,
    };
    // Compiling hundreds of patterns on every edit is avoided by this cheap test.
    let start = path.as_bytes().get(..literal_start.len());
    if anchored && !start.is_some_and(|start| start.eq_ignore_ascii_case(literal_start.as_bytes()))
    {
        return false;
    }
    let Ok(pattern) = Pattern::new(glob) else { return false };
    let matches = |part: &str| pattern.matches_with(part, options);
    if anchored {
        matches(path) || path.match_indices('/').any(|(end, _)| matches(&path[..end]))
    } else {
        path.split('/').any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn globs_work_as_in_gitignore() {
        for glob in ["db/**", "db/", "./db/*/*.sql", "*.sql", "**/v1/*", "/db"] {
            assert!(covers(glob, "db/v1/a.sql"), "{glob}");
        }
        for glob in ["db/*.sql", "v1/*", "*.rs", "/v1", "["] {
            assert!(!covers(glob, "db/v1/a.sql"), "{glob}");
        }
    }
}
