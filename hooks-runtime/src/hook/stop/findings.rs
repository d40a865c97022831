//! What a stop's checks found, and what the user is told of it.

use std::collections::BTreeSet;

use super::own_terms;
use crate::ledger::stop::Completion;
use crate::proofs::ruling::Failure;
use crate::session::turn::record::TurnWork;
use crate::settings::guard::Action;

#[derive(Default)]
pub struct Findings {
    pub has_changes: bool,
    pub failures: Vec<Failure>,
    /// What the user is told of each proof and guard, such as `tests passed (4.2 s)`.
    pub results: Vec<String>,
    /// The subjects of the proofs that the user knows to fail, and that this turn had nothing to do with.
    pub known_failures: Vec<String>,
    /// The files that changed while a proof ran, in words for the user.
    pub rewrites: BTreeSet<String>,
    /// The checks that could not be made. They block nothing, and have not passed either.
    pub unchecked: BTreeSet<String>,
    /// The keys of the proofs that were due.
    pub due_proofs: Vec<String>,
    pub completion: Option<Completion>,
    pub changed_settings: Vec<String>,
    pub changed_rules: Vec<String>,
    /// What the turn did in each checkout, and the text guards that it slipped past, for the report.
    pub work: Vec<TurnWork>,
    pub guard_hits: Vec<(String, Action)>,
}

impl Findings {
    pub fn all_is_well(&self) -> bool {
        self.failures.is_empty() && self.known_failures.is_empty()
    }

    /// What a blocked agent must bear in mind, beside its failures.
    pub fn reminders(&self) -> Vec<&'static str> {
        let fixed_terms = "This turn is judged by the settings that it began with, so changing them does not help.";
        let about_reply = self.completion.as_ref().and_then(Completion::reminder);
        (!self.changed_settings.is_empty())
            .then_some(fixed_terms)
            .into_iter()
            .chain(about_reply)
            .collect()
    }

    pub fn line_for_user(&self) -> Option<String> {
        let mut parts = self.results.clone();
        parts.extend(self.rewrites.iter().cloned());
        parts.extend(self.known_failures.iter().map(|subject| format!("{subject} still failing")));
        parts.extend(self.completion.iter().flat_map(|it| it.results(self.all_is_well())));
        let changed = [self.changed_settings.as_slice(), &self.changed_rules].concat();
        parts.extend(own_terms::changed_files(&changed));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
