//! Runs a stop's checks in each checkout that the turn worked in.

use super::case::Case;
use super::checks::{Evidence, StopCheck};
use super::findings::Findings;
use crate::base::text;
use crate::checks::Runner;
use crate::guards::own_files::ProtectedFiles;
use crate::project::{INSTALL_RECORD, Project};
use crate::proofs::ruling::{About, Failure};
use crate::proofs::{Prover, fingerprint};
use crate::protocol::verdict::Verdict;
use crate::session::state::Since;
use crate::session::turn::Changes;
use crate::session::turn::record::TurnWork;
use crate::worktree::snapshot::Snapshot;

impl Case<'_> {
    pub fn examine(&self, runner: &Runner<'_>, verdict: &mut Verdict) -> Findings {
        let (current, mut found) = (self.context.project, Findings::default());
        let others =
            self.state.turn.checkouts.keys().filter(|it| **it != current.root && it.is_dir());
        for root in others {
            let project = Project { root: root.clone() };
            let place = format!(" in {}", current.display(root));
            self.examine_checkout(&runner.moved_to(&project), &place, &mut found, verdict);
        }
        // The checks of the whole session come last, with this checkout, when all changes are known.
        self.examine_checkout(runner, "", &mut found, verdict);
        found
    }

    /// `place` is empty for the checkout that the agent is in, and otherwise follows a check's name.
    fn examine_checkout(
        &self,
        runner: &Runner<'_>,
        place: &str,
        found: &mut Findings,
        verdict: &mut Verdict,
    ) {
        let protected =
            ProtectedFiles { project: runner.worktree.project, ..self.context.protected_files() };
        let prover = Prover::new(runner);
        let changes = Changes::find(self.context.session, self.state, &protected, &runner.worktree);
        found.work.extend(TurnWork::of(&changes, &runner.worktree));
        if !place.is_empty() && !runner.worktree.project.path(INSTALL_RECORD).is_file() {
            if changes.any {
                verdict.tell_user(format!("the changes{place} were not checked, as {INSTALL_RECORD} is not there. Commit it, and it is in every worktree."));
            }
            return;
        }
        report_gaps(&changes, place, verdict);
        found.has_changes |= changes.any;
        found.changed_settings.extend(changes.settings.iter().map(|name| format!("{name}{place}")));
        found.changed_rules.extend(changes.rules.iter().map(|name| format!("{name}{place}")));

        let before = (changes.any || !changes.content.files.is_empty())
            .then(|| runner.worktree.snapshot().ok())
            .flatten();
        let mut evidence = Evidence { case: self, protected, prover, changes, place };
        let mut failures = Vec::new();
        for check in StopCheck::enabled_in(&self.terms.stop, &self.terms.proofs) {
            failures.extend(evidence.check(check, found, verdict));
        }
        if evidence.changes.any {
            failures.extend(evidence.guarded_changes(found, verdict));
            failures.extend(
                evidence.unread_rules().map_err(|problem| verdict.warn(problem)).ok().flatten(),
            );
        }
        evidence.prover.problems.iter().for_each(|problem| verdict.warn(problem));
        for failure in &mut failures {
            let after = before.as_ref().and_then(|_| runner.worktree.snapshot().ok());
            failure.basis = [before.as_deref(), after.as_deref()].map(|it| basis(failure, it));
        }
        found.failures.append(&mut failures);
    }
}

/// A digest of what the agent would have to change, to do something about `failure`.
fn basis(failure: &Failure, snapshot: Option<&Snapshot>) -> String {
    match &failure.about {
        About::Files(paths) => snapshot.map(|it| fingerprint(paths, it)).unwrap_or_default(),
        About::Message => text::short_digest(&failure.message),
    }
}

/// A gap in what we know is never passed over in silence.
fn report_gaps(changes: &Changes, place: &str, verdict: &mut Verdict) {
    if let Some(problem) = &changes.problem {
        verdict
            .warn(format!("{problem} Until then, changes made through the shell may be missed."));
    } else if changes.any && matches!(changes.since, Some(Since::Unknown | Since::Lost)) {
        verdict.tell_user(format!(
            "the baseline of this turn{place} was lost, as happens with `git clean -x`, so every uncommitted file was checked."
        ));
    }
}
