//! Ties criteria to proofs, and reads their states from the receipts.

use serde_json::json;

use super::criteria::{Criterion, CriterionState, TIES_KEY, Tie};
use super::state::entry_with_id;
use super::{EVENTS_FILE, Ledger, ids, merge};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::ProofState;

/// Gives the state of a tie's proof, by the receipts and the present files.
pub type StateOf<'a> = &'a dyn Fn(&Tie) -> ProofState;

impl Ledger {
    /// The criteria, each in the state that the receipts and the present files give it.
    pub fn judged_criteria(&self, state_of: StateOf<'_>) -> Result<Vec<Criterion>> {
        let mut criteria = self.criteria()?;
        for criterion in criteria.iter_mut().filter(|it| !it.ties.is_empty()) {
            let states = Vec::from_iter(criterion.ties.iter().map(state_of));
            criterion.state = if states.contains(&ProofState::Failed) {
                CriterionState::Failed
            } else if states.iter().all(|state| *state == ProofState::Passed) {
                CriterionState::Proven
            } else {
                CriterionState::Stale
            };
        }
        Ok(criteria)
    }

    /// The criterion that a person or an agent means by `id`.
    pub fn criterion(&self, id: &str) -> Result<Criterion> {
        let (criteria, stored_id) = (self.criteria()?, ids::CRITERION.given(id));
        let known = Vec::from_iter(criteria.iter().map(|it| it.id.as_str()));
        let next_step = match known.as_slice() {
            [] => "Record it first, with `ghost-runtime ledger --criterion 'ID=TEXT'`.".to_owned(),
            known => format!("Use one of: {}.", text::some_of(known, 20)),
        };
        let cause =
            format!("session {} has no criterion `{}`", self.session.name(), text::printable(id));
        let found = criteria.iter().find(|it| it.id == id || it.id == stored_id);
        found.cloned().ok_or_else(|| Problem::new(cause, next_step))
    }

    /// Replaces the ties of `criterion`, unless it was reworded while the proofs ran.
    pub fn tie(&self, criterion: &Criterion, ties: &[Tie], have_passed: bool) -> Result<()> {
        let mut editing = self.edit()?;
        let stored = editing.state.criteria();
        if !stored.iter().any(|it| (&it.id, &it.summary) == (&criterion.id, &criterion.summary)) {
            let cause = format!("criterion {} was changed while its proof ran", criterion.id);
            return Err(Problem::new(cause, "Prove it again."));
        }
        let entries = editing.state.list_mut("acceptance_criteria");
        if let Some(entry) = entry_with_id(entries, &criterion.id) {
            entry.insert(TIES_KEY.into(), serde_json::to_value(ties).unwrap_or_default());
            if !have_passed {
                merge::reopen(entry);
            }
        }
        editing.copy_is_behind = true;
        editing.save()?;
        let mut event = self.event("acceptance-criterion-tied", &editing.now);
        event["criterion_id"] = json!(criterion.id);
        self.append(EVENTS_FILE, &event)
    }
}
