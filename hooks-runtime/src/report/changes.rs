//! What the report of a session and that of a branch both make of a diff.

use super::model::Report;
use crate::proofs;
use crate::settings::Check;
use crate::shell::testing;
use crate::worktree::scope::Scope;
use crate::worktree::snapshot::{Change, Tracking};
use crate::worktree::{Diff, Worktree};

/// Lists the file under the name `shown`.
pub fn add_file(report: &mut Report, change: &Change, shown: String) {
    if existed_before(change) && testing::is_test_file(&change.name) {
        report.changed_tests.push(shown.clone());
        report.details.uncompared_tests.push(shown.clone());
    }
    if change.after.is_none() {
        report.details.deleted_files.push(shown.clone());
    }
    report.changed_files.push(shown);
}

/// Where the earlier content is not known, a file that git does not track is taken for a new one.
fn existed_before(change: &Change) -> bool {
    let is_untracked =
        change.after.as_ref().is_some_and(|after| after.tracking == Tracking::Untracked);
    change.before.as_ref().is_some_and(|before| before.is_known() || !is_untracked)
}

/// Whether each proof depends on a file in `diff`. The report is told of one whose `paths` leave such a file out.
pub fn touched_proofs(
    report: &mut Report,
    worktree: &Worktree<'_>,
    proofs: &[Check],
    diff: &Diff,
) -> Vec<bool> {
    let missed = proofs::missed_dependencies(worktree, proofs, diff);
    for (proof, package) in &missed {
        report.missing.push(format!("The `paths` of {} leave out {package}, which it depends on, so its result may be out of date.", proof.name));
    }
    // Without the files, a proof may depend on any.
    let now = worktree.snapshot().ok();
    let mut touched = Vec::new();
    for proof in proofs {
        let scope = now.as_ref().map_or(Scope::AllFiles, |now| Scope::of(&proof.paths, now));
        let is_missed = missed.iter().any(|(other, _)| *other == proof);
        touched.push(is_missed || diff.names().any(|name| scope.covers(name)));
    }
    touched
}
