//! Runs the proofs that are due at a stop.

use std::path::Path;

use super::ruling::{About, Failure};
use super::{Outcome, ProofState, Prover, Reuse, command_to_prove, definition, open_runs};
use crate::base::clock;
use crate::base::process::RunFailure;
use crate::checks::with_folder;
use crate::hook::stop::case::Case;
use crate::hook::stop::findings::Findings;
use crate::proofs;
use crate::session::turn::Changes;
use crate::session::turn::baseline::proof_key;
use crate::settings::Proof;

/// `place` follows each proof's name, and is empty in the checkout that the agent is in.
pub fn check(
    case: &Case<'_>,
    changes: &Changes,
    place: &str,
    prover: &mut Prover<'_>,
    found: &mut Findings,
) -> Vec<Failure> {
    let Case { context, state, terms, is_unanswered, .. } = *case;
    let worktree = &prover.runner.worktree;
    let root = &worktree.project.root;
    // Claude Code does not tell our hooks of a command that failed.
    for (run, before) in open_runs::close(context.session, root) {
        let proof = terms.proofs.iter().find(|proof| definition(proof) == run.definition);
        proof.inspect(|proof| prover.doubt(proof, &before, run.at));
    }
    let mut changed = changes.due_proofs(&terms.proofs, state, worktree);
    let all_missed = proofs::missed_dependencies(worktree, &terms.proofs, &changes.content.files);
    for (proof, missed) in &all_missed {
        if let Ok(now) = worktree.snapshot() {
            prover.doubt(proof, &now, clock::micros_now());
        }
        found.results.push(format!(
            "the `paths` of {} miss {missed}, which `ghost-setup upgrade` adds to an adopted proof",
            proof.name
        ));
        changed.push(proof);
    }
    found.due_proofs.extend(changed.iter().map(|proof| proof_key(root, proof)));
    // The completion check reports a ledger that cannot be read.
    let criteria =
        changes.any.then(|| context.session.ledger.criteria().ok()).flatten().unwrap_or_default();
    let ties = criteria.iter().flat_map(|it| &it.ties).filter(|tie| tie.checkout == *root);
    let is_tied = |proof: &Proof| ties.clone().any(|tie| tie.definition == definition(proof));
    let subject = |proof: &Proof| format!("{}{place}", proof.name);
    let wanted = terms.proofs.iter().filter(|it| changed.contains(it) || is_tied(it));
    let (known, due): (Vec<_>, Vec<_>) = wanted.partition(|proof| {
        state.told_failures.contains_key(&subject(proof))
            && !changes.may_touch(proof, worktree)
            && all_missed.iter().all(|(other, _)| other != proof)
            && proofs::standing(worktree, &definition(proof)).state == ProofState::Failed
    });
    found.known_failures.extend(known.into_iter().map(subject));

    let reuse = if is_unanswered { Reuse::AnyResult } else { Reuse::Passes };
    let elsewhere = (!place.is_empty()).then_some(root.as_path());
    let mut failures = Vec::new();
    for (proof, outcome) in due.iter().zip(prover.prove_all(&due, reuse)) {
        found.results.push(format!("{} {}", subject(proof), outcome.summary()));
        failures.extend(failure_of(proof, &subject(proof), elsewhere, &outcome));
    }
    let unused = proofs::unused_paths(worktree, &due);
    found.results.extend(unused.into_iter().map(|warning| warning.cause));
    found.rewrites.extend(prover.rewrites().into_iter().map(|line| format!("{line}{place}")));
    failures
}

/// The failure that blocks a stop, if the outcome amounts to one. `elsewhere` is the proof's checkout
/// if that is not the agent's own, and `subject` then names it too.
fn failure_of(
    proof: &Proof,
    subject: &str,
    elsewhere: Option<&Path>,
    outcome: &Outcome,
) -> Option<Failure> {
    let prove = with_folder(&command_to_prove(proof), elsewhere.and_then(Path::to_str));
    let detail = match outcome {
        _ if proof.optional => return None,
        Outcome::Passed { .. }
        | Outcome::Unsettled(_)
        | Outcome::NotRun(RunFailure::AlreadyRunning) => return None,
        Outcome::Failed { failure, .. } => {
            let (why, tail) = failure.split_once('\n').unwrap_or((failure, ""));
            format!("{why}. To try again: {prove}\n{tail}")
        }
        Outcome::NotRun(RunFailure::NotApproved) => {
            format!(
                "it has not passed on these files, and the hook is not approved to run it. Run: {prove}"
            )
        }
        Outcome::NotRun(why) => format!("{why}. Run it yourself, and allow it time: {prove}"),
    };
    Some(Failure::new(subject, detail.trim_end()).about(About::Files(proof.paths.clone())))
}
