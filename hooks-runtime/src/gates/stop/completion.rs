//! Decides whether the model's final reply accounts for the acceptance criteria in the ledger.

use super::ruling::Failure;
use crate::ledger::Criterion;
use crate::ledger::completion::{self, Review};

pub struct Ending<'a> {
    pub review: &'a Review,
    pub criteria: &'a [Criterion],
    /// The reply only shows the format of a `[completion-check]` block, and claims nothing.
    pub is_sample: bool,
    pub changed_files: bool,
    /// In this turn, the agent was already asked for a block or has given an accepted one.
    pub was_raised: bool,
}

/// Returns the failure, if any, and the new value of `was_raised`. The agent is asked for a block
/// only once in a turn, since it may have good reason to give none.
pub fn decide(ending: &Ending<'_>) -> (Option<Failure>, bool) {
    let Ending { review, criteria, is_sample, changed_files, was_raised } = *ending;
    let unmet: Vec<_> = criteria.iter().filter(|it| it.is_due()).cloned().collect();
    match review {
        Review::Accepted { .. } => (None, true),
        Review::Refused(why) if changed_files || !is_sample => {
            (Some(Failure::new("Completion check refused", why)), was_raised)
        }
        Review::NoBlock if changed_files && !was_raised && !unmet.is_empty() => {
            (Some(Failure::new("Completion check", completion::request(&unmet))), true)
        }
        Review::Refused(_) | Review::NoBlock => (None, was_raised),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_asked_for_once_and_a_claim_is_always_judged() {
        let criterion =
            |met| [Criterion { id: "A".into(), summary: "a".into(), admitted: true, met }];
        let (unmet, met) = (criterion(false), criterion(true));
        let refused = Review::Refused("why".into());
        let accepted = Review::Accepted { met: Vec::new(), failed: vec!["A".into()] };
        let silent = Ending {
            review: &Review::NoBlock,
            criteria: &unmet,
            is_sample: false,
            changed_files: true,
            was_raised: false,
        };
        let idle = Ending { review: &refused, changed_files: false, ..silent };
        let cases = [
            (Ending { ..silent }, "Completion check", true),
            (Ending { was_raised: true, ..silent }, "", true),
            (Ending { changed_files: false, ..silent }, "", false),
            (Ending { criteria: &met, ..silent }, "", false),
            (Ending { review: &accepted, ..silent }, "", true),
            (Ending { ..idle }, "Completion check refused", false),
            (Ending { is_sample: true, ..idle }, "", false),
            (
                Ending { is_sample: true, changed_files: true, ..idle },
                "Completion check refused",
                false,
            ),
        ];
        for (row, (ending, subject, is_raised)) in cases.iter().enumerate() {
            let (failure, raised) = decide(ending);
            let failed = failure.map(|it| it.subject).unwrap_or_default();
            assert_eq!((failed.as_str(), raised), (*subject, *is_raised), "row {row}");
        }
    }
}
