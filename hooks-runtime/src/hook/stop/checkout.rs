//! One checkout at a stop. Each method hands a feature what it needs, and adds its answer to the findings.

use std::path::Path;
use std::sync::Arc;

use super::Stop;
use super::findings::Findings;
use crate::base::problem::Result;
use crate::checks::audit::Audit;
use crate::checks::{Objection, Runner, requirements};
use crate::guards::diff::{Breach, TurnUnderGuard};
use crate::hook::{criteria, undoing};
use crate::ledger::Ledger;
use crate::ledger::stop::{Completion, CriteriaAtStop};
use crate::project::INSTALL_RECORD;
use crate::proofs::ruling::Failure;

use crate::proofs;
use crate::protocol::verdict::Verdict;
use crate::reminders::handoff;
use crate::rules;
use crate::session::journal::{Event, Work};
use crate::session::turn::TurnDiff;
use crate::settings::Check;
use crate::settings::check::{Method, Requirement};
use crate::settings::own_files::OwnFiles;
use crate::undo::Moment;
use crate::worktree::Worktree;
use crate::worktree::snapshot::Snapshot;

pub struct Checkout<'a> {
    pub(super) stop: &'a Stop<'a>,
    pub(super) runner: Runner<'a>,
    pub(super) turn: TurnDiff,
    /// What follows a check's name. It is empty in the checkout that the agent is in.
    pub(super) place: &'a str,
}

impl<'a> Checkout<'a> {
    /// Finds what the turn has changed where `runner` runs.
    pub(super) fn open(stop: &'a Stop<'a>, runner: Runner<'a>, place: &'a str) -> Self {
        let turn = TurnDiff::find(
            stop.context.session,
            &stop.turn,
            &runner.worktree,
            stop.context.wiring_files,
        );
        Self { stop, runner, turn, place }
    }

    pub fn is_the_agents(&self) -> bool {
        self.place.is_empty()
    }

    pub(super) fn worktree(&self) -> &Worktree<'a> {
        &self.runner.worktree
    }

    pub(super) fn root(&self) -> &Path {
        &self.worktree().project.root
    }

    /// Returns whether the checkout can be checked, which takes an install in it.
    pub fn note_changes(&self, found: &mut Findings, verdict: &mut Verdict) -> bool {
        let place = self.place;
        if let Some(mut work) = Work::of(&self.turn, self.worktree()) {
            if self.stop.features.proofs.has_red_proof() {
                work = work.after_failure();
            }
            found.events.push(Event::Worked { root: self.root().to_owned(), work: Box::new(work) });
        }
        if !self.is_the_agents() && !self.worktree().project.path(INSTALL_RECORD).is_file() {
            if self.turn.has_changes {
                verdict.tell_user(format!("the changes{place} were not checked, as {INSTALL_RECORD} is not there. Commit it, and it is in every worktree."));
            }
            return false;
        }
        self.turn.tell_of_gaps(place, verdict);
        found.has_changes |= self.turn.has_changes;
        found
            .changed_settings
            .extend(self.turn.settings.iter().map(|name| format!("{name}{place}")));
        found.changed_rules.extend(self.turn.rules.iter().map(|name| format!("{name}{place}")));
        true
    }

    /// A turn that changed nothing is spared the snapshot.
    pub fn files_if_changed(&self) -> Option<Arc<Snapshot>> {
        if self.turn.has_changes || !self.turn.diff.is_empty() {
            self.worktree().snapshot().ok()
        } else {
            None
        }
    }

    /// A shutdown step, or a requirement that concerns only a turn which changed something.
    pub fn check(
        &self,
        check: &Check,
        found: &mut Findings,
        verdict: &mut Verdict,
    ) -> Result<Option<Objection>> {
        let Self { stop, turn, place, .. } = self;
        let has_changes = match check.method {
            Method::Requirement(requirement) if requirement.is_about_session() => found.has_changes,
            _ => turn.has_changes,
        };
        if !has_changes {
            return Ok(None);
        }
        match check.method {
            Method::Requirement(Requirement::SelfVerification) => {
                let own_files =
                    OwnFiles { project: self.worktree().project, ..stop.context.own_files() };
                Ok(requirements::self_verification(&own_files, turn, place))
            }
            Method::Requirement(Requirement::CleanRepos) => {
                requirements::clean_repos(self.worktree(), turn, place)
            }
            Method::Requirement(Requirement::Transcript) => {
                Ok(requirements::transcript(stop.context.environment, stop.context.project))
            }
            Method::Requirement(Requirement::SessionSummary) => {
                handoff::objection(stop.context, &stop.features.reminders)
            }
            Method::Requirement(Requirement::Audit) => self.audit(found, verdict),
            _ => {
                let outcome = self.runner.check(check);
                found.note_if_held_back(&outcome, verdict);
                Ok(requirements::shutdown_step(&outcome, place))
            }
        }
    }

    fn audit(&self, found: &mut Findings, verdict: &mut Verdict) -> Result<Option<Objection>> {
        let file =
            self.stop.settings.audit(self.worktree().environment, self.worktree().project)?;
        let audit = Audit::new(&self.runner, Some(&self.turn.diff));
        let outcomes: Vec<_> = file.critical_checks().map(|check| audit.run(check)).collect();
        for outcome in &outcomes {
            found.note_if_held_back(outcome, verdict);
        }
        Ok(requirements::audit(&outcomes, self.place))
    }

    pub fn criteria(&self, found: &mut Findings, verdict: &mut Verdict) -> Vec<Objection> {
        let judged = Completion::judge(&CriteriaAtStop {
            context: self.stop.context,
            memory: &self.stop.features.ledger,
            reply: self.stop.reply,
            is_required: self.stop.settings.stop.require_completion_check,
            changed_files: found.has_changes,
            state_of: &|link| criteria::state_of(link, self.worktree()),
        });
        match judged {
            Ok(completion) => found.completion = completion,
            Err(problem) => verdict.warn(problem),
        }
        found.completion.iter().flat_map(Completion::objections).collect()
    }

    pub fn guards(&self, found: &mut Findings, verdict: &mut Verdict) -> Vec<Objection> {
        if !self.turn.has_changes {
            return Vec::new();
        }
        let settings = &self.stop.settings;
        let changes = TurnUnderGuard {
            turn: &self.turn,
            worktree: self.worktree(),
            place: self.place,
            proofs: &settings.proofs,
            has_passed: proofs::has_passed,
        };
        found
            .results
            .extend(settings.guards.iter().filter_map(|guard| changes.changed_files(guard)));
        match Ledger::of(self.stop.context.session).prohibitions() {
            Ok(by_user) => found.results.extend(
                by_user.iter().filter_map(|prohibition| changes.changed_files(&prohibition.guard)),
            ),
            // Each tool call has warned of that.
            Err(_) => {
                found.unchecked.insert("Prohibitions".to_owned());
            }
        }

        let mut objections = Vec::new();
        for (guard, breach) in changes.breaches(&settings.guards, verdict) {
            match breach {
                Breach::Reported(line) => {
                    found.events.push(Event::hit_of(guard));
                    found.results.push(line);
                }
                Breach::Blocking(objection) => {
                    // A line that blocks one stop after another is still only one hit.
                    if self.stop.features.proofs.last_block_by(&objection.id).is_none() {
                        found.events.push(Event::hit_of(guard));
                    }
                    objections.push(objection);
                }
            }
        }
        objections
    }

    pub fn unread_rules(&self, verdict: &mut Verdict) -> Option<Objection> {
        if !self.turn.has_changes {
            return None;
        }
        let Stop { context, manifest, features, .. } = self.stop;
        rules::stop::unread_rules(
            context,
            &manifest.rules,
            &features.rules,
            &self.turn,
            self.worktree(),
            self.place,
        )
        .unwrap_or_else(|problem| {
            verdict.warn(problem);
            None
        })
    }

    pub fn losses(&self, found: &mut Findings) {
        let Stop { context, manifest, turn, .. } = self.stop;
        found.undo.extend(undoing::settle(
            context,
            self.worktree(),
            turn,
            !manifest.is_undo_off,
            Moment::Stop,
        ));
    }

    /// `files_before` are from before the checks, which can write files too.
    pub fn add_failures(
        &self,
        objections: Vec<Objection>,
        files_before: Option<&Snapshot>,
        found: &mut Findings,
        verdict: &mut Verdict,
    ) {
        for problem in found.unsaved_receipts.drain(..) {
            verdict.warn(problem);
        }
        for objection in objections {
            let files_after = self.files_if_changed();
            found.failures.push(Failure::new(objection, files_before, files_after.as_deref()));
        }
    }
}
