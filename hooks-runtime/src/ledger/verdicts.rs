//! Records which criteria are met, by their receipts or by an accepted completion check.

use serde_json::json;

use super::completion::{self, Review};
use super::criteria::{Criterion, CriterionState, TIES_KEY};
use super::state::{entry_with_id, object};
use super::{EVENTS_FILE, Ledger, merge};
use crate::base::problem::Result;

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
        let is_met = |it: &Criterion| match review.state_of(it, all_is_well) {
            CriterionState::Proven => all_is_well || it.met,
            state => state == CriterionState::Attested,
        };
        let is_given_up =
            |it: &Criterion| it.state == CriterionState::Proven && review.concedes(it);
        let mut moving =
            judged.iter().filter(|it| is_met(it) != it.met || is_given_up(it)).peekable();
        if moving.peek().is_none() {
            return Ok(());
        }
        let (mut editing, digest) = (self.edit()?, completion::digest_of(reply));
        let (mut events, now) = (Vec::new(), editing.state.criteria());
        let is_unchanged = |old: &&Criterion| {
            now.iter().any(|new| Criterion { state: old.state, ..new.clone() } == **old)
        };
        for criterion in moving.filter(is_unchanged) {
            let id = &criterion.id;
            let stored = editing.state.list_mut("acceptance_criteria");
            let Some(entry) = entry_with_id(stored, id) else { continue };
            let name = if is_met(criterion) {
                entry.extend(object(json!({
                    "status": "met", "met_at": editing.now, "met_completion_check_digest": digest,
                })));
                "acceptance-criterion-met"
            } else {
                merge::reopen(entry);
                // The agent says that the command which passed does not prove the criterion.
                if is_given_up(criterion) {
                    entry.remove(TIES_KEY);
                }
                "acceptance-criterion-reopened"
            };
            let mut event = self.event(name, &editing.now);
            event["criterion_id"] = id.as_str().into();
            event["completion_check_digest"] = digest.clone().into();
            events.push(event);
        }
        if !events.is_empty() {
            editing.copy_is_behind = true;
            editing.save()?;
        }
        events.iter().try_for_each(|event| self.append(EVENTS_FILE, event))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::Delta;
    use crate::session::Session;

    #[test]
    fn a_criterion_that_was_reworded_after_the_judgement_stays_unmet() {
        let root = tempfile::tempdir().unwrap();
        let ledger = Ledger::of(&Session::new(root.path(), "custom", "one"));
        let record = |id: &str, summary: &str| {
            let criterion = json!({"id": id, "summary": summary, "source": "user-explicit"});
            let delta = Delta::new(object(json!({"acceptance_criteria": [criterion]})));
            ledger.record(None, &delta.unwrap()).unwrap();
        };
        record("A", "it builds");
        record("B", "it runs");
        let judged = ledger.criteria().unwrap();
        record("B", "it runs fast");
        let review = Review::Accepted { met: vec!["A".into(), "B".into()], failed: Vec::new() };
        ledger.record_review("", &judged, &review, true).unwrap();
        assert_eq!(
            Vec::from_iter(ledger.criteria().unwrap().iter().map(|it| it.met)),
            [true, false]
        );
    }
}
