//! The session that came before this one, whose work the user may want to go on with.

use std::time::Duration;

use serde::de::IgnoredAny;

use super::Ledger;
use crate::session::housekeeping::is_older;
use crate::session::state::Saved;
use crate::session::{SENTINEL, Session};

/// Where a cleared context looks like a new launch, only a session that has just been left is meant.
const JUST_LEFT: Duration = Duration::from_secs(15 * 60);

/// The id of the session before `session`, which must not have become the current one yet.
pub fn find(session: &Session) -> Option<String> {
    let previous = session.other_current()?;
    if Ledger::of(&previous).exists() {
        return Some(previous.id().to_owned());
    }
    // A session that never had a prompt, as between two clears, only passes on what came before it.
    previous.load::<Saved<IgnoredAny>>(SENTINEL).found()?.state.lasting.previous_session
}

/// The ledger of the previous session. `is_clear` says that the agent announced a cleared context.
pub fn to_offer(session: &Session, id: &str, is_clear: bool) -> Option<Ledger> {
    let previous = session.sibling(id);
    if !is_clear && is_older(previous.last_activity(), JUST_LEFT) {
        return None;
    }
    Some(Ledger::of(&previous))
}
