//! Links criteria to proofs, and reads their states from the receipts.

use serde_json::json;

use super::criteria::{Criterion, CriterionState, PROOF_LINKS_KEY, ProofLink};
use super::state::entry_with_id;
use super::{EVENTS_FILE, Ledger, ids, merge};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::ProofState;

const MOST_IDS_NAMED: usize = 20;

/// Gives the state of a linked proof, by the receipts and the present files.
pub type StateOf<'a> = &'a dyn Fn(&ProofLink) -> ProofState;

impl Ledger {
    /// The criteria, each in the state that the receipts and the present files give it.
    pub fn judged_criteria(&self, state_of: StateOf<'_>) -> Result<Vec<Criterion>> {
        let mut criteria = self.criteria()?;
        for criterion in &mut criteria {
            if criterion.has_proofs() {
                criterion.state = state_by_receipts(&criterion.proof_links, state_of);
            }
        }
        Ok(criteria)
    }

    /// The criterion that a person or an agent means by `id`.
    pub fn criterion(&self, id: &str) -> Result<Criterion> {
        let criteria = self.criteria()?;
        let stored_id = ids::CRITERION.given(id);
        if let Some(found) = criteria.iter().find(|known| known.id == id || known.id == stored_id) {
            return Ok(found.clone());
        }

        let known_ids: Vec<_> = criteria.iter().map(|known| known.id.as_str()).collect();
        let next_step = if known_ids.is_empty() {
            "Record it first, with `ghost-runtime ledger --criterion 'ID=TEXT'`.".to_owned()
        } else {
            format!("Use one of: {}.", text::some_of(&known_ids, MOST_IDS_NAMED))
        };
        let cause =
            format!("session {} has no criterion `{}`", self.session.name(), text::printable(id));
        Err(Problem::new(cause, next_step))
    }

    /// Replaces the links of `criterion`, unless it was reworded while the proofs ran.
    pub fn link_proofs(
        &self,
        criterion: &Criterion,
        links: &[ProofLink],
        have_passed: bool,
    ) -> Result<()> {
        let mut editing = self.edit()?;
        let is_unchanged = editing
            .state
            .criteria()
            .iter()
            .any(|stored| stored.id == criterion.id && stored.summary == criterion.summary);
        if !is_unchanged {
            let cause = format!("criterion {} was changed while its proof ran", criterion.id);
            return Err(Problem::new(cause, "Prove it again."));
        }

        let links = serde_json::to_value(links).map_err(|error| {
            Problem::new(
                format!("the proof of criterion {} cannot be recorded: {error}", criterion.id),
                "Move the project to a folder whose path is valid UTF-8.",
            )
        })?;
        let entries = editing.state.list_mut("acceptance_criteria");
        if let Some(entry) = entry_with_id(entries, &criterion.id) {
            entry.insert(PROOF_LINKS_KEY.into(), links);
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

fn state_by_receipts(links: &[ProofLink], state_of: StateOf<'_>) -> CriterionState {
    let states: Vec<_> = links.iter().map(state_of).collect();
    if states.contains(&ProofState::Failed) {
        CriterionState::Failed
    } else if states.iter().all(|state| *state == ProofState::Passed) {
        CriterionState::Proven
    } else {
        CriterionState::Stale
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use super::*;
    use crate::ledger::Delta;
    use crate::session::Session;

    #[test]
    fn a_link_that_cannot_be_stored_is_an_error() {
        let root = tempfile::tempdir().unwrap();
        let ledger = Ledger::of(&Session::new(root.path(), "custom", "one"));
        let fields = Delta::parse(r#"{"acceptance_criteria": {"id": "A", "summary": "builds"}}"#);
        ledger.record(None, &Delta::new(fields.unwrap()).unwrap()).unwrap();
        let link = ProofLink {
            proof: None,
            command: "make".into(),
            definition: String::new(),
            part_of: None,
            checkout: OsStr::from_bytes(b"/caf\xe9").into(),
            linked_at: 0,
        };

        let problem =
            ledger.link_proofs(&ledger.criterion("A").unwrap(), &[link], true).unwrap_err();

        assert!(problem.cause.contains("cannot be recorded"), "{problem}");
    }
}
