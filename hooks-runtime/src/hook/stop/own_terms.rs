//! Tells the user when a turn has changed what binds the agent. The user may well have asked for that, so
//! nothing is blocked.

use crate::base::text;
use crate::session::locked::LockedSession;

const MOST_NAMED: usize = 5;
const WITHDRAWAL_CHARS: usize = 120;

pub fn changed_files(names: &[String]) -> Option<String> {
    let files = text::some_of(names, MOST_NAMED);
    (!names.is_empty()).then(|| {
        format!("this turn changed its own rules or settings ({files}), which applies from the next prompt")
    })
}

/// What the agent has taken out of the ledger since the user was last told.
pub fn new_withdrawals(session: &mut LockedSession<'_>) -> Option<String> {
    // The prompt gate reports a ledger that cannot be read.
    let withdrawals = session.context.session.ledger.withdrawals().ok()?;
    let told = std::mem::replace(&mut session.state.tally.told_withdrawals, withdrawals.len());
    let quoted =
        |withdrawn: &String| format!("\"{}\"", text::shortened(withdrawn, WITHDRAWAL_CHARS));
    let new = Vec::from_iter(withdrawals.iter().skip(told).map(quoted));
    (!new.is_empty()).then(|| format!("this turn withdrew {}", text::some_of(&new, MOST_NAMED)))
}
