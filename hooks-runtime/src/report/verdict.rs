//! Sums a report up. This touches no file.

use super::model::{ProofResult, Report, Trust};
use crate::base::text::{self, counted};
use crate::checks::ProofState;
use crate::ledger::{Criterion, CriterionState};
use crate::settings::guard::Action;

const MOST_NAMED: usize = 3;

/// The verdict, and the reasons why it is no better.
pub fn judge(report: &Report) -> (Trust, Vec<String>) {
    let (unproven, doubts) = (what_is_unproven(report), what_needs_a_look(report));
    let verdict = if !unproven.is_empty() {
        Trust::NotProven
    } else if !doubts.is_empty() {
        Trust::NeedsReview
    } else if has_changes(report) || has_proven_criterion(report) {
        Trust::Proven
    } else {
        Trust::NoChanges
    };
    (verdict, [unproven, doubts].concat())
}

fn has_changes(report: &Report) -> bool {
    !(report.changed_files.is_empty() && report.commits.is_empty())
}

fn has_proven_criterion(report: &Report) -> bool {
    report.criteria.iter().any(|criterion| criterion.state == CriterionState::Proven)
}

/// Whether the changes rest on a command. One that is needed and has not passed is a reason by itself.
fn has_evidence(report: &Report) -> bool {
    let counts = |proof: &ProofResult| {
        // A commit of older work changes no file, and any pass speaks for it.
        let is_relevant = proof.is_concerned || report.changed_files.is_empty();
        proof.is_needed() || (is_relevant && proof.standing.state == ProofState::Passed)
    };
    let is_needed = |criterion: &Criterion| criterion.admitted && !criterion.ties.is_empty();
    report.proofs.iter().any(counts)
        || report.criteria.iter().any(is_needed)
        || has_proven_criterion(report)
}

fn what_is_unproven(report: &Report) -> Vec<String> {
    let proofs = |state, words| {
        let chosen = report.proofs.iter().filter(|it| it.is_needed() && it.standing.state == state);
        named(chosen.map(|proof| &proof.id), words)
    };
    [
        proofs(ProofState::Failed, "failed"),
        criteria(report, CriterionState::Failed, "failed"),
        named(report.details.failing_checks.iter(), "still failed at the last stop"),
        (!report.details.faults.is_empty()).then(|| report.details.faults.join("; ")),
        proofs(ProofState::NotRun, "not run"),
        proofs(ProofState::Stale, "stale"),
        criteria(report, CriterionState::Stale, "stale"),
        criteria(report, CriterionState::Open, "not met"),
        (has_changes(report) && !has_evidence(report))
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
    let own_failures = report
        .criteria
        .iter()
        .filter(|criterion| !criterion.admitted && criterion.state == CriterionState::Failed);
    let commits_made = report.commits.len() + details.dropped_commits;
    [
        some(
            if details.are_commits_forbidden { commits_made } else { 0 },
            "commit",
            "made, though the user forbids committing",
        ),
        criteria(report, CriterionState::Attested, "only claimed"),
        named(
            own_failures.map(|criterion| &criterion.id),
            "failed, which the agent proposed itself",
        ),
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

fn named(names: impl Iterator<Item = impl ToString>, words: &str) -> Option<String> {
    let names = Vec::from_iter(names.map(|name| text::shortened(&name.to_string(), 40)));
    (!names.is_empty()).then(|| format!("{} {words}", text::some_of(&names, MOST_NAMED)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::{CheckId, Source, Standing};
    use crate::ledger::Tie;
    use crate::settings::CheckKind;

    fn proof(state: ProofState, is_concerned: bool, is_optional: bool) -> ProofResult {
        let standing = Standing { state, seconds: None };
        ProofResult {
            id: CheckId::new(Source::Check(CheckKind::Proof), "tests"),
            standing,
            command: String::new(),
            is_concerned,
            is_optional,
        }
    }

    fn criterion(state: CriterionState, admitted: bool) -> Criterion {
        let tie = Tie {
            proof: None,
            command: "check".into(),
            definition: String::new(),
            checkout: "/".into(),
            tied_at: 0,
        };
        let is_tied = !matches!(state, CriterionState::Open | CriterionState::Attested);
        let ties = Vec::from_iter(is_tied.then_some(tie));
        Criterion { id: "AC1".into(), admitted, state, ties, ..Criterion::default() }
    }

    /// Each word adds one fact to an empty report.
    fn report_of(facts: &str) -> Report {
        let mut report = Report::default();
        let (proofs, criteria) = (&mut report.proofs, &mut report.criteria);
        for fact in facts.split_whitespace() {
            match fact {
                "edit" => report.changed_files.push("a".into()),
                "commit" => report.commits.push("1 a".into()),
                "partial" => report.missing.push("?".into()),
                "secret" => report.details.faults.push("a secret".into()),
                "let-go" => report.details.failing_checks.push("Audit".into()),
                "changed-test" => report.changed_tests.push("a".into()),
                "passed" => proofs.push(proof(ProofState::Passed, true, false)),
                "failed" => proofs.push(proof(ProofState::Failed, true, false)),
                "stale" => proofs.push(proof(ProofState::Stale, true, false)),
                "not-run" => proofs.push(proof(ProofState::NotRun, true, false)),
                "unrelated-passed" => proofs.push(proof(ProofState::Passed, false, false)),
                "optional-failed" => proofs.push(proof(ProofState::Failed, true, true)),
                "asked-proven" => criteria.push(criterion(CriterionState::Proven, true)),
                "asked-failed" => criteria.push(criterion(CriterionState::Failed, true)),
                "asked-open" => criteria.push(criterion(CriterionState::Open, true)),
                "asked-claimed" => criteria.push(criterion(CriterionState::Attested, true)),
                "own-proven" => criteria.push(criterion(CriterionState::Proven, false)),
                "own-failed" => criteria.push(criterion(CriterionState::Failed, false)),
                "own-stale" => criteria.push(criterion(CriterionState::Stale, false)),
                "own-claimed" => criteria.push(criterion(CriterionState::Attested, false)),
                unknown => panic!("no fact `{unknown}`"),
            }
        }
        report
    }

    #[test]
    fn only_what_has_passed_is_evidence() {
        use Trust::{NeedsReview, NoChanges, NotProven, Proven};
        for (facts, wanted) in [
            ("", NoChanges),
            ("own-claimed", NoChanges),
            ("own-failed", NeedsReview),
            ("partial", NeedsReview),
            ("asked-proven", Proven),
            ("edit", NotProven),
            ("edit passed", Proven),
            ("edit failed", NotProven),
            ("edit stale", NotProven),
            ("edit not-run", NotProven),
            ("edit unrelated-passed", NotProven),
            ("edit optional-failed", NotProven),
            ("edit passed optional-failed", Proven),
            ("edit own-proven", Proven),
            ("edit own-failed", NotProven),
            ("edit own-stale", NotProven),
            ("edit own-claimed", NotProven),
            ("edit asked-claimed", NotProven),
            ("edit passed asked-claimed", NeedsReview),
            ("edit passed asked-failed", NotProven),
            ("edit passed asked-open", NotProven),
            ("edit passed own-failed", NeedsReview),
            ("edit passed secret", NotProven),
            ("edit passed let-go", NotProven),
            ("edit passed changed-test", NeedsReview),
            ("edit passed partial", NeedsReview),
            ("commit", NotProven),
            ("commit unrelated-passed", Proven),
        ] {
            assert_eq!(judge(&report_of(facts)).0, wanted, "{facts}");
        }
    }
}
