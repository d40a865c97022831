//! The `[completion-check]` block: the only way in which a criterion becomes met. This module
//! judges a block, and writes nothing.

mod judge;
mod parser;
#[cfg(test)]
mod tests;

use super::Criterion;
use crate::base::text::{self, printable, shortened};

/// The total length of the criteria's summaries in a request, which keeps the request within every
/// agent's limit on added context.
const SUMMARIES_CHARS: usize = 2_000;
const SUMMARY_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Review {
    NoBlock,
    /// The block is refused, and this says what to correct. The text can quote an id from the
    /// reply, so it is never stored.
    Refused(String),
    /// The ids of the criteria that passed, and of those that failed.
    Accepted {
        met: Vec<String>,
        failed: Vec<String>,
    },
}

/// Judges the last block in `reply` against `criteria`. Recording the result is left to the caller.
pub fn review(reply: &str, criteria: &[Criterion]) -> Review {
    parser::last_block(reply).map_or(Review::NoBlock, |block| judge::judge(&block, criteria))
}

/// The digest of the last block in `reply`. Only this may be stored, and never the block's text.
pub fn digest_of(reply: &str) -> Option<String> {
    parser::last_block(reply).map(|block| text::sha256_hex(block.text))
}

/// Whether the last block in `reply` has no claim that is filled in.
pub fn is_sample(reply: &str) -> bool {
    let claims = parser::last_block(reply).map(|block| block.claims).unwrap_or_default();
    !claims.iter().flat_map(|claim| &claim.statement).any(|line| judge::is_filled_in(line))
}

/// The message that asks the model for a block about `criteria`. It includes a template with their
/// ids filled in.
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
