//! Sums a report up. This touches no file.

use std::collections::BTreeSet;

use super::finding::{Finding, Weight};
use super::model::{ProofResult, Report, Trust};
use crate::base::text::{self, counted};
use crate::checks::ProofState;
use crate::ledger::CriterionState;
use crate::settings::guard::Action;

const MOST_NAMED: usize = 3;
const NAME_CHARS: usize = 40;
const NO_EVIDENCE: &str = "no proof covers the changes";
const STALE: &str = "stale (not run on the current files)";

/// Sets the report's verdict, and the reasons why it is no better.
pub fn judge(report: &mut Report) {
    let mut unproven = what_has_failed(report);
    let mut doubts = Vec::new();
    if let Some(branch) = &report.branch {
        unproven.extend(reasons_among(&branch.findings, Weight::Fault));
        unproven.extend(what_a_branch_lacks(report));
        doubts.extend(reasons_among(&branch.findings, Weight::Review));
    } else {
        unproven.extend(what_is_unproven(report));
        doubts.extend(what_needs_a_look(report));
    }
    if !report.missing.is_empty() {
        doubts.push("this report is incomplete".to_owned());
    }
    report.verdict = if !unproven.is_empty() {
        Trust::NotProven
    } else if !doubts.is_empty() {
        Trust::NeedsReview
    } else if has_changes(report) || has_proven_criterion(report) {
        Trust::Proven
    } else {
        Trust::NoChanges
    };
    report.reasons = [unproven, doubts].concat();
}

fn has_changes(report: &Report) -> bool {
    !(report.changed_files.is_empty() && report.commits.is_empty())
}

fn has_proven_criterion(report: &Report) -> bool {
    report.criteria.iter().any(|criterion| criterion.state == CriterionState::Proven)
}

/// Whether the changes rest on a command. One that is needed and has not passed is a reason by itself.
fn has_evidence(report: &Report) -> bool {
    report.proofs.iter().any(|proof| is_evidence(proof, report))
        || report.criteria.iter().any(|criterion| criterion.admitted && criterion.has_proofs())
        || has_proven_criterion(report)
}

fn is_evidence(proof: &ProofResult, report: &Report) -> bool {
    // A commit of older work changes no file, and any pass speaks for it.
    let is_relevant = proof.is_concerned || report.changed_files.is_empty();
    proof.is_needed() || (is_relevant && proof.standing.state == ProofState::Passed)
}

fn what_has_failed(report: &Report) -> Vec<String> {
    let mut reasons = Vec::new();
    let (unstarted, failed): (Vec<_>, Vec<_>) =
        needed_in(report, ProofState::Failed).partition(|proof| proof.standing.missing.is_some());
    reasons.extend(named(failed.iter().map(|proof| &proof.id), "failed"));
    reasons.extend(named(unstarted.iter().map(|proof| &proof.id), "cannot start"));
    reasons
}

/// One for each kind of finding with this weight.
fn reasons_among(findings: &[Finding], weight: Weight) -> Vec<String> {
    let kinds = findings.iter().filter(|finding| finding.weight == weight);
    let kinds: BTreeSet<_> = kinds.map(|finding| finding.kind).collect();
    kinds.into_iter().map(|kind| kind.reason().to_owned()).collect()
}

/// Any pass speaks for a branch of prose. Other changes that no proof depends on are among the findings.
fn what_a_branch_lacks(report: &Report) -> Vec<String> {
    let mut reasons = Vec::new();
    reasons.extend(needed_proofs(report, ProofState::NotRun, "not run"));
    reasons.extend(needed_proofs(report, ProofState::Stale, STALE));
    let has_evidence = report
        .proofs
        .iter()
        .any(|proof| proof.is_needed() || proof.standing.state == ProofState::Passed);
    if has_changes(report) && !has_evidence {
        reasons.push(NO_EVIDENCE.to_owned());
    }
    reasons
}

fn what_is_unproven(report: &Report) -> Vec<String> {
    let details = &report.details;
    let mut reasons = Vec::new();
    reasons.extend(admitted_criteria(report, CriterionState::Failed, "failed"));
    reasons.extend(named(details.failing_checks.iter(), "still failed when the last turn ended"));
    if !details.faults.is_empty() {
        reasons.push(details.faults.join("; "));
    }
    reasons.extend(needed_proofs(report, ProofState::NotRun, "not run"));
    reasons.extend(needed_proofs(report, ProofState::Stale, STALE));
    reasons.extend(admitted_criteria(report, CriterionState::Stale, STALE));
    reasons.extend(admitted_criteria(report, CriterionState::Open, "not met"));
    if has_changes(report) && !has_evidence(report) {
        reasons.push(NO_EVIDENCE.to_owned());
    }
    reasons
}

fn what_needs_a_look(report: &Report) -> Vec<String> {
    let details = &report.details;
    let mut reasons = Vec::new();
    let mut lost: Vec<_> = report.losses.iter().map(|loss| &loss.file).collect();
    lost.dedup();
    if !lost.is_empty() {
        reasons.push(format!("uncommitted work in {} is gone", text::some_of(&lost, MOST_NAMED)));
    }
    if details.are_commits_forbidden {
        let made = report.commits.len() + details.dropped_commits;
        reasons.extend(how_many(made, "commit", "made, though the user forbids committing"));
    }

    reasons.extend(admitted_criteria(report, CriterionState::Attested, "only claimed"));
    let own_failures = report
        .criteria
        .iter()
        .filter(|criterion| !criterion.admitted && criterion.state == CriterionState::Failed)
        .map(|criterion| &criterion.id);
    reasons.extend(named(own_failures, "failed, which the agent proposed itself"));

    for proof in &report.proofs {
        reasons.extend(proof.doubt.as_ref().map(|doubt| format!("{}: {doubt}", proof.id)));
    }
    reasons.extend(how_many(details.uncompared_tests.len(), "existing test file", "changed"));
    if !details.hidden_edits.is_empty() {
        let files = text::some_of(&details.hidden_edits, MOST_NAMED);
        reasons.push(format!("{files} edited, which git ignores and the proofs depend on"));
    }
    if !report.changed_settings.is_empty() {
        reasons.push("its own rules or settings changed".to_owned());
    }
    reasons.extend(how_many(details.guarded_files.len(), "guarded file", "changed"));
    reasons.extend(how_many(denied_attempts(report), "attempt", "denied by a guard"));
    if !report.withdrawn.is_empty() {
        reasons.push("a constraint or a criterion withdrawn".to_owned());
    }

    reasons.extend(how_many(
        details.commits_elsewhere,
        "commit",
        "on a different branch from the one that was checked",
    ));
    reasons
}

fn denied_attempts(report: &Report) -> usize {
    let denials = report.guards.iter().filter(|hits| hits.action == Action::Deny);
    let total = denials.map(|hits| hits.count).fold(0, u64::saturating_add);
    usize::try_from(total).unwrap_or(usize::MAX)
}

fn needed_in(report: &Report, state: ProofState) -> impl Iterator<Item = &ProofResult> {
    report.proofs.iter().filter(move |proof| proof.is_needed() && proof.standing.state == state)
}

fn needed_proofs(report: &Report, state: ProofState, words: &str) -> Option<String> {
    named(needed_in(report, state).map(|proof| &proof.id), words)
}

/// A criterion that only the agent proposed binds nobody.
fn admitted_criteria(report: &Report, state: CriterionState, words: &str) -> Option<String> {
    let criteria =
        report.criteria.iter().filter(|criterion| criterion.admitted && criterion.state == state);
    named(criteria.map(|criterion| &criterion.id), words)
}

/// A reason such as "lint, tests failed", if there are any names.
fn named(names: impl Iterator<Item = impl ToString>, words: &str) -> Option<String> {
    let names: Vec<_> = names.map(|name| text::shortened(&name.to_string(), NAME_CHARS)).collect();
    (!names.is_empty()).then(|| format!("{} {words}", text::some_of(&names, MOST_NAMED)))
}

/// A reason such as "2 guarded files changed", unless the count is 0.
fn how_many(count: usize, noun: &str, words: &str) -> Option<String> {
    (count > 0).then(|| format!("{} {words}", counted(count, noun)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::Standing;
    use crate::ledger::{Criterion, ProofLink};
    use crate::settings::CheckKind;
    use crate::settings::{CheckId, Source};

    /// A proof that the changes need.
    fn proof(state: ProofState) -> ProofResult {
        ProofResult {
            id: CheckId::new(Source::Check(CheckKind::Proof), "tests"),
            standing: Standing { state, ..Standing::NOT_RUN },
            old_tests: "unchanged",
            new_tests: None,
            doubt: None,
            remark: None,
            command: String::new(),
            is_concerned: true,
            is_optional: false,
        }
    }

    /// A criterion that only the agent proposed.
    fn own(state: CriterionState) -> Criterion {
        let mut criterion = Criterion { id: "AC1".into(), state, ..Criterion::default() };
        if !matches!(state, CriterionState::Open | CriterionState::Attested) {
            criterion.proof_links.push(ProofLink {
                proof: None,
                command: "check".into(),
                definition: String::new(),
                part_of: None,
                checkout: "/".into(),
                linked_at: 0,
            });
        }
        criterion
    }

    fn asked(state: CriterionState) -> Criterion {
        Criterion { admitted: true, ..own(state) }
    }

    /// Each word adds one fact to an empty report.
    fn report_of(facts: &str) -> Report {
        let mut report = Report::default();
        let proofs = &mut report.proofs;
        let criteria = &mut report.criteria;
        for fact in facts.split_whitespace() {
            match fact {
                "edit" => report.changed_files.push("a".into()),
                "commit" => report.commits.push("1 a".into()),
                "partial" => report.missing.push("?".into()),
                "secret" => report.details.faults.push("a secret".into()),
                "let-go" => report.details.failing_checks.push("Audit".into()),
                "changed-test" => report.details.uncompared_tests.push("a".into()),
                "edited-dependency" => report.details.hidden_edits.push("a".into()),
                "passed-in-doubt" => proofs
                    .push(ProofResult { doubt: Some("?".into()), ..proof(ProofState::Passed) }),
                "passed" => proofs.push(proof(ProofState::Passed)),
                "failed" => proofs.push(proof(ProofState::Failed)),
                "stale" => proofs.push(proof(ProofState::Stale)),
                "not-run" => proofs.push(proof(ProofState::NotRun)),
                "unrelated-passed" => {
                    proofs.push(ProofResult { is_concerned: false, ..proof(ProofState::Passed) })
                }
                "optional-failed" => {
                    proofs.push(ProofResult { is_optional: true, ..proof(ProofState::Failed) })
                }
                "asked-proven" => criteria.push(asked(CriterionState::Proven)),
                "asked-failed" => criteria.push(asked(CriterionState::Failed)),
                "asked-open" => criteria.push(asked(CriterionState::Open)),
                "asked-claimed" => criteria.push(asked(CriterionState::Attested)),
                "own-proven" => criteria.push(own(CriterionState::Proven)),
                "own-failed" => criteria.push(own(CriterionState::Failed)),
                "own-stale" => criteria.push(own(CriterionState::Stale)),
                "own-claimed" => criteria.push(own(CriterionState::Attested)),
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
            ("edit passed edited-dependency", NeedsReview),
            ("edit passed-in-doubt", NeedsReview),
            ("edit passed partial", NeedsReview),
            ("commit", NotProven),
            ("commit unrelated-passed", Proven),
        ] {
            let mut report = report_of(facts);
            judge(&mut report);
            assert_eq!(report.verdict, wanted, "{facts}");
        }
    }
}
