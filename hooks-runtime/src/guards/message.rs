//! What the model and the user are told of a guard. The first line goes into the log, so it holds only
//! the guard's own words, and nothing of the call.

use super::findings::Hit;
use crate::base::text;
use crate::patterns::limits::Limit;
use crate::project::RUNTIME_COMMAND;
use crate::settings::guard::Action;

const MOST_GUARDS_NAMED: usize = 4;
const MOST_EXCLUSIONS_NAMED: usize = 20;
const REASON_CHARS: usize = 1_500;

/// The guard and its reason, on one line.
pub fn sentence(Hit { guard, constraint, .. }: &Hit) -> String {
    let (opening, verb) = match guard.action {
        Action::Deny => ("GUARD:", "is not allowed"),
        Action::Ask => ("GUARD:", "needs the user's approval"),
        Action::Warn => ("GUARD WARNING:", "is discouraged"),
    };
    let by_user = constraint.as_ref().map(|it| format!("The user's constraint: {it}"));
    let reason = by_user.as_ref().or(guard.reason.as_ref());
    let reason =
        reason.map(|it| format!(" {}", text::shortened(&text::printable(it), REASON_CHARS)));
    format!(
        "{opening} {} {verb}{}.{}",
        guard.subject(),
        guard.conditions(),
        reason.unwrap_or_default()
    )
}

pub fn on_limit(limit: Limit) -> String {
    format!("GUARD: the guards cannot judge this call, as {limit}.")
}

/// How a search can do its work without the guarded files.
pub fn way_round(hit: &Hit) -> Option<String> {
    let (named, rest) = hit.exclusions.split_at(hit.exclusions.len().min(MOST_EXCLUSIONS_NAMED));
    let more = if rest.is_empty() { "" } else { ", and likewise for the other guarded files" };
    (!named.is_empty()).then(|| {
        format!(
            "The search would print from a guarded file. Run it again with {}{more}",
            named.join(" ")
        )
    })
}

pub(super) fn question(hits: &[&Hit], limit: Option<Limit>) -> String {
    let named = hits.iter().take(MOST_GUARDS_NAMED);
    let each = named.map(|hit| format!("{}\nIt matched: {}", sentence(hit), hit.matched));
    Vec::from_iter(each.chain(limit.map(on_limit))).join("\n")
}

/// For a client that cannot ask.
pub(super) fn denial_at(limit: Limit) -> String {
    format!("{}\nNothing in this call was run. {}", on_limit(limit), limit.next_step())
}

/// All of `hits` have the same action. `session_flags` choose the session in a command.
pub(super) fn denial(hits: &[&Hit], session_flags: &str) -> String {
    let way_on = |hit: &&Hit| match (&hit.constraint, hit.guard.unless_proven.0.as_slice()) {
        (Some(constraint), _) => Some(format!(
            "Only the user can lift this. If they have, run: {RUNTIME_COMMAND} ledger{session_flags} --withdraw-constraint {}",
            text::shell_word(constraint)
        )),
        (None, []) => way_round(hit),
        (None, proofs) => Some(format!(
            "Run `{RUNTIME_COMMAND} prove {}` after your last change, and try again once it has passed.",
            Vec::from_iter(proofs.iter().map(|name| text::shell_word(name))).join(" ")
        )),
    };
    let ways_on = Vec::from_iter(hits.iter().take(MOST_GUARDS_NAMED).filter_map(way_on));
    let ending = if !ways_on.is_empty() {
        ways_on.join("\n")
    } else if hits.iter().all(|hit| hit.guard.action == Action::Ask) {
        "This client cannot ask for that, so put it to the user, who can do it themselves."
            .to_owned()
    } else {
        "Do not reach the same end by another route. If the task needs it, tell the user."
            .to_owned()
    };
    format!("{}\nNothing in this call was run. {ending}", question(hits, None))
}
