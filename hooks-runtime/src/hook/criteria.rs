//! Where the ledger's criteria meet the receipts of their proofs.

use crate::base::problem::Result;
use crate::checks::ProofState;
use crate::ledger::{Criterion, Ledger, Tie};
use crate::project::Project;
use crate::proofs;
use crate::worktree::Worktree;

/// The criteria, each in the state that the receipts and the present files give it.
pub fn judged(ledger: &Ledger, worktree: &Worktree<'_>) -> Result<Vec<Criterion>> {
    ledger.judged_criteria(&|tie| state_of(tie, worktree))
}

/// A tie is judged in the checkout where it was made, for as long as that exists.
pub fn state_of(tie: &Tie, worktree: &Worktree<'_>) -> ProofState {
    if tie.checkout == worktree.project.root || !tie.checkout.is_dir() {
        return proofs::standing(worktree, &tie.definition).state;
    }
    let project = Project::at(&tie.checkout);
    proofs::standing(&Worktree::new(worktree.environment, &project), &tie.definition).state
}
