//! What the model and the user are told of a guard. The first line goes into the journal, so it holds only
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
    let mut sentence = format!("{opening} {} {verb}{}.", guard.subject(), guard.conditions());

    let by_user =
        constraint.as_ref().map(|constraint| format!("The user's constraint: {constraint}"));
    if let Some(reason) = by_user.as_ref().or(guard.reason.as_ref()) {
        sentence.push(' ');
        sentence += &text::shortened(&text::printable(reason), REASON_CHARS);
    }
    sentence
}

pub fn on_limit(limit: Limit) -> String {
    format!("GUARD: the guards cannot check this call, because {limit}.")
}

/// How a search can do its work without the guarded files.
pub fn way_round(hit: &Hit) -> Option<String> {
    if hit.exclusions.is_empty() {
        return None;
    }
    let (named, rest) = hit.exclusions.split_at(hit.exclusions.len().min(MOST_EXCLUSIONS_NAMED));
    if hit.is_tool_search {
        let more = if rest.is_empty() { "" } else { ", and the other guarded files" };
        return Some(format!(
            "The search would print from a guarded file. Call the tool again with a narrower path or glob, which leaves out {}{more}",
            named.join(", ")
        ));
    }
    let more = if rest.is_empty() { "" } else { ", and the same for the other guarded files" };
    Some(format!(
        "The search would print from a guarded file. Run it again with {}{more}",
        named.join(" ")
    ))
}

pub(super) fn question(hits: &[&Hit], limit: Option<Limit>) -> String {
    let mut parts = Vec::new();
    for hit in hits.iter().take(MOST_GUARDS_NAMED) {
        parts.push(format!("{}\nIt matched: {}", sentence(hit), hit.matched));
    }
    parts.extend(limit.map(on_limit));
    parts.join("\n")
}

/// For a client that cannot ask.
pub(super) fn denial_at(limit: Limit) -> String {
    format!("{}\nNothing in this call was run. {}", on_limit(limit), limit.next_step())
}

/// All of `hits` have the same action. `session_flags` choose the session in a command.
pub(super) fn denial(hits: &[&Hit], session_flags: &str) -> String {
    let ways_on: Vec<_> =
        hits.iter().take(MOST_GUARDS_NAMED).filter_map(|hit| way_on(hit, session_flags)).collect();
    let ending = if !ways_on.is_empty() {
        ways_on.join("\n")
    } else if hits.iter().all(|hit| hit.guard.action == Action::Ask) {
        "No approval prompt can be shown here, so ask the user to do it themselves.".to_owned()
    } else {
        "Do not try to get around this. If the task needs it, tell the user.".to_owned()
    };
    format!("{}\nNothing in this call was run. {ending}", question(hits, None))
}

/// What would let the call through, if anything would.
fn way_on(hit: &Hit, session_flags: &str) -> Option<String> {
    if let Some(constraint) = &hit.constraint {
        return Some(format!(
            "Only the user can take this back. If they have, run: {RUNTIME_COMMAND} ledger{session_flags} --withdraw-constraint {}",
            text::shell_word(constraint)
        ));
    }
    if hit.guard.unless_proven.is_empty() {
        return way_round(hit);
    }

    let proofs: Vec<_> =
        hit.guard.unless_proven.0.iter().map(|name| text::shell_word(name)).collect();
    Some(format!(
        "Run `{RUNTIME_COMMAND} prove {}` after your last change, and try again once it has passed.",
        proofs.join(" ")
    ))
}
