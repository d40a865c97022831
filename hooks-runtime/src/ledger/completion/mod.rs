//! The `[completion-check]` block, in which the agent answers for the criteria that no receipt proves.
//! This module judges, and writes nothing.

mod judge;
mod parser;
#[cfg(test)]
mod tests;

use super::criteria::{Criterion, CriterionState};
use crate::base::text::{self, printable, shortened};
use crate::project::RUNTIME_COMMAND;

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

impl Review {
    /// Whether the block admits that `criterion` does not hold.
    pub fn concedes(&self, criterion: &Criterion) -> bool {
        matches!(self, Self::Accepted { failed, .. } if failed.contains(&criterion.id))
    }

    pub fn attests(&self, criterion: &Criterion) -> bool {
        matches!(self, Self::Accepted { met, .. } if met.contains(&criterion.id))
    }

    /// The state in which this review leaves `criterion`. The agent's word never outweighs a failed or
    /// stale proof, and it counts only if `all_is_well`, which means that no other check fails.
    pub fn state_of(&self, criterion: &Criterion, all_is_well: bool) -> CriterionState {
        match criterion.state {
            CriterionState::Stale | CriterionState::Failed => criterion.state,
            _ if self.concedes(criterion) => CriterionState::Open,
            CriterionState::Open if all_is_well && self.attests(criterion) => {
                CriterionState::Attested
            }
            state => state,
        }
    }

    /// What the agent has to do about `criterion`, if its proof is stale or has failed.
    /// `session_flags` go into the command, for a shell that does not know its session.
    pub fn objection_to(&self, criterion: &Criterion, session_flags: &str) -> Option<String> {
        if !criterion.admitted || self.concedes(criterion) {
            return None;
        }
        let command = criterion.command()?;
        let fault = match criterion.state {
            CriterionState::Stale => "has not passed on the current files. Run:",
            CriterionState::Failed => "failed. Fix that, and run:",
            _ => return None,
        };

        let mut prove = format!("{RUNTIME_COMMAND} prove");
        let names: Vec<_> =
            criterion.proof_links.iter().filter_map(|link| link.proof.as_ref()).collect();
        for name in &names {
            prove += &format!(" {}", text::shell_word(name));
        }
        prove += &format!(" --criterion {}{session_flags}", criterion.id);
        if names.is_empty() {
            prove += &format!(" -- {}", as_arguments(&command));
        }
        Some(format!("`{command}` {fault} {prove}"))
    }
}

/// A script with operators has to reach `prove` as one argument.
fn as_arguments(script: &str) -> String {
    if let Some(words) = shlex::split(script)
        && shlex::try_join(words.iter().map(String::as_str))
            .is_ok_and(|rejoined| rejoined == script)
    {
        return script.to_owned();
    }
    text::shell_word(script)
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
    let Some(block) = parser::last_block(reply) else { return true };
    !block.claims.iter().flat_map(|claim| &claim.statement).any(|line| judge::is_filled_in(line))
}

/// The message that asks the model for a block about `criteria`. It includes a template with their
/// ids filled in.
pub fn request(criteria: &[Criterion], session_flags: &str) -> String {
    let mut text = format!(
        "The ledger has unmet acceptance criteria. Prove each one that a command can: \
         {RUNTIME_COMMAND} prove --criterion ID{session_flags} -- COMMAND\nVerify the others, then end your reply \
         with this block for them, replacing every <…>. If one is not met or you could not verify \
         it, give the verdict fail and say why: an honest fail is accepted.\n\n\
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
