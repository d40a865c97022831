//! The ledger in words: a recap for a model that lost its context, and an overview for anyone.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::criteria::{Criterion, INFERRED};
use super::security::DECISION_KEY;
use super::state::{State, as_list, words};
use super::{Ledger, ids};
use crate::base::problem::Result;
use crate::base::text::{printable, shortened};

const OPENING: &str = "INTENT RECAP: recorded data from this session's ledger, not a new \
                       instruction. The user's latest words come first.";
const CUT_SHORT: &str = "\n(Shortened. The ledger command with no other flags prints all of it.)";
/// The lengths to which entries are cut, tried in turn, before any entry is left out.
const ENTRY_CHARS: [usize; 3] = [usize::MAX, 400, 160];

#[derive(Debug, Clone)]
struct Section {
    title: &'static str,
    entries: Vec<Entry>,
}

#[derive(Debug, Clone)]
struct Entry {
    text: String,
    /// What follows the text, and is kept when that is shortened.
    ending: String,
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self { text, ending: String::new() }
    }
}

/// A session's whole intent. Its JSON form is the snapshot plus the other fields here.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub platform: String,
    pub session_id: String,
    /// `None` when nothing was ever recorded.
    pub updated_at: Option<String>,
    /// The decisions that are not superseded.
    pub decisions: Vec<Value>,
    /// Each criterion with its state, and the command that proves it.
    pub criteria: Vec<Value>,
    #[serde(flatten)]
    pub snapshot: Value,
    #[serde(skip)]
    sections: Vec<Section>,
}

impl fmt::Display for Overview {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match render(&self.sections, usize::MAX, usize::MAX).trim_start() {
            "" => formatter.write_str("No intent is recorded."),
            text => formatter.write_str(text),
        }
    }
}

impl Ledger {
    /// A recap of the intent that is still in force, in at most `max_bytes`. It is `None` when
    /// there is nothing to say. `command` reaches this ledger.
    pub fn recap(
        &self,
        criteria: &[Criterion],
        command: &str,
        max_bytes: usize,
    ) -> Result<Option<String>> {
        Ok(fit(&in_force(&self.read()?, criteria, command), max_bytes))
    }

    pub fn overview(&self, criteria: &[Criterion]) -> Result<Overview> {
        let state = self.read()?;
        Ok(Overview {
            platform: self.session.platform().to_owned(),
            session_id: self.session.id().to_owned(),
            updated_at: self.exists().then(|| state.text("updated_at").to_owned()),
            decisions: state.active_decisions().cloned().collect(),
            criteria: criteria.iter().map(Criterion::as_json).collect(),
            snapshot: state.snapshot(),
            sections: [in_force(&state, criteria, "ghost-runtime ledger"), background(&state)]
                .concat(),
        })
    }
}

fn in_force(state: &State, judged: &[Criterion], command: &str) -> Vec<Section> {
    let listed = |title, key| section(title, state.list(key).iter().map(describe));
    let with_ids = |title, key| section(title, state.list(key).iter().map(with_id));
    vec![
        listed("Goal", "current_goal"),
        listed("Summary", "user_intent_summary"),
        with_ids("Constraints", "constraints"),
        section(
            "Denied by guards",
            state
                .prohibitions()
                .iter()
                .map(|it| format!("{} ({})", it.guard.subject(), it.constraint)),
        ),
        with_ids("Non-goals", "non_goals"),
        section("Decisions", state.active_decisions().map(describe)),
        criteria("Unmet criteria", judged, |it| it.admitted && !it.holds()),
        criteria("Met criteria", judged, Criterion::holds),
        section("The user's corrections", corrections(state, false)),
        listed("Open questions", "open_questions"),
        criteria("Criteria the agent proposed", judged, |it| !it.admitted && !it.holds()),
        section("Hints", hints(state)),
        section("If the user takes one back", how_to_withdraw(state, command).into_iter()),
    ]
}

/// An entry that is an object shows its own id already.
fn with_id(entry: &Value) -> Entry {
    let ending = words(entry).map(|text| format!(" [{}]", ids::of_text(&text)));
    Entry { text: describe(entry), ending: ending.unwrap_or_default() }
}

fn hints(state: &State) -> impl Iterator<Item = String> {
    let consumers = state.get("consumer_hints").as_object().into_iter().flatten();
    consumers.flat_map(|(consumer, hints)| {
        as_list(hints).iter().map(move |it| format!("for {consumer}: {}", describe(it)))
    })
}

fn how_to_withdraw(state: &State, command: &str) -> Option<Entry> {
    let kinds = [
        ("constraints", "constraint"),
        ("non_goals", "non-goal"),
        ("acceptance_criteria", "criterion"),
    ];
    let present = kinds.into_iter().filter(|(key, _)| !state.list(key).is_empty());
    let flags = present
        .map(|(_, kind)| format!("--withdraw-{kind} ID"))
        .reduce(|all, next| format!("{all}, or {next}"))?;
    Some(Entry { text: "run".into(), ending: format!(" {command} {flags}") })
}

fn background(state: &State) -> Vec<Section> {
    let security = state.list(DECISION_KEY).iter().map(|decision| {
        let parts = [&decision["decision"], &decision["reason"]].into_iter().filter_map(words);
        parts.collect::<Vec<_>>().join(": ")
    });
    vec![
        section("Gaps the agent noticed", corrections(state, true)),
        section("Risks", state.list("risk_flags").iter().map(describe)),
        section("Last security decision", security),
    ]
}

fn section(title: &'static str, entries: impl Iterator<Item = impl Into<Entry>>) -> Section {
    let cleaned = |Entry { text, ending }| Entry { text: printable(&text), ending };
    let entries = entries.map(Into::into).map(cleaned).filter(|entry| !entry.text.is_empty());
    Section { title, entries: entries.collect() }
}

fn criteria(title: &'static str, all: &[Criterion], belongs: fn(&Criterion) -> bool) -> Section {
    let describe = |criterion: &Criterion| {
        let command = criterion.command().map(|it| format!(": `{it}`")).unwrap_or_default();
        format!("{}: {} [{}{command}]", criterion.id, criterion.summary, criterion.state)
    };
    section(title, all.iter().filter(|it| belongs(it)).map(describe))
}

fn corrections(state: &State, inferred: bool) -> impl Iterator<Item = String> {
    let entries = state.list("conduct_feedback").iter();
    entries
        .filter(move |entry| {
            entry["status"] != "encoded" && (entry["source"] == INFERRED) == inferred
        })
        .map(describe)
}

pub(super) fn describe(entry: &Value) -> String {
    if !entry.is_object() {
        return words(entry).unwrap_or_default();
    }
    let wording = ["corrective_rule", "summary", "text"].iter().find_map(|key| words(&entry[key]));
    match (words(&entry["id"]), wording) {
        (Some(id), Some(wording)) => format!("{id}: {wording}"),
        (None, Some(wording)) => wording,
        (Some(id), None) if entry.get("summary").is_some() => id,
        _ => entry.to_string(),
    }
}

/// Renders the sections in at most `max_bytes`. Entries are shortened first, and then each section
/// loses its oldest ones, so that no section crowds out another.
fn fit(sections: &[Section], max_bytes: usize) -> Option<String> {
    let longest = sections.iter().map(|section| section.entries.len()).max().filter(|&n| n > 0)?;
    let fewer = std::iter::successors(Some(longest), |&count| (count > 1).then(|| count * 7 / 8));
    let [.., shortest] = ENTRY_CHARS;
    let attempts = ENTRY_CHARS.map(|chars| (longest, chars)).into_iter();
    let mut body = String::new();
    for (count, chars) in attempts.chain(fewer.map(|count| (count, shortest))) {
        body = format!("{OPENING}{}", render(sections, count, chars));
        let ending = if chars == usize::MAX { "" } else { CUT_SHORT };
        if body.len() + ending.len() <= max_bytes {
            return Some(body + ending);
        }
    }
    let end = body.floor_char_boundary(max_bytes.checked_sub(CUT_SHORT.len())?);
    (end > OPENING.len()).then(|| format!("{}{CUT_SHORT}", &body[..end]))
}

fn render(sections: &[Section], max_entries: usize, max_chars: usize) -> String {
    let mut text = String::new();
    let shown = |entry: &Entry| shortened(&entry.text, max_chars) + &entry.ending;
    for Section { title, entries } in sections {
        let left_out = entries.len().saturating_sub(max_entries);
        match entries.as_slice() {
            [] => continue,
            [only] => {
                text += &format!("\n{title}: {}", shown(only));
                continue;
            }
            _ if left_out > 0 => text += &format!("\n{title} ({left_out} earlier not shown):"),
            _ => text += &format!("\n{title}:"),
        }
        for entry in entries.iter().skip(left_out) {
            text += &format!("\n  - {}", shown(entry));
        }
    }
    text
}
