//! Reads all of a project's sessions, and keeps only a little of each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::instincts::{self, QualitySummary};
use super::lessons::Rulebook;
use super::model::{GuardUse, Insights, ProofCost, Question};
use crate::base::environment::Environment;
use crate::base::{checkout, text};
use crate::hook::manifest::Manifest;
use crate::ledger::{self, Ledger, LedgerFile, feedback};
use crate::project::Project;
use crate::proofs::{Receipts, definition};
use crate::rules::Catalogue;
use crate::session::journal::{Calls, GuardHits, JOURNAL_FILE, Journal, ToolUse, released};
use crate::session::state::Saved;
use crate::session::{SENTINEL, Session, Stored, housekeeping};
use crate::settings::guard::Action;
use crate::settings::{Check, Config, StoreKind, store};

const MOST_WARNINGS: usize = 5;

/// A file's time can be this much behind the time in its last line.
const SLACK_MICROS: i64 = 2_000_000;

/// What all the sessions' journals add up to.
#[derive(Default)]
struct Survey {
    /// The newest calls, by their time, the number of their session and their place in it.
    calls: BTreeMap<(i64, usize, usize), ToolUse>,
    guards: BTreeMap<(String, Action), GuardUse>,
    met_rules: BTreeSet<String>,
    /// The sessions that were followed from their start, and did any work.
    working_sessions: u64,
    warnings: Vec<String>,
}

impl Survey {
    /// Keeps the last `window` calls.
    fn of(sessions: &[Session], window: usize) -> Self {
        let mut newest_first: Vec<_> = sessions
            .iter()
            .enumerate()
            .map(|(number, session)| (written_until(session), number))
            .collect();
        newest_first.sort_unstable_by_key(|entry| Reverse(*entry));
        let mut survey = Self::default();
        for (until, number) in newest_first {
            survey.add_journal(&sessions[number], number, until, window);
        }
        for session in sessions {
            survey.add_state(session);
        }
        survey
    }

    fn add_journal(&mut self, session: &Session, number: usize, until: i64, window: usize) {
        let is_too_old = self.calls.len() >= window
            && self
                .calls
                .first_key_value()
                .is_some_and(|((oldest, ..), _)| until.saturating_add(SLACK_MICROS) < *oldest);
        let journal =
            match Journal::read(session, if is_too_old { Calls::Skip } else { Calls::Read }) {
                Ok(journal) => journal,
                Err(problem) => return self.warnings.push(problem.to_string()),
            };
        for (position, call) in journal.calls.into_iter().enumerate() {
            self.calls.insert((call.at, number, position), call);
            if self.calls.len() > window {
                self.calls.pop_first();
            }
        }
        for GuardHits { guard, action, count } in journal.guards {
            let used = self.guards.entry((guard.clone(), action)).or_insert(GuardUse {
                guard,
                action,
                count: 0,
                session_count: 0,
            });
            used.count = used.count.saturating_add(count);
            used.session_count += 1;
        }
        self.met_rules.extend(journal.rules);
    }

    fn add_state(&mut self, session: &Session) {
        match session.load::<Saved<IgnoredAny>>(SENTINEL) {
            Stored::Found(Saved { state, .. }) => {
                self.working_sessions += u64::from(state.has_worked && !state.lasting.is_partial)
            }
            Stored::OtherFormat => {
                self.working_sessions += u64::from(released::has_worked(session))
            }
            Stored::Absent => {}
            Stored::Damaged => self.warnings.push(format!(
                "{} is damaged, so that session's guards and rules are not counted.",
                session.path(SENTINEL).display()
            )),
        }
    }
}

/// In microseconds since the Unix epoch.
fn written_until(session: &Session) -> i64 {
    let last_written =
        housekeeping::modified(&session.path(JOURNAL_FILE)).or_else(|| session.last_activity());
    match last_written.map(|time| time.duration_since(UNIX_EPOCH)) {
        Some(Ok(since)) => since.as_micros() as i64,
        _ => 0,
    }
}

impl Insights {
    pub fn of(environment: &Environment, question: &Question) -> Self {
        let sessions: Vec<_> =
            question.roots.iter().flat_map(|root| ledger::sessions(root)).collect();
        let ledgers: Vec<_> = sessions.iter().map(Ledger::of).collect();
        let project = Project::here(environment);
        let mut insights =
            Self { window: question.window, session_count: sessions.len(), ..Self::default() };
        let (config, store) = insights.load_config(environment, &project);
        // An imported rule is known only from a start, since finding them all again would need git.
        let rules =
            latest_manifest(question).map_or_else(Catalogue::default, |manifest| manifest.rules);
        let imported: Vec<_> = rules.imported.lines().collect();

        let mut corrections =
            feedback::report(&project.root, &ledgers, question.intent.as_ref(), Timestamp::now());
        insights.warnings.append(&mut corrections.skipped);
        // A ledger that cannot be read is among the skipped.
        let prohibitions =
            ledgers.iter().filter_map(|ledger| ledger.prohibitions().ok()).flatten().collect();
        insights.corrections = Rulebook::of(environment, &project, &config, store, &imported)
            .lessons(&corrections.recommendations, prohibitions, question.min_count);

        let mut survey = Survey::of(&sessions, question.window);
        insights.warnings.append(&mut survey.warnings);
        let calls: Vec<_> =
            survey.calls.into_iter().map(|((_, session, _), call)| (session, call)).collect();
        let has_goal = question.intent.as_ref().is_some_and(LedgerFile::has_goal);
        insights.instincts =
            instincts::find(&calls, &corrections.recommendations, question.min_count, has_goal);
        insights.event_count = calls.len();
        insights.quality_summary = QualitySummary::of(&insights.instincts);
        insights.intent_context = question.intent.as_ref().map(LedgerFile::context);
        insights.guards =
            survey.guards.into_values().filter(|used| used.count >= question.min_count).collect();
        insights.guards.sort_by_key(|used| Reverse(used.count));
        // A rule that had no chance to fire is not unused.
        if survey.working_sessions >= question.min_count {
            let mut tier2: BTreeSet<_> =
                config.tier2.iter().map(|entry| text::one_line(&entry.rule.name)).collect();
            tier2.extend(
                rules.tier2.names().filter(|name| imported.contains(name)).map(str::to_owned),
            );
            insights.unused_rules = tier2.difference(&survey.met_rules).cloned().collect();
        }
        insights.proofs = proof_costs(&project, &config.proofs);
        insights.is_trace_on = config.edits.trace;
        if insights.warnings.len() > MOST_WARNINGS {
            let more = insights.warnings.drain(MOST_WARNINGS..).count();
            insights
                .warnings
                .push(format!("{} had to be skipped too.", text::counted(more, "more file")));
        }
        insights
    }

    fn load_config(&mut self, environment: &Environment, project: &Project) -> (Config, StoreKind) {
        let loaded = store::open(environment, project).and_then(|store| {
            let kind = if store.editable().is_ok() { StoreKind::Sqlite } else { StoreKind::Yaml };
            Ok((store.load()?.config, kind))
        });
        loaded.map_err(|problem| self.warnings.push(problem.to_string())).unwrap_or_default()
    }
}

fn latest_manifest(question: &Question) -> Option<Manifest> {
    let latest = question
        .roots
        .iter()
        .filter_map(|root| Session::latest_in(root, None))
        .max_by_key(Session::last_activity)?;
    Manifest::load(&latest).found()
}

/// The proofs that fail most come first, and then those that cost most.
fn proof_costs(project: &Project, proofs: &[Check]) -> Vec<ProofCost> {
    let roots =
        [project.root.clone()].into_iter().chain(checkout::in_other_checkouts(&project.root));
    let receipts = Vec::from_iter(roots.map(|root| Receipts::load(&Project { root })));
    let cost = |proof: &Check| {
        let runs = Vec::from_iter(
            receipts.iter().filter_map(|it| it.get(&definition(proof))).flat_map(|it| it.runs()),
        );
        let seconds = (runs.iter().map(|run| run.seconds).sum::<f64>() * 1e3).round() / 1e3;
        ProofCost {
            name: proof.name.clone(),
            runs: runs.len(),
            failures: runs.iter().filter(|run| !run.passed).count(),
            seconds,
        }
    };
    let mut costs = Vec::from_iter(proofs.iter().map(cost).filter(|it| it.runs > 0));
    costs.sort_by(|a, b| b.failures.cmp(&a.failures).then(b.seconds.total_cmp(&a.seconds)));
    costs
}
