//! The session that came before this one, whose work the user may want to go on with.

use std::time::Duration;

use super::Ledger;
use crate::ledger;
use crate::session::housekeeping::{is_older, last_activity};
use crate::session::state::State;
use crate::session::{SENTINEL, Session};

/// Where a cleared context looks like a new launch, only a session that has just been left is meant.
const JUST_LEFT: Duration = Duration::from_secs(15 * 60);

/// The id of the session before `session`, which must not have become the current one yet.
pub fn find(session: &Session) -> Option<String> {
    let own = &session.ledger;
    let id =
        ledger::current_session(own.root(), own.platform()).filter(|id| id != own.session())?;
    let previous = Session::beside(Ledger::new(own.root(), own.platform(), &id));
    // A session that never had a prompt, as between two clears, only passes on what came before it.
    if previous.ledger.exists() {
        Some(id)
    } else {
        previous.load::<State>(SENTINEL).found()?.previous_session
    }
}

/// The ledger of the previous session. `is_clear` says that the agent announced a cleared context.
pub fn to_offer(session: &Session, id: &str, is_clear: bool) -> Option<Ledger> {
    let ledger = Ledger::new(session.ledger.root(), session.ledger.platform(), id);
    (is_clear || !is_older(last_activity(&ledger), JUST_LEFT)).then_some(ledger)
}
