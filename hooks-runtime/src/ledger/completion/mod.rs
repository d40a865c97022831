//! The `[completion-check]` block: the only way in which a criterion becomes met.

mod judge;
mod parser;
#[cfg(test)]
mod tests;

use serde_json::json;

use super::state::{entry_with_id, object};
use super::storage::Editing;
use super::{Criterion, EVENTS_FILE, Ledger, merge};
use crate::base::problem::Result;
use crate::base::text::{self, printable, shortened};

/// What all the summaries in a request may take, so that it stays within every agent's cap.
const SUMMARIES_CHARS: usize = 2_000;
const SUMMARY_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Review {
    NoBlock,
    /// What to correct. It can quote an id from the reply, so it is never stored.
    Refused(String),
    /// The ids of the criteria that passed, and of those that failed.
    Accepted {
        met: Vec<String>,
        failed: Vec<String>,
    },
}

/// Judges the last block in `reply`, and records its verdicts. Only its digest is kept.
pub fn review(ledger: &Ledger, reply: &str) -> Result<Review> {
    let Some(block) = parser::last_block(reply) else { return Ok(Review::NoBlock) };
    if ledger.read()?.criteria().is_empty() {
        return Ok(judge::judge(&block, &[]));
    }
    let mut editing = ledger.edit()?;
    let review = judge::judge(&block, &editing.state.criteria());
    if let Review::Accepted { met, failed } = &review {
        record_verdicts(ledger, &mut editing, met, failed, &text::sha256_hex(block.text))?;
    }
    Ok(review)
}

/// Whether the last block in `reply` has no claim that is filled in.
pub fn is_sample(reply: &str) -> bool {
    let claims = parser::last_block(reply).map(|block| block.claims).unwrap_or_default();
    !claims.iter().flat_map(|claim| &claim.statement).any(|line| judge::is_filled_in(line))
}

fn record_verdicts(
    ledger: &Ledger,
    editing: &mut Editing,
    met: &[String],
    failed: &[String],
    digest: &str,
) -> Result<()> {
    let mut events = Vec::new();
    for Criterion { id, met: was_met, .. } in editing.state.criteria() {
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
        let mut event = ledger.event(name, &editing.now);
        event["criterion_id"] = id.into();
        event["completion_check_digest"] = digest.into();
        events.push(event);
    }
    if !events.is_empty() {
        editing.copy_is_behind = true;
        editing.save()?;
    }
    events.iter().try_for_each(|event| ledger.append(EVENTS_FILE, event))
}

/// Asks for a block about `criteria`, and shows it with their ids filled in.
pub fn request(criteria: &[Criterion]) -> String {
    let mut text = String::from(
        "The ledger has unmet acceptance criteria. Verify each one now, then end your reply with \
         this block, replacing every <…>. If one does not hold or you could not verify it, give \
         the verdict fail and say why: an honest fail is accepted.\n\n\
         [completion-check]\n- acceptance-criteria:\n",
    );
    let summary_chars = (SUMMARIES_CHARS / criteria.len().max(1)).min(SUMMARY_CHARS);
    for Criterion { id, summary, .. } in criteria {
        text += &format!("  - {id}: {}\n", shortened(&printable(summary), summary_chars));
    }
    text += "- claim-evidence-map:\n";
    for Criterion { id, .. } in criteria {
        text += &format!(
            "  - claim: <what is now true>\n    criterion: {id}\n    \
             evidence: <what you ran or read, and its result>\n    verdict: <pass or fail>\n"
        );
    }
    text + "- unverified: none"
}
