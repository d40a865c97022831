//! The patterns in the trace, which Ghost-ALICE calls instincts, with its ids and its measures. This
//! touches no file.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::text::{counted, printable};
use crate::ledger::feedback::Recommendation;
use crate::session::journal::{Run, ToolUse};

const GLOBAL: &str = "global";
/// A pattern that was seen less often than this says so among its reasons.
const USUAL_COUNT: u64 = 3;

#[derive(Debug, Serialize)]
pub struct Instinct {
    pub id: String,
    pub trigger: String,
    confidence: f64,
    pub domain: &'static str,
    scope: String,
    evidence: String,
    pub quality: Quality,
    decision: &'static str,
    pub session_count: usize,
    quality_reasons: Vec<&'static str>,
    #[serde(skip)]
    pub count: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quality {
    Review,
    Watch,
    Reject,
}

#[derive(Debug, Default, Serialize)]
pub struct QualitySummary {
    review: usize,
    watch: usize,
    reject: usize,
}

/// A row of the trace, with the number of its session.
pub type Call = (usize, ToolUse);

/// The order of the fields is the order of the output.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    domain: &'static str,
    id: String,
    scope: String,
}

#[derive(Debug, Default)]
struct Sightings<'a> {
    trigger: String,
    count: u64,
    sessions: BTreeSet<usize>,
    tools: BTreeSet<&'a str>,
    has_test_run: bool,
}

impl QualitySummary {
    pub fn of(instincts: &[Instinct]) -> Self {
        let count = |quality| instincts.iter().filter(|it| it.quality == quality).count();
        Self {
            review: count(Quality::Review),
            watch: count(Quality::Watch),
            reject: count(Quality::Reject),
        }
    }
}

/// `calls` are in the order in which they were made.
pub fn find(
    calls: &[Call],
    corrections: &[Recommendation],
    min_count: u64,
    has_goal: bool,
) -> Vec<Instinct> {
    let frequent = sightings_in(calls).into_iter().filter(|(_, seen)| seen.count >= min_count);
    let mut instincts =
        Vec::from_iter(frequent.map(|(pattern, seen)| of_pattern(pattern, seen, calls.len())));
    instincts.extend(corrections.iter().map(of_correction));
    for instinct in instincts.iter_mut().filter(|_| has_goal) {
        instinct.quality_reasons.push("session-intent-context");
    }
    instincts.sort_by(|a, b| (a.domain, &a.id, &a.scope).cmp(&(b.domain, &b.id, &b.scope)));
    instincts
}

fn sightings_in(calls: &[Call]) -> BTreeMap<Pattern, Sightings<'_>> {
    let (mut found, mut by_session) =
        (BTreeMap::<_, Sightings<'_>>::new(), BTreeMap::<_, Vec<&ToolUse>>::new());
    for (session, row) in calls {
        let (tool, domain, rows) =
            (id_of(&row.tool), domain_of(row), by_session.entry(session).or_default());
        rows.push(row);
        let scope = if row.folder.is_empty() { GLOBAL } else { &row.folder };
        let mut patterns = vec![
            ("tool", format!("tool:{tool}"), GLOBAL, 1),
            (domain, format!("workflow:{tool}:{domain}"), scope, 1),
        ];
        if let [.., first, second, _] = rows[..] {
            patterns.push((
                "sequence",
                format!("sequence:{}-{}-{tool}", id_of(&first.tool), id_of(&second.tool)),
                "project",
                3,
            ));
        }
        for (domain, id, scope, length) in patterns {
            let (seen, rows) = (
                found.entry(Pattern { domain, id, scope: scope.into() }).or_default(),
                &rows[rows.len() - length..],
            );
            if seen.count == 0 {
                let tools = Vec::from_iter(rows.iter().map(|row| row.tool.as_str())).join(" -> ");
                seen.trigger = if ["tool", "sequence"].contains(&domain) {
                    tools
                } else {
                    format!("{tools} ({domain}, {scope})")
                };
            }
            seen.count += 1;
            seen.sessions.insert(*session);
            seen.tools.extend(rows.iter().map(|row| row.tool.as_str()));
            seen.has_test_run |= rows.iter().any(|row| row.run == Run::Tests);
        }
    }
    found
}

fn id_of(tool: &str) -> String {
    crate::base::text::safe_name(tool, "unknown").to_ascii_lowercase()
}

fn domain_of(row: &ToolUse) -> &'static str {
    match row.extension.as_str() {
        "py" | "pyi" => "python",
        "md" | "mdx" | "rst" | "txt" => "docs",
        "json" | "jsonl" | "toml" | "yaml" | "yml" => "config",
        "sh" | "bash" | "zsh" => "shell",
        _ if row.run != Run::Nothing => "shell",
        _ => "general",
    }
}

fn of_pattern(
    Pattern { domain, id, scope }: Pattern,
    seen: Sightings<'_>,
    rows: usize,
) -> Instinct {
    let (share, session_count) = (seen.count as f64 / rows as f64, seen.sessions.len());
    let confidence = if domain == "sequence" {
        (0.55 + 0.45 * share).min(0.9)
    } else {
        (0.45 + 0.5 * share).min(0.95)
    };
    let is_test_loop = seen.tools.len() == 1 && seen.has_test_run;
    let (quality, decision) = match (session_count, is_test_loop) {
        (2.., _) => (Quality::Review, "necessity-gate"),
        (_, true) => (Quality::Reject, "route-to-systematic-debugging"),
        (_, false) => (Quality::Watch, "observe-more"),
    };
    let mut quality_reasons = reasons(seen.count, session_count);
    quality_reasons.extend(is_test_loop.then_some("debugging-or-test-loop"));
    Instinct {
        id,
        trigger: seen.trigger,
        // Formatting rounds the exact value, where multiplying by 100 first would round twice.
        confidence: format!("{confidence:.2}").parse().unwrap_or(confidence),
        domain,
        scope,
        evidence: evidence(seen.count),
        quality,
        decision,
        session_count,
        quality_reasons,
        count: seen.count,
    }
}

fn of_correction(correction: &Recommendation) -> Instinct {
    let (count, session_count) = (correction.occurrence_count, correction.session_count);
    Instinct {
        id: format!("conduct:{}", correction.id),
        trigger: printable(correction.rule()),
        confidence: if correction.is_users() { 0.9 } else { 0.6 },
        domain: "conduct",
        scope: "project".into(),
        evidence: evidence(count),
        quality: Quality::Review,
        decision: "necessity-gate",
        session_count,
        quality_reasons: reasons(count, session_count),
        count,
    }
}

fn reasons(count: u64, session_count: usize) -> Vec<&'static str> {
    let spread =
        if session_count > 1 { "cross-session-evidence" } else { "single-session-evidence" };
    [spread].into_iter().chain((count < USUAL_COUNT).then_some("low-occurrence-count")).collect()
}

fn evidence(count: u64) -> String {
    counted(usize::try_from(count).unwrap_or(usize::MAX), "occurrence")
}
