//! The patterns in the trace, which Ghost-ALICE calls instincts, with its ids and its measures. This
//! touches no file.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::text::{counted, printable, safe_name};
use crate::ledger::feedback::Recommendation;
use crate::session::journal::{Run, ToolUse};

const GLOBAL: &str = "global";
const PROJECT: &str = "project";
const SEQUENCE_LENGTH: usize = 3;
/// A pattern that was seen less often than this says so among its reasons.
const USUAL_COUNT: u64 = 3;

#[derive(Debug, Serialize)]
pub struct Instinct {
    pub id: String,
    pub trigger: String,
    confidence: f64,
    pub domain: Domain,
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

/// What a pattern is about. The output is sorted by this, so the variants are in alphabetical order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Domain {
    Conduct,
    Config,
    Docs,
    General,
    Python,
    Sequence,
    Shell,
    Tool,
}

impl From<Domain> for &str {
    fn from(domain: Domain) -> Self {
        match domain {
            Domain::Conduct => "conduct",
            Domain::Config => "config",
            Domain::Docs => "docs",
            Domain::General => "general",
            Domain::Python => "python",
            Domain::Sequence => "sequence",
            Domain::Shell => "shell",
            Domain::Tool => "tool",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct QualitySummary {
    review: usize,
    watch: usize,
    reject: usize,
}

pub struct Call<'a> {
    /// The number of the session that made it.
    pub session: usize,
    pub tool_use: &'a ToolUse,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    domain: Domain,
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
        let mut summary = Self { review: 0, watch: 0, reject: 0 };
        for instinct in instincts {
            match instinct.quality {
                Quality::Review => summary.review += 1,
                Quality::Watch => summary.watch += 1,
                Quality::Reject => summary.reject += 1,
            }
        }
        summary
    }
}

impl Pattern {
    fn of_tool(call: &ToolUse) -> Self {
        Self {
            domain: Domain::Tool,
            id: format!("tool:{}", id_of(&call.tool)),
            scope: GLOBAL.into(),
        }
    }

    /// A tool, used on one kind of file in one folder.
    fn of_workflow(call: &ToolUse) -> Self {
        let domain = domain_of(call);
        let domain_name: &str = domain.into();
        let scope = if call.folder.is_empty() { GLOBAL } else { &call.folder };
        Self {
            domain,
            id: format!("workflow:{}:{domain_name}", id_of(&call.tool)),
            scope: scope.into(),
        }
    }

    fn of_sequence(calls: &[&ToolUse]) -> Self {
        let tools: Vec<_> = calls.iter().map(|call| id_of(&call.tool)).collect();
        Self {
            domain: Domain::Sequence,
            id: format!("sequence:{}", tools.join("-")),
            scope: PROJECT.into(),
        }
    }

    /// The pattern in words, with the tools as `calls` spell them.
    fn trigger(&self, calls: &[&ToolUse]) -> String {
        let tools: Vec<_> = calls.iter().map(|call| call.tool.as_str()).collect();
        let tools = tools.join(" -> ");
        if matches!(self.domain, Domain::Tool | Domain::Sequence) {
            return tools;
        }
        let domain_name: &str = self.domain.into();
        format!("{tools} ({domain_name}, {})", self.scope)
    }
}

/// `calls` are in the order in which they were made.
pub fn find(
    calls: &[Call<'_>],
    corrections: &[Recommendation],
    min_count: u64,
    has_goal: bool,
) -> Vec<Instinct> {
    let mut instincts: Vec<_> = sightings_in(calls)
        .into_iter()
        .filter(|(_, seen)| seen.count >= min_count)
        .map(|(pattern, seen)| of_pattern(pattern, seen, calls.len()))
        .collect();
    instincts.extend(corrections.iter().map(of_correction));
    if has_goal {
        for instinct in &mut instincts {
            instinct.quality_reasons.push("session-intent-context");
        }
    }
    instincts.sort_by(|one, other| {
        (one.domain, &one.id, &one.scope).cmp(&(other.domain, &other.id, &other.scope))
    });
    instincts
}

fn sightings_in<'a>(calls: &[Call<'a>]) -> BTreeMap<Pattern, Sightings<'a>> {
    let mut found = BTreeMap::new();
    let mut by_session = BTreeMap::<usize, Vec<&ToolUse>>::new();
    for &Call { session, tool_use } in calls {
        note_sighting(&mut found, Pattern::of_tool(tool_use), session, &[tool_use]);
        note_sighting(&mut found, Pattern::of_workflow(tool_use), session, &[tool_use]);

        let so_far = by_session.entry(session).or_default();
        so_far.push(tool_use);
        if let Some(sequence) = so_far.last_chunk::<SEQUENCE_LENGTH>() {
            note_sighting(&mut found, Pattern::of_sequence(sequence), session, sequence);
        }
    }
    found
}

/// `calls` are those that make up the pattern this time.
fn note_sighting<'a>(
    found: &mut BTreeMap<Pattern, Sightings<'a>>,
    pattern: Pattern,
    session: usize,
    calls: &[&'a ToolUse],
) {
    let seen = found.entry(pattern).or_insert_with_key(|pattern| Sightings {
        trigger: pattern.trigger(calls),
        ..Sightings::default()
    });
    seen.count += 1;
    seen.sessions.insert(session);
    seen.tools.extend(calls.iter().map(|call| call.tool.as_str()));
    seen.has_test_run |= calls.iter().any(|call| call.run == Run::Tests);
}

fn id_of(tool: &str) -> String {
    safe_name(tool, "unknown").to_ascii_lowercase()
}

fn domain_of(call: &ToolUse) -> Domain {
    match call.extension.as_str() {
        "py" | "pyi" => Domain::Python,
        "md" | "mdx" | "rst" | "txt" => Domain::Docs,
        "json" | "jsonl" | "toml" | "yaml" | "yml" => Domain::Config,
        "sh" | "bash" | "zsh" => Domain::Shell,
        _ if call.run != Run::Nothing => Domain::Shell,
        _ => Domain::General,
    }
}

fn of_pattern(pattern: Pattern, seen: Sightings<'_>, call_count: usize) -> Instinct {
    let Pattern { domain, id, scope } = pattern;
    let share = seen.count as f64 / call_count as f64;
    let confidence = if domain == Domain::Sequence {
        (0.55 + 0.45 * share).min(0.9)
    } else {
        (0.45 + 0.5 * share).min(0.95)
    };

    let session_count = seen.sessions.len();
    let is_test_loop = seen.tools.len() == 1 && seen.has_test_run;
    let (quality, decision) = if session_count > 1 {
        (Quality::Review, "necessity-gate")
    } else if is_test_loop {
        (Quality::Reject, "route-to-systematic-debugging")
    } else {
        (Quality::Watch, "observe-more")
    };
    let mut quality_reasons = reasons(seen.count, session_count);
    if is_test_loop {
        quality_reasons.push("debugging-or-test-loop");
    }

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
    let Recommendation { occurrence_count: count, session_count, .. } = *correction;
    Instinct {
        id: format!("conduct:{}", correction.id),
        trigger: printable(correction.rule()),
        confidence: if correction.is_users() { 0.9 } else { 0.6 },
        domain: Domain::Conduct,
        scope: PROJECT.into(),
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
    let mut reasons = vec![spread];
    if count < USUAL_COUNT {
        reasons.push("low-occurrence-count");
    }
    reasons
}

fn evidence(count: u64) -> String {
    counted(usize::try_from(count).unwrap_or(usize::MAX), "occurrence")
}
