//! Finds the guards that a call runs into, and the limits that keep others from being judged.

use std::collections::BTreeSet;

use super::conditions::{Circumstances, Match};
use super::set::GuardSet;
use super::subject::Subject;
use super::{HasPassed, searches};
use crate::base::problem::Result;
use crate::base::text;
use crate::patterns::globs::Globs;
use crate::patterns::limits::Limit;
use crate::protocol::call::{Call, Lookup};
use crate::settings::guard::{Action, Guard, Matcher, Prohibition};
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
        let actions = self.hits.iter().map(|hit| hit.guard.action);
        actions.chain(self.limit.map(|_| Action::Ask)).max()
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
    if set.has("read") {
        read = call.read();
        printed = searches::printed_files(call, || globs_of_read_guards(set));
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
        match first_hit(&guard, &subject, &mut circumstances) {
            Ok(Some((matched, exclusions))) => {
                findings.hits.push(Hit { guard, constraint, matched, exclusions });
            }
            Err(limit) if guard.action > Action::Warn => findings.limit = Some(limit),
            _ => {}
        }
    }
    for kind in ["command", "edit", "text", "read"] {
        let on_files = match kind {
            "command" => None,
            "read" => read.limit.or(printed.limit),
            _ => call.limit_on_written,
        };
        // What could not be parsed has been read roughly, and has met its guards that way.
        let on_script = call.script.limits.iter().copied().filter(|limit| *limit != Limit::Syntax);
        for limit in on_script.chain(on_files) {
            let of_user = prohibitions.iter().map(|entry| &entry.guard);
            let of_project: Vec<Guard> = set.all(kind);
            let mut guards = of_project.iter().chain(of_user.filter(|guard| guard.kind() == kind));
            if guards.any(|guard| is_hindered(guard, limit)) {
                findings.limit = findings.limit.or(Some(limit));
            }
        }
    }
    findings
}

/// What matched, and the exclusions that go with it.
fn first_hit(
    guard: &Guard,
    subject: &Subject<'_>,
    circumstances: &mut Circumstances<'_>,
) -> Result<Option<(String, Vec<String>)>, Limit> {
    let Lookup { found: matches, mut limit } = subject.matches(guard);
    for found in &matches {
        let is_guess =
            found.command.is_some_and(|number| subject.call.script.commands[number].is_guess);
        match circumstances.apply(guard, found) {
            Ok(false) => {}
            Ok(true) if is_guess => limit = Some(Limit::Syntax),
            Ok(true) => {
                let matched = text::printable(&text::shortened(&found.text, SHOWN_CHARS));
                return Ok(Some((matched, exclusions_beside(found, &matches))));
            }
            Err(met) => limit = Some(met),
        }
    }
    limit.map_or(Ok(None), Err)
}

/// All that the search of `found` has to leave out, so that one more try is enough.
fn exclusions_beside(found: &Match<'_>, matches: &[Match<'_>]) -> Vec<String> {
    let of_same_search =
        matches.iter().filter(|other| found.exclusion.is_some() && other.command == found.command);
    let distinct = BTreeSet::from_iter(of_same_search.filter_map(|other| other.exclusion));
    distinct.into_iter().map(text::printable).collect()
}

fn is_hindered(guard: &Guard, limit: Limit) -> bool {
    // Where a command runs matters only to a condition, or to a pattern with a folder in it.
    let ignores_folders = guard.kind() == "command"
        && guard.conditions().is_empty()
        && !guard.command.0.iter().any(|pattern| pattern.contains("/*"));
    guard.action > Action::Warn && !(limit == Limit::PathLength && ignores_folders)
}

fn globs_of_read_guards(set: &GuardSet) -> Vec<Globs> {
    let mut all = Vec::new();
    for guard in set.all::<Guard>("read") {
        if let Ok(Matcher::Read(globs)) = guard.matcher() {
            all.push(globs);
        }
    }
    all
}
