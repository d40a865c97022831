//! Finds the guards that a call runs into, and the limits that keep others from being judged.

use std::collections::BTreeSet;

use super::conditions::{Circumstances, Match};
use super::set::GuardSet;
use super::subject::Subject;
use super::{HasPassed, searches, unreadable};
use crate::base::problem::Result;
use crate::base::text;
use crate::patterns::limits::Limit;
use crate::protocol::call::{Call, Lookup};
use crate::settings::guard::{Action, Guard, Kind, Prohibition};
use crate::shell::Purpose;

const SHOWN_CHARS: usize = 160;

#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    pub guard: Guard,
    /// The user's constraint, for a guard that comes from the ledger.
    pub constraint: Option<String>,
    /// The command, file or tool that matched. It is the call's own text, and must not reach the disk.
    pub matched: String,
    /// If a search matched, the arguments that make it leave the guarded files out.
    pub exclusions: Vec<String>,
    /// The search is a tool's, so `exclusions` are the names of those files.
    pub is_tool_search: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Findings {
    pub hits: Vec<Hit>,
    /// What kept a guard that denies or asks from being judged.
    pub limit: Option<Limit>,
}

impl Findings {
    /// What happens to the call, if anything does.
    pub fn action(&self) -> Option<Action> {
        let strictest = self.hits.iter().map(|hit| hit.guard.action).max();
        if self.limit.is_some() { strictest.max(Some(Action::Ask)) } else { strictest }
    }
}

pub fn examine(
    set: &GuardSet,
    prohibitions: &[Prohibition],
    call: &Call<'_>,
    has_passed: HasPassed,
) -> Findings {
    let mut read = Lookup { found: Vec::new(), limit: None };
    let mut printed = Lookup { found: Vec::new(), limit: None };
    if set.has(Kind::Read) {
        read = call.read();
        printed = searches::printed_files(call, || unreadable::globs_of(&set.all(Kind::Read)));
    }
    let subject = Subject::new(call, &read.found, &printed.found);

    // Nothing that was forbidden may stand in the way of the command that withdraws it.
    let applies = !prohibitions.is_empty() && call.script.purpose() != Purpose::Bookkeeping;
    let prohibitions = if applies { prohibitions } else { &[] };
    let of_project = subject.candidates(set).into_iter().map(|guard| (guard, None));
    let of_user =
        prohibitions.iter().map(|entry| (entry.guard.clone(), Some(entry.constraint.clone())));

    let mut findings = Findings::default();
    let mut circumstances = Circumstances::new(call, set, has_passed);
    for (guard, constraint) in of_project.chain(of_user) {
        let matches = subject.matches(&guard);
        match first_that_applies(&guard, &matches, call, &mut circumstances) {
            Ok(Some(found)) => findings.hits.push(Hit {
                guard,
                constraint,
                matched: text::printable(&text::shortened(&found.text, SHOWN_CHARS)),
                exclusions: exclusions_beside(found, &matches.found),
                is_tool_search: call.tool.search.is_some(),
            }),
            Err(limit) if guard.action > Action::Warn => findings.limit = Some(limit),
            Ok(None) | Err(_) => {}
        }
    }

    if findings.limit.is_none() {
        findings.limit = hindering_limit(set, prohibitions, call, read.limit.or(printed.limit));
    }
    findings
}

/// The first of `matches` at which the guard's conditions hold. With none, the error is what kept one from being
/// found or judged.
fn first_that_applies<'m, 'a>(
    guard: &Guard,
    matches: &'m Lookup<Match<'a>>,
    call: &Call<'_>,
    circumstances: &mut Circumstances<'_>,
) -> Result<Option<&'m Match<'a>>, Limit> {
    let mut limit = matches.limit;
    for found in &matches.found {
        let is_guess = found.command.is_some_and(|number| call.script.commands[number].is_guess);
        match circumstances.apply(guard, found) {
            Ok(false) => {}
            Ok(true) if is_guess => limit = Some(Limit::Syntax),
            Ok(true) => return Ok(Some(found)),
            Err(met) => limit = Some(met),
        }
    }
    limit.map_or(Ok(None), Err)
}

/// A limit in reading the call that may have hidden a match from a guard.
fn hindering_limit(
    set: &GuardSet,
    prohibitions: &[Prohibition],
    call: &Call<'_>,
    limit_on_read: Option<Limit>,
) -> Option<Limit> {
    for (kind, on_files) in [
        (Kind::Command, None),
        (Kind::Edit, call.limit_on_written),
        (Kind::Text, call.limit_on_written),
        (Kind::Read, limit_on_read),
    ] {
        // What could not be parsed has been read roughly, and has met its guards that way.
        let on_script = call.script.limits.iter().copied().filter(|limit| *limit != Limit::Syntax);
        for limit in on_script.chain(on_files) {
            let of_user =
                prohibitions.iter().map(|entry| &entry.guard).filter(|guard| kind.is_of(guard));
            if set.all(kind).iter().chain(of_user).any(|guard| is_hindered(guard, limit)) {
                return Some(limit);
            }
        }
    }
    None
}

/// All that the search of `found` has to leave out, so that one more try is enough.
fn exclusions_beside(found: &Match<'_>, matches: &[Match<'_>]) -> Vec<String> {
    if found.exclusion.is_none() {
        return Vec::new();
    }
    let distinct: BTreeSet<_> = matches
        .iter()
        .filter(|other| other.command == found.command)
        .filter_map(|other| other.exclusion)
        .collect();
    distinct.into_iter().map(text::printable).collect()
}

fn is_hindered(guard: &Guard, limit: Limit) -> bool {
    // Where a command runs matters only to a condition, or to a pattern with a folder in it.
    let ignores_folders = Kind::Command.is_of(guard)
        && guard.conditions().is_empty()
        && !guard.command.0.iter().any(|pattern| pattern.contains("/*"));
    guard.action > Action::Warn && !(limit == Limit::PathLength && ignores_folders)
}
