//! Sums a report up. This touches no file.

use super::model::{Report, Trust};
use crate::base::text::{self, counted};
use crate::checks::proofs::ProofState;
use crate::config::guard::Action;
use crate::ledger::CriterionState;

const MOST_NAMED: usize = 3;

/// The verdict, and the reasons why it is no better.
pub fn judge(report: &Report) -> (Trust, Vec<String>) {
    let (unproven, doubts) = (what_is_unproven(report), what_needs_a_look(report));
    let verdict = if !unproven.is_empty() {
        Trust::NotProven
    } else if !doubts.is_empty() {
        Trust::NeedsReview
    } else if has_changes(report) || report.criteria.iter().any(|it| it.holds()) {
        Trust::Proven
    } else {
        Trust::NoChanges
    };
    (verdict, [unproven, doubts].concat())
}

fn has_changes(report: &Report) -> bool {
    !(report.changed_files.is_empty() && report.commits.is_empty())
}

fn what_is_unproven(report: &Report) -> Vec<String> {
    let proofs = |state, words| {
        let chosen = report.proofs.iter().filter(|it| it.is_needed() && it.standing.state == state);
        named(chosen.map(|it| &it.name), words)
    };
    let has_evidence =
        report.proofs.iter().any(|it| {
            it.is_needed() || (it.is_concerned && it.standing.state == ProofState::Passed)
        }) || report.criteria.iter().any(|it| !it.ties.is_empty());
    [
        proofs(ProofState::Failed, "failed"),
        criteria(report, CriterionState::Failed, "failed"),
        named(report.details.failing_checks.iter(), "still failed at the last stop"),
        proofs(ProofState::NotRun, "not run"),
        proofs(ProofState::Stale, "stale"),
        criteria(report, CriterionState::Stale, "stale"),
        criteria(report, CriterionState::Open, "not met"),
        (!report.changed_files.is_empty() && !has_evidence)
            .then(|| "no proof covers the changes".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn what_needs_a_look(report: &Report) -> Vec<String> {
    let details = &report.details;
    let some = |count: usize, noun, words: &str| {
        (count > 0).then(|| format!("{} {words}", counted(count, noun)))
    };
    let denied = report
        .guards
        .iter()
        .filter(|it| it.action == Action::Deny)
        .fold(0, |sum, it| it.count.saturating_add(sum));
    let commits_made = report.commits.len() + details.dropped_commits;
    [
        some(
            if details.are_commits_forbidden { commits_made } else { 0 },
            "commit",
            "made, though the user forbids committing",
        ),
        criteria(report, CriterionState::Attested, "only claimed"),
        some(report.changed_tests.len(), "existing test file", "changed"),
        (!report.changed_settings.is_empty())
            .then(|| "its own rules or settings changed".to_owned()),
        some(details.guarded_files.len(), "guarded file", "changed"),
        some(usize::try_from(denied).unwrap_or(usize::MAX), "attempt", "denied by a guard"),
        (!report.withdrawn.is_empty()).then(|| "a constraint or a criterion withdrawn".to_owned()),
        some(details.commits_elsewhere, "commit", "on another branch than the one that was judged"),
        (!report.missing.is_empty()).then(|| "this report is partial".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A criterion that only the agent proposed binds nobody.
fn criteria(report: &Report, state: CriterionState, words: &str) -> Option<String> {
    named(
        report.criteria.iter().filter(|it| it.admitted && it.state == state).map(|it| &it.id),
        words,
    )
}

fn named<'a>(names: impl Iterator<Item = &'a String>, words: &str) -> Option<String> {
    let names = Vec::from_iter(names.map(|name| text::shortened(name, 40)));
    (!names.is_empty()).then(|| format!("{} {words}", text::some_of(&names, MOST_NAMED)))
}
