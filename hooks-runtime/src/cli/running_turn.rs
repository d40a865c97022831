//! The turn that is under way, for commands that must judge as its stop would.

use crate::agents;
use crate::guards::own_files::ProtectedFiles;
use crate::ledger::Ledger;
use crate::session::state::State;
use crate::session::turn::{Changes, Terms};
use crate::session::{SENTINEL, Session};
use crate::worktree::Worktree;

pub struct RunningTurn {
    pub state: State,
    pub terms: Terms,
    /// What the turn has changed in the worktree's checkout.
    pub changes: Changes,
}

impl RunningTurn {
    /// `None` for a session that no hook follows.
    pub fn of(ledger: &Ledger, worktree: &Worktree<'_>) -> Option<Self> {
        let session = Session::beside(ledger.clone());
        let (manifest, state) =
            session.manifest().found().zip(session.load::<State>(SENTINEL).found())?;
        if !state.has_worked && !state.context.ledger_explained {
            return None;
        }
        let (environment, project) = (worktree.environment, worktree.project);
        let protected =
            ProtectedFiles { environment, project, wiring_files: &agents::wiring_files() };
        let changes = Changes::find(&session, &state, &protected, worktree);
        Some(Self { terms: Terms::of_turn(&session, &manifest, &state.turn), state, changes })
    }
}
