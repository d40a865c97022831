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
use super::state::{State, text_of};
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

impl Sighting {
    fn of(entry: &Value, state: &State) -> Self {
        let created = time_in(&entry["created_at"]);
        let updated = time_in(&entry["updated_at"]);
        Self {
            session: state.text("session_id").to_owned(),
            entry: entry.clone(),
            first: created.or(updated),
            last: updated.or(created),
        }
    }
}

fn time_in(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

/// `other` counts only if its session is not among `ledgers`.
pub fn report(
    root: &Path,
    ledgers: &[Ledger],
    other: Option<&LedgerFile>,
    now: Timestamp,
) -> Report {
    let mut by_id = BTreeMap::new();
    let mut session_files = 0;
    let mut skipped = Vec::new();
    for ledger in ledgers {
        match ledger.read() {
            Ok(state) => {
                add_sightings(&mut by_id, &state);
                session_files += 1;
            }
            Err(problem) => skipped.push(problem.to_string()),
        }
    }
    if let Some(LedgerFile { state }) = other
        && ledgers.iter().all(|ledger| ledger.session.id() != state.text("session_id"))
    {
        add_sightings(&mut by_id, state);
        session_files += 1;
    }

    by_id.retain(|_, sightings| sightings.iter().any(|seen| seen.entry["status"] != "encoded"));
    let mut recommendations: Vec<_> =
        by_id.into_iter().map(|(id, sightings)| sum_up(id, sightings, now)).collect();
    recommendations.sort_by_cached_key(|correction| {
        Reverse((
            correction.occurrence_count,
            correction.session_count,
            correction.last_seen.clone(),
        ))
    });
    Report {
        root: root.display().to_string(),
        session_files,
        recommendation_count: recommendations.len(),
        recommendations,
        skipped,
    }
}

fn add_sightings(by_id: &mut BTreeMap<String, Vec<Sighting>>, state: &State) {
    for entry in state.list("conduct_feedback") {
        if let Some(id) = text_of(&entry["id"]) {
            by_id.entry(id).or_default().push(Sighting::of(entry, state));
        }
    }
}

fn sum_up(id: String, mut sightings: Vec<Sighting>, now: Timestamp) -> Recommendation {
    sightings.sort_by_key(|seen| seen.last);
    let first = sightings.iter().filter_map(|seen| seen.first).min();
    let last = sightings.last().and_then(|seen| seen.last);
    let sessions: BTreeSet<_> = sightings.iter().map(|seen| &seen.session).collect();
    let occurrence_count =
        sightings.iter().map(|seen| merge::occurrences(&seen.entry)).fold(0, u64::saturating_add);
    Recommendation {
        id,
        summary: newest_text(&sightings, "summary"),
        corrective_rule: newest_text(&sightings, "corrective_rule"),
        failure_pattern: newest_text(&sightings, "failure_pattern"),
        sources: sightings.iter().filter_map(|seen| text_of(&seen.entry["source"])).collect(),
        session_count: sessions.len(),
        occurrence_count,
        first_seen: first.map(|time| time.to_string()),
        last_seen: last.map(|time| time.to_string()),
        days_since_last: last.map(|time| days_between(time, now)),
        decision: "necessity-gate",
    }
}

/// `sightings` has the oldest first. The text is empty if none of them gives one.
fn newest_text(sightings: &[Sighting], field: &str) -> String {
    sightings.iter().rev().find_map(|seen| text_of(&seen.entry[field])).unwrap_or_default()
}

/// Rounded to two decimals.
fn days_between(earlier: Timestamp, later: Timestamp) -> f64 {
    let days = (later.as_second() - earlier.as_second()) as f64 / SECONDS_PER_DAY;
    (days * 100.0).round() / 100.0
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.recommendations.is_empty() {
            return write!(formatter, "No open corrections in {}.", self.root);
        }
        writeln!(formatter, "TIMES  SESSIONS  LAST SEEN   CORRECTION")?;
        for row in &self.recommendations {
            let times = row.occurrence_count;
            let sessions = row.session_count;
            let day = text::head(row.last_seen.as_deref().unwrap_or("unknown"), "YYYY-MM-DD".len());
            let origin = if row.is_users() { "" } else { " (noticed by the agent)" };
            let correction = printable(&format!("{}: {}{origin}", row.id, row.rule()));
            writeln!(formatter, "{times:>5}  {sessions:>8}  {day:<10}  {correction}")?;
        }
        formatter.write_str(
            "Nothing was changed. `ghost-runtime insights` shows how to make one a rule.",
        )
    }
}
