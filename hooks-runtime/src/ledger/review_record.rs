//! Records which criteria are met, by their receipts or by an accepted completion check.

use serde_json::json;

use super::completion::{self, Review};
use super::criteria::{Criterion, CriterionState, PROOF_LINKS_KEY};
use super::state::{Object, entry_with_id};
use super::{EVENTS_FILE, Ledger, merge};
use crate::base::problem::Result;

/// What a review does to a stored criterion.
#[derive(Clone, Copy)]
enum Change {
    Met,
    Reopened,
    /// The agent says that the command which passed does not prove the criterion.
    GivenUp,
}

impl Change {
    fn of(criterion: &Criterion, review: &Review, all_is_well: bool) -> Option<Self> {
        if criterion.state == CriterionState::Proven && review.concedes(criterion) {
            return Some(Self::GivenUp);
        }
        let is_met = match review.state_of(criterion, all_is_well) {
            CriterionState::Proven => all_is_well || criterion.met,
            CriterionState::Attested => true,
            CriterionState::Stale | CriterionState::Failed | CriterionState::Open => false,
        };
        if is_met == criterion.met {
            None
        } else if is_met {
            Some(Self::Met)
        } else {
            Some(Self::Reopened)
        }
    }

    /// `digest` is that of the completion check, if the reply has one.
    fn apply(self, entry: &mut Object, now: &str, digest: Option<&str>) {
        match self {
            Self::Met => {
                entry.insert("status".into(), "met".into());
                entry.insert("met_at".into(), now.into());
                entry.insert("met_completion_check_digest".into(), digest.into());
            }
            Self::Reopened => merge::reopen(entry),
            Self::GivenUp => {
                merge::reopen(entry);
                entry.remove(PROOF_LINKS_KEY);
            }
        }
    }

    fn event_name(self) -> &'static str {
        match self {
            Self::Met => "acceptance-criterion-met",
            Self::Reopened | Self::GivenUp => "acceptance-criterion-reopened",
        }
    }
}

impl Ledger {
    /// Marks criteria as met or unmet after `review`, which judged `reply` against the criteria in
    /// `judged`. None becomes met unless `all_is_well`. A criterion that has changed since is left
    /// alone, because the judgement was not about its new wording.
    pub fn record_review(
        &self,
        reply: &str,
        judged: &[Criterion],
        review: &Review,
        all_is_well: bool,
    ) -> Result<()> {
        let changes: Vec<_> = judged
            .iter()
            .filter_map(|criterion| Some((criterion, Change::of(criterion, review, all_is_well)?)))
            .collect();
        if changes.is_empty() {
            return Ok(());
        }

        let mut editing = self.edit()?;
        let digest = completion::digest_of(reply);
        let stored = editing.state.criteria();
        let mut events = Vec::new();
        for (criterion, change) in changes {
            if !is_still_among(criterion, &stored) {
                continue;
            }
            let entries = editing.state.list_mut("acceptance_criteria");
            let Some(entry) = entry_with_id(entries, &criterion.id) else { continue };
            change.apply(entry, &editing.now, digest.as_deref());

            let mut event = self.event(change.event_name(), &editing.now);
            event["criterion_id"] = json!(criterion.id);
            event["completion_check_digest"] = json!(digest);
            events.push(event);
        }

        if !events.is_empty() {
            editing.copy_is_behind = true;
            editing.save()?;
        }
        for event in &events {
            self.append(EVENTS_FILE, event)?;
        }
        Ok(())
    }
}

/// The states are not compared, since only `judged` has one from the receipts.
fn is_still_among(judged: &Criterion, stored: &[Criterion]) -> bool {
    stored.iter().any(|criterion| Criterion { state: judged.state, ..criterion.clone() } == *judged)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Delta;
    use crate::ledger::state::object;
    use crate::session::Session;

    fn record(ledger: &Ledger, id: &str, summary: &str) {
        let criterion = json!({"id": id, "summary": summary, "source": "user-explicit"});
        let delta = Delta::new(object(json!({"acceptance_criteria": [criterion]})));
        ledger.record(None, &delta.unwrap()).unwrap();
    }

    #[test]
    fn a_criterion_that_was_reworded_after_the_judgement_stays_unmet() {
        let root = tempfile::tempdir().unwrap();
        let ledger = Ledger::of(&Session::new(root.path(), "custom", "one"));
        record(&ledger, "A", "it builds");
        record(&ledger, "B", "it runs");
        let judged = ledger.criteria().unwrap();
        record(&ledger, "B", "it runs fast");

        let review = Review::Accepted { met: vec!["A".into(), "B".into()], failed: Vec::new() };
        ledger.record_review("", &judged, &review, true).unwrap();

        assert!(ledger.criterion("A").unwrap().met);
        assert!(!ledger.criterion("B").unwrap().met);
    }
}
