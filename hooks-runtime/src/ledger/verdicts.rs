//! Records what an accepted completion check found of each criterion.

use serde_json::json;

use super::completion::{self, Review};
use super::state::{entry_with_id, object};
use super::{Criterion, EVENTS_FILE, Ledger, merge};
use crate::base::problem::Result;

impl Ledger {
    /// Marks criteria as met or unmet after an accepted `review`, which judged `reply` against the
    /// criteria in `judged`. A criterion that has changed since is left alone, because the block
    /// was not about its new wording.
    pub fn record_review(&self, reply: &str, judged: &[Criterion], review: &Review) -> Result<()> {
        let Review::Accepted { met, failed } = review else { return Ok(()) };
        if judged.is_empty() {
            return Ok(());
        }
        let (mut editing, digest) = (self.edit()?, completion::digest_of(reply));
        let mut events = Vec::new();
        let unchanged = editing.state.criteria().into_iter().filter(|it| judged.contains(it));
        for Criterion { id, met: was_met, .. } in unchanged {
            let stored = editing.state.list_mut("acceptance_criteria");
            let Some(entry) = entry_with_id(stored, &id) else { continue };
            let name = if !was_met && met.contains(&id) {
                entry.extend(object(json!({
                    "status": "met", "met_at": editing.now, "met_completion_check_digest": digest,
                })));
                "acceptance-criterion-met"
            } else if was_met && failed.contains(&id) {
                merge::reopen(entry);
                "acceptance-criterion-reopened"
            } else {
                continue;
            };
            let mut event = self.event(name, &editing.now);
            event["criterion_id"] = id.into();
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

    #[test]
    fn a_criterion_that_was_reworded_after_the_judgement_stays_unmet() {
        let root = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(root.path(), "custom", "one");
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
        ledger.record_review("", &judged, &review).unwrap();
        assert_eq!(
            Vec::from_iter(ledger.criteria().unwrap().iter().map(|it| it.met)),
            [true, false]
        );
    }
}
