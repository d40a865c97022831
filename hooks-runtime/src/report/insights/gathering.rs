//! Makes the insights from a project's config, ledgers, journals and receipts.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::instincts::{self, QualitySummary};
use super::lessons::Rulebook;
use super::model::{Insights, ProofCost, Question};
use super::survey::Survey;
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{checkout, text};
use crate::hook::manifest::Manifest;
use crate::ledger::{self, Ledger, LedgerFile, feedback};
use crate::project::Project;
use crate::proofs::{Receipts, definition};
use crate::rules::Catalogue;
use crate::session::Session;
use crate::settings::guard::Prohibition;
use crate::settings::{Check, Config, StoreKind, store};

const MOST_WARNINGS: usize = 5;

impl Insights {
    pub fn of(environment: &Environment, question: &Question) -> Self {
        let Question { window, min_count, .. } = *question;
        let intent = question.intent.as_ref();
        let sessions: Vec<_> =
            question.roots.iter().flat_map(|root| ledger::sessions(root)).collect();
        let ledgers: Vec<_> = sessions.iter().map(Ledger::of).collect();
        let project = Project::here(environment);
        let mut warnings = Vec::new();

        let (config, store) = match load_config(environment, &project) {
            Ok(loaded) => loaded,
            Err(problem) => {
                warnings.push(problem.to_string());
                (Config::default(), StoreKind::default())
            }
        };
        // An imported rule is known only from a start, since finding them all again would need git.
        let rules =
            latest_manifest(question).map_or_else(Catalogue::default, |manifest| manifest.rules);
        let imported: Vec<_> = rules.imported.lines().collect();

        let feedback::Report { recommendations, skipped, .. } =
            feedback::report(&project.root, &ledgers, intent, Timestamp::now());
        warnings.extend(skipped);
        let rulebook = Rulebook::of(environment, &project, &config, store, &imported);
        let corrections = rulebook.lessons(&recommendations, prohibitions(&ledgers), min_count);

        let mut survey = Survey::of(&sessions, window);
        warnings.append(&mut survey.warnings);
        let calls = survey.calls();
        let has_goal = intent.is_some_and(LedgerFile::has_goal);
        let instincts = instincts::find(&calls, &recommendations, min_count, has_goal);

        // A rule that had no chance to fire is not unused.
        let unused_rules = if survey.working_sessions >= min_count {
            tier2_names(&config, &rules, &imported).difference(&survey.met_rules).cloned().collect()
        } else {
            Vec::new()
        };

        Self {
            window,
            event_count: calls.len(),
            quality_summary: QualitySummary::of(&instincts),
            instincts,
            intent_context: intent.map(LedgerFile::context),
            session_count: sessions.len(),
            corrections,
            guards: survey.into_frequent_guards(min_count),
            proofs: proof_costs(&project, &config.proofs),
            unused_rules,
            is_trace_on: config.edits.trace,
            warnings: first_few(warnings),
        }
    }
}

fn load_config(environment: &Environment, project: &Project) -> Result<(Config, StoreKind)> {
    let store = store::open(environment, project)?;
    let kind = if store.editable().is_ok() { StoreKind::Sqlite } else { StoreKind::Yaml };
    Ok((store.load()?.config, kind))
}

fn latest_manifest(question: &Question) -> Option<Manifest> {
    let latest = question
        .roots
        .iter()
        .filter_map(|root| Session::latest_in(root, None))
        .max_by_key(Session::last_activity)?;
    Manifest::load(&latest).found()
}

fn prohibitions(ledgers: &[Ledger]) -> Vec<Prohibition> {
    let mut all = Vec::new();
    for ledger in ledgers {
        // `feedback::report` has warned of a ledger that cannot be read.
        if let Ok(prohibitions) = ledger.prohibitions() {
            all.extend(prohibitions);
        }
    }
    all
}

fn tier2_names(config: &Config, rules: &Catalogue, imported: &[&str]) -> BTreeSet<String> {
    let configured = config.tier2.iter().map(|rule| text::one_line(&rule.name));
    let imported = rules.tier2.names().filter(|name| imported.contains(name)).map(str::to_owned);
    configured.chain(imported).collect()
}

fn first_few(mut warnings: Vec<String>) -> Vec<String> {
    if warnings.len() > MOST_WARNINGS {
        let more = text::counted(warnings.len() - MOST_WARNINGS, "more file");
        warnings.truncate(MOST_WARNINGS);
        warnings.push(format!("{more} had to be skipped too."));
    }
    warnings
}

/// The proofs that fail most come first, and then those that cost most.
fn proof_costs(project: &Project, proofs: &[Check]) -> Vec<ProofCost> {
    let mut by_checkout = vec![Receipts::load(project)];
    for root in checkout::in_other_checkouts(&project.root) {
        by_checkout.push(Receipts::load(&Project { root }));
    }

    let mut costs: Vec<_> = proofs
        .iter()
        .map(|proof| cost_of(proof, &by_checkout))
        .filter(|cost| cost.runs > 0)
        .collect();
    costs.sort_by(|one, other| {
        other.failures.cmp(&one.failures).then(other.seconds.total_cmp(&one.seconds))
    });
    costs
}

fn cost_of(proof: &Check, by_checkout: &[Receipts]) -> ProofCost {
    let definition = definition(proof);
    let runs: Vec<_> = by_checkout
        .iter()
        .filter_map(|receipts| receipts.get(&definition))
        .flat_map(|history| history.runs())
        .collect();
    let seconds: f64 = runs.iter().map(|run| run.seconds).sum();
    ProofCost {
        name: proof.name.clone(),
        runs: runs.len(),
        failures: runs.iter().filter(|run| !run.passed).count(),
        seconds: (seconds * 1e3).round() / 1e3,
    }
}
