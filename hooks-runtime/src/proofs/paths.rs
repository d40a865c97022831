//! Finds the `paths` of a proof that cannot be what their writer meant.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use super::prose;
use crate::base::problem::Problem;
use crate::base::text;
use crate::project::manifests::Manifests;
use crate::settings::Check;
use crate::worktree::scope::{self, Scope};
use crate::worktree::snapshot::Snapshot;
use crate::worktree::{Diff, Worktree};

/// A warning for each proof with a glob that matches no file.
pub fn unused_paths(worktree: &Worktree<'_>, proofs: &[&Check]) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for proof in proofs.iter().filter(|proof| !proof.paths.is_empty()) {
        // Whoever needs the files reports that they cannot be listed.
        let Ok(now) = worktree.snapshot() else { break };
        let unused = scope::unused_globs(&proof.paths, &now);
        if unused.is_empty() {
            continue;
        }
        let unused: Vec<_> = unused.into_iter().map(text::code_span).collect();
        let cause = format!(
            "the `paths` of proof `{}` match no file with {}, so it depends on all that git does not ignore",
            proof.name,
            unused.join(", "),
        );
        let next_step = "Write them relative to the project's root, and leave out ignored files, which are never seen.";
        warnings.push(Problem::new(cause, next_step));
    }
    warnings
}

/// Each proof whose package depends on one that has a file in `diff`, and that its `paths` miss, with that
/// package's folder. This happens when a package gains a dependency. The same goes for prose that its code has begun
/// to read. No receipt can then speak for the change.
pub fn missed_dependencies<'p>(
    worktree: &Worktree<'_>,
    proofs: &'p [Check],
    diff: &Diff,
) -> Vec<(&'p Check, String)> {
    let mut missed = Vec::new();
    if diff.is_empty() {
        return missed;
    }
    // A proof with no snapshot is due anyway.
    let Ok(now) = worktree.snapshot() else { return missed };
    let manifests =
        LazyCell::new(|| Manifests::among(worktree.project, now.files().map(|file| file.name)));
    let mut words_by_file = HashMap::new();
    for proof in proofs.iter().filter(|proof| !proof.paths.is_empty()) {
        if let Some(file) = missed_prose(worktree, proof, diff, &now, &mut words_by_file) {
            missed.push((proof, file));
            continue;
        }
        let Some(folder) = &proof.cwd else { continue };
        let folder = format!("{}/", folder.trim().trim_start_matches("./").trim_end_matches('/'));
        for dependency in manifests.needed_by(&folder) {
            let has_changed =
                !dependency.is_empty() && diff.names().any(|name| name.starts_with(dependency));
            if has_changed && !names_part_of(proof, dependency, &now) {
                missed.push((proof, dependency.trim_end_matches('/').to_owned()));
                break;
            }
        }
    }
    missed
}

/// A file of prose in `diff` that an exception in the `paths` takes out, though the proof's code names it.
/// `words_by_file` holds what was read for the proofs before it, since proofs share files.
fn missed_prose<'s>(
    worktree: &Worktree<'_>,
    proof: &Check,
    diff: &Diff,
    now: &'s Snapshot,
    words_by_file: &mut HashMap<&'s str, BTreeSet<String>>,
) -> Option<String> {
    let mut changed: Vec<_> = diff.names().filter(|name| prose::is_prose(name)).collect();
    if changed.is_empty() || now.files().count() > prose::MOST_FILES {
        return None;
    }
    let scope = Scope::of(&proof.paths, now);
    let without_exceptions = Scope::without_exceptions(&proof.paths, now);
    changed.retain(|name| without_exceptions.covers(name) && !scope.covers(name));
    if changed.is_empty() {
        return None;
    }

    for file in now.files().filter(|file| scope.covers(file.name)) {
        let words = words_by_file
            .entry(file.name)
            .or_insert_with(|| prose::words_of_file(worktree.project, file.name));
        if let Some(name) = changed.iter().find(|name| prose::name_file(words, name)) {
            return Some((*name).to_owned());
        }
    }
    None
}

/// Whoever has named a part of a package has thought about the rest.
fn names_part_of(proof: &Check, package: &str, now: &Snapshot) -> bool {
    let scope = Scope::of(&proof.paths, now);
    now.files().any(|file| file.name.starts_with(package) && scope.covers(file.name))
}
