//! What a stop's checks found, and what the user and the session keep of it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

use crate::base::problem::Problem;
use crate::base::text;
use crate::checks::{Ending, Outcome};
use crate::hook::features::Features;
use crate::hook::undoing;
use crate::ledger::stop::Completion;
use crate::proofs::Block;
use crate::proofs::ruling::Failure;
use crate::protocol::verdict::Verdict;
use crate::session::journal::{Event, Leftovers};
use crate::settings::CheckId;

const MOST_OWN_FILES_NAMED: usize = 5;

#[derive(Default)]
pub struct Findings {
    pub has_changes: bool,
    pub failures: Vec<Failure>,
    /// What the user is told of each proof and guard, such as `tests passed (4.2 s)`.
    pub results: Vec<String>,
    /// The proofs that the user knows to fail, and that this turn had nothing to do with.
    pub known_failures: Vec<CheckId>,
    /// The digests of the failures that send the agent back only once.
    pub sent_back_for: Vec<String>,
    /// The files that changed while a proof ran or out of git's sight, in words for the user.
    pub rewrites: BTreeSet<String>,
    /// The names of the checks that could not be made.
    pub unchecked: BTreeSet<String>,
    /// The root of a checkout, and the name of a proof whose files the session has changed there.
    pub owed_proofs: Vec<(PathBuf, String)>,
    pub unsaved_receipts: Vec<Problem>,
    pub completion: Option<Completion>,
    pub changed_settings: Vec<String>,
    pub changed_rules: Vec<String>,
    /// For the journal: the turn's work in each checkout, and the guards that it ran into.
    pub events: Vec<Event>,
    pub undo: Vec<undoing::Outcome>,
}

impl Findings {
    pub fn all_is_well(&self) -> bool {
        self.failures.is_empty() && self.known_failures.is_empty()
    }

    pub fn note_unchecked(&mut self, name: &str, why: impl Display, verdict: &mut Verdict) {
        verdict.warn(why);
        self.unchecked.insert(name.to_owned());
    }

    /// A command that was held back, as one that is not approved, has not failed.
    pub fn note_if_held_back(&mut self, outcome: &Outcome, verdict: &mut Verdict) {
        if matches!(&outcome.ending, Ending::NotRun(why) if why.is_skip()) {
            self.note_unchecked(
                &outcome.id.name,
                format!("`{}` was {}.", outcome.id, outcome.detail),
                verdict,
            );
        }
    }

    /// What a blocked agent must bear in mind, beside its failures.
    pub fn reminders(&self) -> Vec<&'static str> {
        let mut reminders = Vec::new();
        if !self.changed_settings.is_empty() {
            reminders.push("This turn is judged by the settings that it began with, so changing them does not help.");
        }
        reminders.extend(self.completion.as_ref().and_then(Completion::reminder));
        reminders
    }

    /// The agent is sent back.
    pub fn note_block(self, blocks: Vec<Block>, features: &mut Features, verdict: &mut Verdict) {
        features.proofs.note_block(blocks);
        features.proofs.sent_back_for.extend(self.sent_back_for);
        if let Some(completion) = &self.completion {
            completion.note_block(&mut features.ledger);
        }
        // The turn may be interrupted before its last line, and not every client shows this one.
        for line in self.rewrites {
            verdict.tell_user(&line);
            features.proofs.rewrites.insert(line);
        }
    }

    /// What the journal keeps of a stop that goes through, so that a cleared conversation hides no failure.
    pub fn ending(&self) -> Option<Event> {
        if !self.has_changes && self.failures.is_empty() {
            return None;
        }
        let mut failing = self.known_failures.clone();
        failing.extend(self.failures.iter().map(|failure| failure.id().clone()));
        let leftovers = Leftovers { failing, unchecked: self.unchecked.clone() };
        Some(Event::Stopped { has_changes: self.has_changes, leftovers })
    }

    /// The stop goes through, and the user gets one line on how it went.
    pub fn tell_user(mut self, features: &mut Features, verdict: &mut Verdict) {
        let proofs = &mut features.proofs;
        self.rewrites.extend(proofs.rewrites.iter().cloned());
        if let Some(line) = self.line_for_user() {
            verdict.tell_user(line);
        }
        if self.has_changes {
            proofs.told_failures.retain(|(id, _)| self.known_failures.contains(id));
        }
        for failure in &self.failures {
            proofs.note_told(failure.id(), failure.wording());
        }
        if let Some(completion) = &self.completion {
            completion.note_end(&mut features.ledger);
        }
    }

    fn line_for_user(&self) -> Option<String> {
        let mut parts = self.results.clone();
        parts.extend(self.rewrites.iter().cloned());
        parts.extend(self.known_failures.iter().map(|id| format!("{id} still failing")));
        if let Some(completion) = &self.completion {
            parts.extend(completion.results(self.all_is_well()));
        }
        parts.extend(line_on_own_files(
            &[self.changed_settings.as_slice(), &self.changed_rules].concat(),
        ));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// The user may well have asked for a change of what binds the agent, so they are only told.
pub fn line_on_own_files(names: &[String]) -> Option<String> {
    if names.is_empty() {
        return None;
    }
    let files = text::some_of(names, MOST_OWN_FILES_NAMED);
    Some(format!(
        "this turn changed its own rules or settings ({files}), which applies from the next prompt"
    ))
}
