//! Runs the proofs that are due at a stop, in one checkout.

use std::collections::BTreeSet;

use super::comparison::{Behind, Comparison, OldFailures, OldVerdict};
use super::ignored_edits;
use super::memory::ProofMemory;
use super::obstacles;
use super::paths::{missed_dependencies, unused_paths};
use super::prover::{Prover, Reuse};
use super::receipts::{Receipts, Told, definition};
use super::{command_to_prove, own_runs, prose, standing};
use crate::base::problem::{Problem, Result};
use crate::base::process::RunFailure;
use crate::base::{clock, text};
use crate::checks::{
    About, Ending, FailedTest, Objection, Obstacle, Outcome, ProofState, Runner, names_of,
};
use crate::patterns::secrets;
use crate::session::Session;
use crate::session::turn::TurnDiff;
use crate::settings::check::with_folder;
use crate::settings::{Check, CheckId};
use crate::worktree::Worktree;

pub struct ProofsAtStop<'a> {
    pub session: &'a Session,
    pub memory: &'a ProofMemory,
    pub proofs: &'a [Check],
    pub runner: &'a Runner<'a>,
    pub turn: &'a TurnDiff,
    /// What follows a proof's name. It is empty in the checkout that the agent is in.
    pub place: &'a str,
    /// The definitions of the proofs that criteria rest on.
    pub linked: &'a [String],
    pub reuse: Reuse,
    pub ignored_files: IgnoredFiles,
    pub compare: &'a dyn Fn(&Check, &Outcome) -> Comparison,
}

/// What the turn has done to files that git ignores.
#[derive(Clone, Copy, PartialEq)]
pub enum IgnoredFiles {
    Untouched,
    /// That has voided the receipts.
    Added,
    /// Any proof may depend on them.
    Edited,
}

#[derive(Default)]
pub struct Proven {
    pub objections: Vec<Objection>,
    /// What the user is told, such as `tests passed (4.2 s)`.
    pub results: Vec<String>,
    /// The proofs that the user knows to fail, and that this turn had nothing to do with.
    pub known_failures: Vec<CheckId>,
    /// The files that changed while a proof ran, in words for the user.
    pub rewrites: Vec<String>,
    /// The names of the proofs whose files the session has changed.
    pub owed: Vec<String>,
    /// For [`ProofMemory::sent_back_for`].
    pub sent_back_for: Vec<String>,
    /// The changed judges for which a pass is not taken at its word.
    pub judges_in_doubt: BTreeSet<String>,
    /// What kept a receipt from being saved.
    pub problems: Vec<Problem>,
}

impl ProofsAtStop<'_> {
    pub fn run(&self) -> Proven {
        let worktree = &self.runner.worktree;
        let mut prover = Prover::new(self.runner);
        let mut proven = Proven::default();
        own_runs::close_open_runs(self.session, &worktree.project.root, self.proofs, &mut prover);

        let mut owed = Vec::new();
        if self.ignored_files == IgnoredFiles::Edited {
            owed = self.proofs.iter().collect();
        } else if self.ignored_files == IgnoredFiles::Added
            || self.memory.is_concerned_by(self.turn)
        {
            owed = self.memory.due(self.proofs, self.turn, worktree);
        }
        // No receipt of these proofs can speak for the change, so they run again whatever is known of them.
        let mut with_missed_files = Vec::new();
        for (proof, package) in missed_dependencies(worktree, self.proofs, &self.turn.diff) {
            if let Ok(now) = worktree.snapshot() {
                prover.withdraw_pass(proof, &now, clock::micros_now());
            }
            let remedy = if prose::is_prose(&package) {
                "its code reads, so take out the exception for it"
            } else {
                "`ghost-setup upgrade` adds to an adopted proof"
            };
            proven
                .results
                .push(format!("the `paths` of {} miss {package}, which {remedy}", proof.name));
            with_missed_files.push(proof);
        }
        owed.extend(&with_missed_files);
        proven.owed = owed.iter().map(|proof| proof.name.clone()).collect();

        let mut due = Vec::new();
        for proof in self.proofs {
            if !owed.contains(&proof) && !self.linked.contains(&definition(proof)) {
                continue;
            }
            if !with_missed_files.contains(&proof) && self.is_known_failure(proof) {
                proven.known_failures.push(self.id_of(proof));
            } else {
                due.push(proof);
            }
        }

        for (proof, outcome) in due.iter().zip(prover.prove_all(&due, self.reuse)) {
            match &outcome.obstacle {
                Some(obstacle) => self.tell_of_obstacle(proof, &outcome, obstacle, &mut proven),
                None => self.judge(proof, &outcome, &mut proven),
            }
        }
        proven
            .results
            .extend(unused_paths(worktree, &due).into_iter().map(|warning| warning.cause));
        proven.rewrites =
            prover.rewrites().into_iter().map(|line| format!("{line}{}", self.place)).collect();
        proven.problems.extend(prover.problems);
        proven
    }

    /// Only the turn in which an obstacle appears can be blocked by it, and only if that is the agent's doing.
    fn tell_of_obstacle(
        &self,
        proof: &Check,
        outcome: &Outcome,
        obstacle: &Obstacle,
        proven: &mut Proven,
    ) {
        let project = self.runner.worktree.project;
        let id = self.id_of(proof);
        let now = Told {
            session: text::path_digest(self.session.dir()),
            missing: obstacle.missing.clone(),
            turn: self.turn.began_at,
        };
        let receipts = Receipts::load(project);
        let earlier = receipts.get(&definition(proof)).and_then(|record| record.told.as_ref());
        if earlier.is_some_and(|told| {
            told.session == now.session && told.missing == now.missing && told.turn != now.turn
        }) {
            proven.results.push(format!("{id} still cannot start"));
            return;
        }

        proven.problems.extend(
            Receipts::change(project, |receipts| receipts.of(proof).told = Some(now)).err(),
        );
        proven.results.push(format!("{id} cannot start: {obstacle}"));
        if proof.optional {
            return;
        }
        if obstacles::has_lost_program(self.session, proof, self.runner)
            || !(self.compare)(proof, outcome).has_old_obstacle
        {
            proven.objections.extend(self.objection_to(proof, outcome));
        }
    }

    fn judge(&self, proof: &Check, outcome: &Outcome, proven: &mut Proven) {
        let comparison = (self.compare)(proof, outcome);
        proven.results.push(comparison.line(&self.id_of(proof).to_string(), outcome));
        if comparison.old_tests.doubt().is_some() {
            proven.judges_in_doubt.extend(comparison.old_tests.judges.iter().cloned());
        }
        if proof.optional {
            return;
        }
        match &comparison.old_failures {
            None => proven.objections.extend(self.objection_to(proof, outcome)),
            Some(sorted) if !sorted.explain_all() => {
                proven.objections.push(self.objection_to_new_failures(proof, sorted));
            }
            Some(sorted) if sorted.behind == Behind::Untried => {
                self.object_once(self.objection_to_hidden_rest(proof, sorted), &[""], proven);
            }
            Some(_) => {}
        }
        if let OldVerdict::SwitchedOff(tests) = &comparison.old_tests.verdict {
            let names: Vec<_> = tests.iter().map(|test| test.name.as_str()).collect();
            self.object_once(
                self.objection_to_switching_off(proof, tests, &comparison),
                &names,
                proven,
            );
        }
    }

    /// The agent may have good reason to go on, so it is sent back only once for each of `subjects`.
    fn object_once(&self, objection: Objection, subjects: &[&str], proven: &mut Proven) {
        let keys = subjects
            .iter()
            .map(|subject| text::short_digest(format!("{} {subject}", objection.id)));
        let new: Vec<_> = keys.filter(|key| !self.memory.sent_back_for.contains(key)).collect();
        if !new.is_empty() {
            proven.sent_back_for.extend(new);
            proven.objections.push(objection);
        }
    }

    fn objection_to_hidden_rest(&self, proof: &Check, sorted: &OldFailures) -> Objection {
        let detail = format!(
            "{sorted}. That failure is not yours, but it may hide one that is. Run the rest of `{}` by itself, \
             and tell the user what you find.",
            secrets::redact(&proof.command, &mut BTreeSet::new()),
        );
        Objection::new(self.id_of(proof).qualified(" (cut short)"), detail)
    }

    fn objection_to_new_failures(&self, proof: &Check, sorted: &OldFailures) -> Objection {
        let mut detail = format!(
            "the failures below are new, beside {} from before this session. To see why: {}",
            sorted.old.len(),
            self.command_for(proof)
        );
        for test in &sorted.new {
            detail += &format!("\n{}", test.name);
        }
        Objection::new(self.id_of(proof), detail).about(About::Files(proof.paths.clone()))
    }

    fn objection_to_switching_off(
        &self,
        proof: &Check,
        tests: &[FailedTest],
        comparison: &Comparison,
    ) -> Objection {
        let detail = format!(
            "your changes to {} switch off tests that fail on your code: {}. Put them back and fix the code. \
             If the user wants them gone, say so in your reply, and your next stop goes through.",
            comparison.old_tests.judges_named(),
            names_of(tests),
        );
        Objection::new(self.id_of(proof).qualified(" (switched off)"), detail)
    }

    fn command_for(&self, proof: &Check) -> String {
        let folder =
            if self.place.is_empty() { None } else { self.runner.worktree.project.root.to_str() };
        with_folder(&command_to_prove(proof), folder)
    }

    fn id_of(&self, proof: &Check) -> CheckId {
        CheckId::of(proof).qualified(self.place)
    }

    fn is_known_failure(&self, proof: &Check) -> bool {
        let worktree = &self.runner.worktree;
        self.memory.told_wording(&self.id_of(proof)).is_some()
            && self.ignored_files == IgnoredFiles::Untouched
            && !self.turn.may_touch(&proof.paths, worktree)
            && standing(worktree, &definition(proof)).state == ProofState::Failed
    }

    fn objection_to(&self, proof: &Check, outcome: &Outcome) -> Option<Objection> {
        let prove = self.command_for(proof);
        let detail = match &outcome.ending {
            Ending::Passed
            | Ending::Reused
            | Ending::Unsettled
            | Ending::NotRun(RunFailure::AlreadyRunning) => return None,
            Ending::NotRun(RunFailure::NotApproved) => {
                format!(
                    "it has not passed on these files, and the hook is not approved to run it. Run: {prove}"
                )
            }
            Ending::NotRun(why) => format!("{why}. Run it yourself, and allow it time: {prove}"),
            Ending::Failed | Ending::Broke | Ending::Unreadable | Ending::NothingToCheck => {
                let report = outcome.full_detail();
                let (why, output) = report.split_once('\n').unwrap_or((report, ""));
                format!("{why}. To try again: {prove}\n{output}")
            }
        };
        Some(
            Objection::new(self.id_of(proof), detail.trim_end())
                .about(About::Files(proof.paths.clone())),
        )
    }
}

/// Voids for good the receipts from before the last edit of an ignored file.
pub fn settle_ignored_edits(session: &Session, worktree: &Worktree<'_>) -> Result<()> {
    if let Some(time) = ignored_edits::latest_time(worktree) {
        Receipts::change(worktree.project, |receipts| receipts.void_before(time))?;
    }
    ignored_edits::end_lists(session, worktree.project);
    Ok(())
}
