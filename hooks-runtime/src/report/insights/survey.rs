//! Reads all of a project's sessions, and keeps only a little of each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use serde::Deserialize;

use super::instincts::{self, Call, QualitySummary};
use super::lessons::Rulebook;
use super::model::{GuardUse, Insights, ProofCost, Question};
use crate::base::environment::Environment;
use crate::base::{checkout, text};
use crate::hook::manifest::Manifest;
use crate::ledger::{self, Ledger, LedgerFile, feedback};
use crate::project::Project;
use crate::proofs::{Receipts, definition};
use crate::session::tally::Tally;
use crate::session::{SENTINEL, Session, Stored, last_activity};
use crate::settings::{Config, Proof, StoreKind, store};

const MOST_WARNINGS: usize = 5;

/// The part of a session's state that is needed here.
#[derive(Deserialize)]
struct Counted {
    #[serde(default = "Tally::partial")]
    tally: Tally,
    #[serde(default)]
    has_worked: bool,
}

impl Insights {
    pub fn of(environment: &Environment, question: &Question) -> Self {
        let ledgers = Vec::from_iter(question.roots.iter().flat_map(|root| ledger::sessions(root)));
        let sessions = Vec::from_iter(ledgers.iter().cloned().map(Session::beside));
        let project = Project::here(environment);
        let mut insights =
            Self { window: question.window, session_count: sessions.len(), ..Self::default() };
        let (config, store) = insights.load_config(environment, &project);
        // An imported rule is known only from a start, since finding them all again would need git.
        let manifest = latest_manifest(question).unwrap_or_default();
        let imported = Vec::from_iter(manifest.imported.lines());

        let mut corrections =
            feedback::report(&project.root, &ledgers, question.intent.as_ref(), Timestamp::now());
        insights.warnings.append(&mut corrections.skipped);
        let prohibitions =
            ledgers.iter().flat_map(|ledger| ledger.prohibitions().unwrap_or_default()).collect();
        insights.corrections = Rulebook::of(environment, &project, &config, store, &imported)
            .lessons(&corrections.recommendations, prohibitions, question.min_count);

        let calls = insights.newest_calls(&sessions, question.window);
        let has_goal = question.intent.as_ref().is_some_and(LedgerFile::has_goal);
        insights.instincts =
            instincts::find(&calls, &corrections.recommendations, question.min_count, has_goal);
        (insights.event_count, insights.quality_summary) =
            (calls.len(), QualitySummary::of(&insights.instincts));
        insights.intent_context = question.intent.as_ref().map(LedgerFile::context);

        let configured = config.tier2.iter().map(|it| text::one_line(&it.rule.name));
        let of_imports =
            manifest.tier2.names().filter(|name| imported.contains(name)).map(str::to_owned);
        insights.count_tallies(
            &sessions,
            configured.chain(of_imports).collect(),
            question.min_count,
        );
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

    /// The last `window` rows of all the traces. A trace that ended before those began is not opened.
    fn newest_calls(&mut self, sessions: &[Session], window: usize) -> Vec<Call> {
        let micros = |time: SystemTime| {
            time.duration_since(UNIX_EPOCH).map_or(0, |it| it.as_micros() as i64)
        };
        let traced = sessions
            .iter()
            .enumerate()
            .filter_map(|(number, it)| Some((micros(it.traced_until()?), number)));
        let mut traced = Vec::from_iter(traced);
        traced.sort_unstable_by_key(|it| Reverse(*it));

        // A file's time can be this much behind the time in its last row.
        const SLACK_MICROS: i64 = 2_000_000;
        let mut newest = BTreeMap::<(i64, usize, usize), _>::new();
        for (until, number) in traced {
            let oldest = newest.first_key_value().filter(|_| newest.len() >= window);
            if oldest.is_some_and(|((at, ..), _)| until.saturating_add(SLACK_MICROS) < *at) {
                break;
            }
            let trace =
                sessions[number].trace().map_err(|problem| self.warnings.push(problem.to_string()));
            for (position, row) in trace.unwrap_or_default().rows.into_iter().enumerate() {
                newest.insert((row.at, number, position), row);
                if newest.len() > window {
                    newest.pop_first();
                }
            }
        }
        newest.into_iter().map(|((_, number, _), row)| (number, row)).collect()
    }

    fn count_tallies(
        &mut self,
        sessions: &[Session],
        mut unused_rules: BTreeSet<String>,
        min_count: u64,
    ) {
        let (mut guards, mut working_sessions) = (BTreeMap::<_, (u64, usize)>::new(), 0);
        for session in sessions {
            let Counted { tally, has_worked } = match session.load(SENTINEL) {
                Stored::Found(counted) => counted,
                Stored::Absent => continue,
                Stored::Damaged | Stored::OtherFormat => {
                    let path = session.path(SENTINEL);
                    self.warnings.push(format!(
                        "{} is damaged, so that session's guards and rules are not counted.",
                        path.display()
                    ));
                    continue;
                }
            };
            working_sessions += u64::from(has_worked && !tally.is_partial);
            for name in &tally.rules {
                unused_rules.remove(name);
            }
            for hits in tally.guards {
                let (count, session_count) = guards.entry((hits.guard, hits.action)).or_default();
                (*count, *session_count) = (count.saturating_add(hits.count), *session_count + 1);
            }
        }
        let as_use = |((guard, action), (count, session_count))| GuardUse {
            guard,
            action,
            count,
            session_count,
        };
        self.guards = guards.into_iter().map(as_use).filter(|it| it.count >= min_count).collect();
        self.guards.sort_by_key(|it| Reverse(it.count));
        // A rule that had no chance to fire is not unused.
        self.unused_rules =
            unused_rules.into_iter().filter(|_| working_sessions >= min_count).collect();
    }
}

fn latest_manifest(question: &Question) -> Option<Manifest> {
    let latest_in = |root: &std::path::PathBuf| {
        let platform = ledger::newest_platform(root)?;
        Some(Ledger::new(root, &platform, &ledger::current_session(root, &platform)?))
    };
    Session::beside(question.roots.iter().filter_map(latest_in).max_by_key(last_activity)?)
        .manifest()
        .found()
}

/// The proofs that fail most come first, and then those that cost most.
fn proof_costs(project: &Project, proofs: &[Proof]) -> Vec<ProofCost> {
    let roots =
        [project.root.clone()].into_iter().chain(checkout::in_other_checkouts(&project.root));
    let receipts = Vec::from_iter(roots.map(|root| Receipts::load(&Project { root })));
    let cost = |proof: &Proof| {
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
