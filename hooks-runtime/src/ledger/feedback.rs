//! Reports the corrections that recur across sessions. Nothing here changes a ledger.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::criteria::INFERRED;
use super::intent::LedgerFile;
use super::state::words;
use super::{Ledger, merge};
use crate::base::text::{self, printable};

const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Debug, Serialize)]
pub struct Report {
    root: String,
    session_files: usize,
    recommendation_count: usize,
    pub recommendations: Vec<Recommendation>,
    /// Why each ledger that could not be read was left out.
    #[serde(skip)]
    pub skipped: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Recommendation {
    pub id: String,
    summary: String,
    corrective_rule: String,
    failure_pattern: String,
    sources: BTreeSet<String>,
    pub session_count: usize,
    pub occurrence_count: u64,
    first_seen: Option<String>,
    last_seen: Option<String>,
    days_since_last: Option<f64>,
    /// Always `necessity-gate`, which means that a person decides whether the correction becomes a
    /// rule.
    decision: &'static str,
}

impl Recommendation {
    pub fn rule(&self) -> &str {
        if self.corrective_rule.is_empty() { &self.summary } else { &self.corrective_rule }
    }

    /// Whether the user made this correction, as against the agent noticing a gap itself.
    pub fn is_users(&self) -> bool {
        self.sources.is_empty() || self.sources.iter().any(|source| source != INFERRED)
    }
}

/// One session's entry for a correction.
struct Sighting {
    session: String,
    entry: Value,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
}

/// `other` counts only if its session is not among `ledgers`.
pub fn report(
    root: &Path,
    ledgers: &[Ledger],
    other: Option<&LedgerFile>,
    now: Timestamp,
) -> Report {
    let mut by_id: BTreeMap<String, Vec<Sighting>> = BTreeMap::new();
    let (mut session_files, mut skipped) = (0, Vec::new());
    let other = other.map(|file| file.0.clone());
    let other =
        other.filter(|state| ledgers.iter().all(|it| it.session.id() != state.text("session_id")));
    for state in ledgers.iter().map(Ledger::read).chain(other.map(Ok)) {
        let Ok(state) = state.map_err(|problem| skipped.push(problem.to_string())) else {
            continue;
        };
        session_files += 1;
        for entry in state.list("conduct_feedback") {
            let Some(id) = words(&entry["id"]) else { continue };
            let time = |field: &str| entry[field].as_str()?.parse::<Timestamp>().ok();
            let (created, updated) = (time("created_at"), time("updated_at"));
            by_id.entry(id).or_default().push(Sighting {
                session: state.text("session_id").to_owned(),
                entry: entry.clone(),
                first: created.or(updated),
                last: updated.or(created),
            });
        }
    }
    by_id.retain(|_, sightings| sightings.iter().any(|seen| seen.entry["status"] != "encoded"));
    let mut recommendations: Vec<_> =
        by_id.into_iter().map(|(id, sightings)| sum_up(id, sightings, now)).collect();
    recommendations.sort_by_cached_key(|it| {
        Reverse((it.occurrence_count, it.session_count, it.last_seen.clone()))
    });
    Report {
        root: root.display().to_string(),
        session_files,
        recommendation_count: recommendations.len(),
        recommendations,
        skipped,
    }
}

fn sum_up(id: String, mut sightings: Vec<Sighting>, now: Timestamp) -> Recommendation {
    sightings.sort_by_key(|seen| seen.last);
    let entries = || sightings.iter().map(|seen| &seen.entry);
    let newest = |field: &str| entries().rev().find_map(|it| words(&it[field])).unwrap_or_default();
    let first = sightings.iter().filter_map(|seen| seen.first).min();
    let last = sightings.last().and_then(|seen| seen.last);
    let days_since =
        |time: Timestamp| (now.as_second() - time.as_second()) as f64 / SECONDS_PER_DAY;
    Recommendation {
        id,
        summary: newest("summary"),
        corrective_rule: newest("corrective_rule"),
        failure_pattern: newest("failure_pattern"),
        sources: entries().filter_map(|entry| words(&entry["source"])).collect(),
        session_count: sightings.iter().map(|seen| &seen.session).collect::<BTreeSet<_>>().len(),
        occurrence_count: entries().map(merge::occurrences).fold(0, u64::saturating_add),
        first_seen: first.map(|time| time.to_string()),
        last_seen: last.map(|time| time.to_string()),
        days_since_last: last.map(|time| (days_since(time) * 100.0).round() / 100.0),
        decision: "necessity-gate",
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.recommendations.is_empty() {
            return write!(formatter, "No open corrections in {}.", self.root);
        }
        writeln!(formatter, "TIMES  SESSIONS  LAST SEEN   CORRECTION")?;
        for it in &self.recommendations {
            let day = text::head(it.last_seen.as_deref().unwrap_or("unknown"), 10);
            let origin = if it.is_users() { "" } else { " (noticed by the agent)" };
            let correction = printable(&format!("{}: {}{origin}", it.id, it.rule()));
            let (times, sessions) = (it.occurrence_count, it.session_count);
            writeln!(formatter, "{times:>5}  {sessions:>8}  {day:<10}  {correction}")?;
        }
        formatter.write_str(
            "Nothing was changed. `ghost-runtime insights` gives the lines that make one a rule.",
        )
    }
}
