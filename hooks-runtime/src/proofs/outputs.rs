//! Tells what a proof wrote itself from what somebody edited while it ran.
//!
//! A pass says nothing about an edit that came after the file was read. So a change during the run is
//! taken for the proof's own only on evidence, and never if git tracks the file. After any other,
//! the proof runs once more.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use crate::base::names::{extension, folder};
use crate::worktree::scope::Scope;
use crate::worktree::snapshot::{Change, Snapshot, Tracking};

/// The files in a proof's scope that changed during one run.
#[derive(Debug, Default, PartialEq)]
pub struct Written {
    /// Untracked files that are the proof's own, and can be taken for that from now on.
    pub outputs: BTreeSet<String>,
    /// Files that somebody else may have changed.
    pub doubtful: Vec<String>,
    /// What identifies each change, in case the next run makes it again.
    shapes: HashSet<String>,
}

impl Written {
    /// `known` are the proof's known outputs, and `previous` is from the run just before this one.
    pub fn between(
        before: &Snapshot,
        after: &Snapshot,
        scope: &Scope,
        known: &BTreeSet<String>,
        previous: &Self,
    ) -> Self {
        let mut changes = after.changes_since(before);
        changes.retain(|change| scope.covers(&change.name));
        let input_kinds = LazyCell::new(|| {
            let inputs = before.files().filter(|file| !known.contains(file.name));
            inputs.map(|file| extension(file.name)).collect::<HashSet<_>>()
        });

        let mut written = Self::default();
        for change in changes {
            let shape = shape_of(&change);
            // A cache or a report is unlike the project's own files.
            let is_unlike_inputs =
                change.before.is_none() && !input_kinds.contains(extension(&change.name));
            let is_repeated =
                previous.shapes.contains(&change.name) || previous.shapes.contains(&shape);

            if is_untracked(&change)
                && (known.contains(&change.name) || is_unlike_inputs || is_repeated)
            {
                written.outputs.insert(change.name.clone());
            } else {
                written.doubtful.push(change.name.clone());
            }
            written.shapes.extend([change.name, shape]);
        }
        written
    }
}

fn is_untracked(change: &Change) -> bool {
    let latest = change.after.as_ref().or(change.before.as_ref());
    latest.is_some_and(|version| version.tracking == Tracking::Untracked)
}

/// A new file can have another name in each run, so its folder and its kind stand for it.
fn shape_of(change: &Change) -> String {
    let folder = folder(&change.name);
    match change.before {
        None => format!("{folder}/*.{}", extension(&change.name)),
        Some(_) => change.name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_the_proofs_own_only_on_evidence() {
        for (states, known, outputs, doubtful) in [
            ("a.py=s1 > a.py=s1", "", "", ""),
            ("a.py=s1 > a.py=s1 a.pyc=u1", "", "a.pyc", ""),
            ("a.py=s1 a.pyc=u1 > a.py=s1 a.pyc=u2 b.pyc=u1", "a.pyc", "a.pyc b.pyc", ""),
            ("a.py=s1 > a.py=s1 b.py=u1", "", "", "b.py"),
            ("a.py=u1 > a.py=u2", "", "", "a.py"),
            ("a.py=s1 b.py=s1 > a.py=s1", "", "", "b.py"),
            ("a.py=s1 > a.py=m2", "a.py", "", "a.py"),
            ("a.py=s1 > a.py=m2 > a.py=m2", "", "", ""),
            ("a.py=s1 > a.py=m2 > a.py=m3", "", "", "a.py"),
            ("a.py=s1 b.py=s1 > a.py=m2 b.py=s1 > a.py=m2 b.py=m2", "", "", "b.py"),
            ("log=u1 > log=u2 > log=u3", "", "log", ""),
            ("a.py=s1 > a.py=s1 o/1.py=u1 > a.py=s1 o/1.py=u1 o/2.py=u1", "", "o/2.py", ""),
        ] {
            let known = known.split_whitespace().map(String::from).collect();
            let snapshots: Vec<_> = states.split('>').map(Snapshot::of_words).collect();
            let mut last = Written::default();
            for run in snapshots.windows(2) {
                last = Written::between(&run[0], &run[1], &Scope::AllFiles, &known, &last);
            }

            let found_outputs: Vec<_> = last.outputs.into_iter().collect();
            assert_eq!(found_outputs.join(" "), outputs, "{states}");
            assert_eq!(last.doubtful.join(" "), doubtful, "{states}");
        }
    }
}
