//! Proofs: checks whose results are kept as receipts, for the content that they ran on.
//!
//! A receipt belongs to a proof's [`definition`], and holds the fingerprint of the files in the proof's `paths`. It is
//! stale when those files have another fingerprint now, and [`standing`] tells that. So an edit makes it stale, an
//! undo makes it fresh again, and a commit does neither. A proof with another command, folder, validator or `paths`
//! has not run at all. A pass is withdrawn when a later run may have failed unseen, or when
//! [`missed_dependencies`] finds a change that its `paths` should have covered.
//!
//! The [`Prover`] runs proofs and earns receipts, and [`own_runs`] credits a run that the agent made itself. At a
//! [`stop`] the proofs that are due are run, and the [`ruling`] decides whether what has failed sends the agent back.
//! One that cannot start does so only if the agent caused that, as when it removed a program that `obstacles` had seen.
//!
//! A pass is worth only as much as the tests behind it, and a failure may be older than the work. So a [`comparison`]
//! runs the proof again in a scratch copy: with its `judges` as they were, or on the earlier code.
pub mod comparison;
pub mod ignored_edits;
mod judges;
mod memory;
mod obstacles;
mod outputs;
pub mod own_runs;
mod paths;
pub mod prose;
mod prover;
mod receipts;
pub mod ruling;
mod same_program;
pub mod stop;

use crate::base::text;
use crate::checks::{Ending, Outcome, ProofState, Standing};
use crate::project::RUNTIME_COMMAND;
use crate::settings::Check;
use crate::worktree::Worktree;

pub use memory::{Block, ProofMemory};
pub use paths::{missed_dependencies, unused_paths};
pub use prover::{Prover, Reuse, keeping_passes};
pub use receipts::{RECEIPTS_FILE, Receipts, ReceiptsFault, definition};

/// Every session pays for the announcement, so a monorepo's gives only a few names.
const ANNOUNCED_PROOFS: usize = 3;
const ANNOUNCED_CHARS: usize = 110;

/// This runs no proof. `definition` is a proof's [`definition`].
pub fn standing(worktree: &Worktree<'_>, definition: &str) -> Standing {
    let receipts = Receipts::in_force(worktree);
    let Some(record) = receipts.get(definition) else { return Standing::NOT_RUN };
    let Some(newest) = record.newest() else { return Standing::NOT_RUN };
    // No receipt is fresh for files that cannot be listed.
    let fresh = worktree.snapshot().ok().and_then(|now| record.receipt_for(&now));
    let receipt = fresh.unwrap_or(newest);
    let state = if !receipt.passed {
        ProofState::Failed
    } else if fresh.is_some() {
        ProofState::Passed
    } else {
        ProofState::Stale
    };
    let missing = receipt.obstacle.as_ref().map(|obstacle| obstacle.missing.clone());
    Standing {
        state,
        seconds: Some(receipt.seconds),
        said: receipt.said.clone(),
        missing,
        is_current: fresh.is_some(),
    }
}

pub fn has_passed(worktree: &Worktree<'_>, proof: &Check) -> bool {
    standing(worktree, &definition(proof)).state == ProofState::Passed
}

/// The command by which an agent runs `proof` in its own shell.
pub fn command_to_prove(proof: &Check) -> String {
    format!("{RUNTIME_COMMAND} prove {}", text::shell_word(&proof.name))
}

/// Words that follow a proof's name, such as `passed (144, 4.2 s)`.
pub fn summary(outcome: &Outcome) -> String {
    let figures = outcome.said.with_time(outcome.seconds);
    match outcome.ending {
        Ending::Passed | Ending::Reused => format!("passed ({figures})"),
        Ending::Unsettled => format!("passed, but {}, so that pass does not count", outcome.detail),
        Ending::NotRun(_) | Ending::NothingToCheck => format!("did not run ({})", outcome.detail),
        Ending::Failed | Ending::Broke | Ending::Unreadable => format!("failed ({figures})"),
    }
}

/// The line of a briefing that names the proofs. An agent that does not know of them runs the tests in a way of its
/// own, and then they run twice. It begins with a line break, unless it is empty.
pub fn announcement(proofs: &[Check]) -> String {
    if proofs.is_empty() {
        return String::new();
    }
    let described: Vec<_> = proofs
        .iter()
        .map(|proof| format!("{} (`{}`)", proof.name, text::shortened(&proof.command, 60)))
        .collect();
    let mut list = text::some_of(&described, ANNOUNCED_PROOFS);
    if list.chars().count() > ANNOUNCED_CHARS {
        let names: Vec<_> = proofs.iter().map(|proof| text::shortened(&proof.name, 30)).collect();
        list = text::some_of(&names, ANNOUNCED_PROOFS);
    }
    format!(
        "\nProofs that must pass before you finish: {list}. Run them with `{RUNTIME_COMMAND} prove`, which prints only counts and failures."
    )
}
