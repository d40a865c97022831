//! Looks at a turn's changes for what no tool call showed, as when a script wrote a file.

use std::collections::{BTreeMap, BTreeSet};

use super::conditions;
use crate::base::problem::Result;
use crate::base::text;
use crate::checks::CHECK_TIME_LIMIT;
use crate::hook::stop::checks::Evidence;
use crate::hook::stop::findings::Findings;
use crate::proofs::ruling::Failure;
use crate::protocol::verdict::Verdict;
use crate::rules::{tier2, unread};
use crate::session::state::RuleProgress;
use crate::settings::guard::{Action, Guard, Matcher};
use crate::worktree::scan::{Scanner, Search};

const MOST_NAMED: usize = 10;

impl Evidence<'_> {
    /// Forbidden text blocks the stop. A guarded file that changed is only reported, since a generator
    /// or a package manager is the right way to change it.
    pub fn guarded_changes(&mut self, found: &mut Findings, verdict: &mut Verdict) -> Vec<Failure> {
        let by_user = self.case.context.session.ledger.prohibitions().unwrap_or_default();
        for guard in self.case.terms.guards.iter().chain(by_user.iter().map(|it| &it.guard)) {
            let Some(Ok(Matcher::Edit(globs))) = (!guard.edit.is_empty()).then(|| guard.matcher())
            else {
                continue;
            };
            let names = self.written_unseen(|name| globs.cover(name));
            if !names.is_empty() && self.applies(guard) {
                let names = text::some_of(&names, MOST_NAMED);
                found
                    .results
                    .push(format!("a command changed guarded files{} ({names})", self.place));
            }
        }
        let mut failures = Vec::new();
        for (guard, places) in self.forbidden_lines(verdict) {
            let places = text::some_of(&places, MOST_NAMED);
            // A line that blocks one stop after another is still only one slip.
            let subject = format!("GUARD `{}`", guard.label());
            if !self.case.state.turn.blocked_by.contains_key(&format!("{subject}{}", self.place)) {
                found.guard_hits.push((guard.label(), guard.action));
            }
            if guard.action == Action::Deny {
                let reason = text::printable(guard.reason.as_deref().unwrap_or_default());
                let detail = format!(
                    "{} is not allowed, and this turn added {places}. Take that out. {reason}",
                    guard.subject()
                );
                failures.push(self.failure(&subject, detail.trim_end().to_owned()));
            } else {
                found.results.push(format!(
                    "a command added text that matches the guard `{}`{} ({places})",
                    guard.label(),
                    self.place
                ));
            }
        }
        failures
    }

    /// A tier 2 rule that nobody has read, though files in its `paths` have changed.
    pub fn unread_rules(&self) -> Result<Option<Failure>> {
        let (context, state, index) =
            (self.case.context, self.case.state, &self.case.manifest.tier2);
        let readers = || state.subagents.values().chain([&state.context.progress]);
        let is_unread = |rule: &&str| !readers().any(|it| it.completed_reads.contains(*rule));
        let unread_for = |name: &str| index.covering(name).into_iter().filter(is_unread);
        let names =
            self.written_unseen(|name| index.has_globs() && unread_for(name).next().is_some());
        let wanted = BTreeSet::from_iter(names.iter().flat_map(|name| unread_for(name)));
        let rules = tier2::unread_among(context, &mut RuleProgress::default(), &wanted)?;
        let detail = format!(
            "this turn changed {}. {}, and make sure that your changes keep to them:{}",
            text::some_of(&names, MOST_NAMED),
            unread::how_to_read(context.capabilities),
            unread::list(&rules, &state.context.progress, context.capabilities),
        );
        Ok((!rules.is_empty()).then(|| self.failure("Tier 2 files triggered", detail)))
    }

    /// The chosen files that this turn wrote, other than with an edit tool, whose calls were judged.
    fn written_unseen(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
        let names = self
            .changes
            .content
            .files
            .iter()
            .filter(|name| is_chosen(name) && !self.was_edited(name));
        match Vec::from_iter(names.cloned()) {
            names if names.is_empty() => names,
            names => self.changes.content.written_among(&self.prover.runner.worktree, names),
        }
    }

    fn was_edited(&self, name: &str) -> bool {
        self.case.state.turn.edited.contains(&text::path_digest(&self.protected.project.path(name)))
    }

    /// Each text guard that new lines match, with their places.
    fn forbidden_lines(&mut self, verdict: &mut Verdict) -> Vec<(Guard, Vec<String>)> {
        let (guards, turn) = (&self.case.terms.guards, &self.changes.content);
        let Some(scanner) = Scanner::for_guards(guards, CHECK_TIME_LIMIT) else {
            return Vec::new();
        };
        let search = Search {
            worktree: &self.prover.runner.worktree,
            turn,
            scanner: &scanner,
            known: &turn.start.known_guarded_lines,
        };
        let hits = match search.new_hits(|name| scanner.concerns(name), false) {
            Ok(hits) if !scanner.is_out_of_time() => hits,
            failed => {
                let why = failed.err().map_or("the scan ran out of time".to_owned(), |it| {
                    format!("git failed: {it}")
                });
                verdict.warn(format!(
                    "the turn's changes were not checked against the text guards, as {why}."
                ));
                Vec::new()
            }
        };
        let mut places = BTreeMap::<usize, Vec<String>>::new();
        for new in hits {
            let number: usize = new.hit.kind.parse().unwrap_or_default();
            // The user or the model has been told of a milder guard already, if an edit tool ran into it.
            if guards[number].action == Action::Deny || !self.was_edited(&new.name) {
                places.entry(number).or_default().push(format!("{}:{}", new.name, new.hit.line));
            }
        }
        let with_guards =
            places.into_iter().map(|(number, places)| (guards[number].clone(), places));
        with_guards.filter(|(guard, _)| self.applies(guard)).collect()
    }

    fn applies(&mut self, guard: &Guard) -> bool {
        let mut needed =
            self.case.terms.proofs.iter().filter(|it| guard.unless_proven.0.contains(&it.name));
        conditions::may_apply_in(guard, self.protected.environment, &self.protected.project.root)
            && (guard.unless_proven.is_empty()
                || !needed.all(|proof| conditions::has_passed(&self.prover.runner.worktree, proof)))
    }
}
