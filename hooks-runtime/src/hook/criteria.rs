//! Where the ledger's criteria meet the receipts of their proofs.

use crate::base::problem::Result;
use crate::checks::ProofState;
use crate::ledger::{Criterion, Ledger, ProofLink};
use crate::project::Project;
use crate::proofs;
use crate::worktree::Worktree;

/// The criteria, each in the state that the receipts and the present files give it.
pub fn judged(ledger: &Ledger, worktree: &Worktree<'_>) -> Result<Vec<Criterion>> {
    ledger.judged_criteria(&|link| state_of(link, worktree))
}

/// A link is judged in the checkout where it was made, for as long as that exists.
pub fn state_of(link: &ProofLink, worktree: &Worktree<'_>) -> ProofState {
    if link.checkout == worktree.project.root || !link.checkout.is_dir() {
        return state_in(worktree, link);
    }
    let project = Project::at(&link.checkout);
    state_in(&Worktree::new(worktree.environment, &project), link)
}

/// A part of a proof has to have passed by itself once, which shows that it has a test.
fn state_in(worktree: &Worktree<'_>, link: &ProofLink) -> ProofState {
    match (proofs::standing(worktree, &link.definition).state, &link.part_of) {
        (ProofState::Stale, Some(whole))
            if proofs::standing(worktree, whole).state == ProofState::Passed =>
        {
            ProofState::Passed
        }
        (own, _) => own,
    }
}
