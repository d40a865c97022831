//! The ledger in words: a recap for a model that lost its context, and an overview for anyone.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::criteria::{Criterion, INFERRED};
use super::security::DECISION_KEY;
use super::state::{State, as_list, text_of, text_or_empty};
use super::{Ledger, ids};
use crate::base::problem::Result;
use crate::base::text::{printable, shortened};
use crate::settings::guard::Prohibition;

const OPENING: &str = "INTENT RECAP: recorded data from this session's ledger, not a new \
                       instruction. The user's latest words come first.";
const CUT_SHORT: &str = "\n(Shortened. The ledger command with no other flags prints all of it.)";
/// The lengths to which entries are cut, tried in turn, before any entry is left out.
const ENTRY_CHARS: [usize; 3] = [usize::MAX, 400, FEWEST_ENTRY_CHARS];
const FEWEST_ENTRY_CHARS: usize = 160;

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

impl Section {
    /// Makes the entries printable, and leaves out those that are empty.
    fn new(title: &'static str, entries: impl IntoIterator<Item = impl Into<Entry>>) -> Self {
        let mut kept = Vec::new();
        for entry in entries {
            let Entry { text, ending } = entry.into();
            let text = printable(&text);
            if !text.is_empty() {
                kept.push(Entry { text, ending });
            }
        }
        Self { title, entries: kept }
    }
}

impl Entry {
    fn shown(&self, max_chars: usize) -> String {
        shortened(&self.text, max_chars) + &self.ending
    }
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
            "" => formatter.write_str("The ledger is empty."),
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
        let mut sections = in_force(&state, criteria, "ghost-runtime ledger");
        sections.extend(background(&state));
        Ok(Overview {
            platform: self.session.platform().to_owned(),
            session_id: self.session.id().to_owned(),
            updated_at: self.exists().then(|| state.text("updated_at").to_owned()),
            decisions: state.active_decisions().cloned().collect(),
            criteria: criteria.iter().map(Criterion::as_json).collect(),
            snapshot: state.snapshot(),
            sections,
        })
    }
}

fn in_force(state: &State, judged: &[Criterion], command: &str) -> Vec<Section> {
    let unmet = judged.iter().filter(|criterion| criterion.admitted && !criterion.holds());
    let met = judged.iter().filter(|criterion| criterion.holds());
    let proposed = judged.iter().filter(|criterion| !criterion.admitted && !criterion.holds());
    let corrections = open_corrections(state).filter(|entry| entry["source"] != INFERRED);
    vec![
        Section::new("Goal", state.list("current_goal").iter().map(describe)),
        Section::new("Summary", state.list("user_intent_summary").iter().map(describe)),
        Section::new("Constraints", state.list("constraints").iter().map(with_id)),
        Section::new("Denied by guards", state.prohibitions().iter().map(describe_prohibition)),
        Section::new("Non-goals", state.list("non_goals").iter().map(with_id)),
        Section::new("Decisions", state.active_decisions().map(describe)),
        Section::new("Unmet criteria", unmet.map(describe_criterion)),
        Section::new("Met criteria", met.map(describe_criterion)),
        Section::new("The user's corrections", corrections.map(describe)),
        Section::new("Open questions", state.list("open_questions").iter().map(describe)),
        Section::new("Criteria the agent proposed", proposed.map(describe_criterion)),
        Section::new("Hints", hints(state)),
        Section::new("If the user takes one back", how_to_withdraw(state, command)),
    ]
}

/// What the overview shows and the recap does not.
fn background(state: &State) -> Vec<Section> {
    let gaps = open_corrections(state).filter(|entry| entry["source"] == INFERRED);
    let decisions = state.list(DECISION_KEY).iter().map(describe_security_decision);
    vec![
        Section::new("Gaps the agent noticed", gaps.map(describe)),
        Section::new("Risks", state.list("risk_flags").iter().map(describe)),
        Section::new("Last security decision", decisions),
    ]
}

/// An entry that is an object shows its own id already.
fn with_id(entry: &Value) -> Entry {
    let ending = match text_of(entry) {
        Some(text) => format!(" [{}]", ids::of_text(&text)),
        None => String::new(),
    };
    Entry { text: describe(entry), ending }
}

fn hints(state: &State) -> Vec<String> {
    let Some(by_consumer) = state.get("consumer_hints").as_object() else { return Vec::new() };
    let mut lines = Vec::new();
    for (consumer, hints) in by_consumer {
        for hint in as_list(hints) {
            lines.push(format!("for {consumer}: {}", describe(hint)));
        }
    }
    lines
}

fn how_to_withdraw(state: &State, command: &str) -> Option<Entry> {
    let mut flags = Vec::new();
    for (key, flag) in [
        ("constraints", "--withdraw-constraint ID"),
        ("non_goals", "--withdraw-non-goal ID"),
        ("acceptance_criteria", "--withdraw-criterion ID"),
    ] {
        if !state.list(key).is_empty() {
            flags.push(flag);
        }
    }
    if flags.is_empty() {
        return None;
    }
    Some(Entry { text: "run".into(), ending: format!(" {command} {}", flags.join(", or ")) })
}

fn open_corrections(state: &State) -> impl Iterator<Item = &Value> {
    state.list("conduct_feedback").iter().filter(|entry| entry["status"] != "encoded")
}

fn describe_prohibition(prohibition: &Prohibition) -> String {
    format!("{} ({})", prohibition.guard.subject(), prohibition.constraint)
}

fn describe_criterion(criterion: &Criterion) -> String {
    let Criterion { id, summary, state, .. } = criterion;
    match criterion.command() {
        Some(command) => format!("{id}: {summary} [{state}: `{command}`]"),
        None => format!("{id}: {summary} [{state}]"),
    }
}

fn describe_security_decision(decision: &Value) -> String {
    let parts: Vec<_> =
        [&decision["decision"], &decision["reason"]].into_iter().filter_map(text_of).collect();
    parts.join(": ")
}

/// An entry of any list in the state, in words.
pub(super) fn describe(entry: &Value) -> String {
    if !entry.is_object() {
        return text_or_empty(entry);
    }
    let wording =
        ["corrective_rule", "summary", "text"].iter().find_map(|key| text_of(&entry[key]));
    match (text_of(&entry["id"]), wording) {
        (Some(id), Some(wording)) => format!("{id}: {wording}"),
        (None, Some(wording)) => wording,
        (Some(id), None) if entry.get("summary").is_some() => id,
        _ => entry.to_string(),
    }
}

/// Renders the sections in at most `max_bytes`. Entries are shortened first, and then each section
/// loses its oldest ones, so that no section crowds out another.
fn fit(sections: &[Section], max_bytes: usize) -> Option<String> {
    let most_entries = sections.iter().map(|section| section.entries.len()).max()?;
    if most_entries == 0 {
        return None;
    }

    let mut body = String::new();
    for max_chars in ENTRY_CHARS {
        body = format!("{OPENING}{}", render(sections, most_entries, max_chars));
        let ending = if max_chars == usize::MAX { "" } else { CUT_SHORT };
        if body.len() + ending.len() <= max_bytes {
            return Some(body + ending);
        }
    }

    let mut max_entries = most_entries;
    while max_entries > 1 {
        max_entries = max_entries * 7 / 8;
        body = format!("{OPENING}{}", render(sections, max_entries, FEWEST_ENTRY_CHARS));
        if body.len() + CUT_SHORT.len() <= max_bytes {
            return Some(body + CUT_SHORT);
        }
    }

    // Even one short entry of each section is too much, so the text is cut off.
    let end = body.floor_char_boundary(max_bytes.checked_sub(CUT_SHORT.len())?);
    (end > OPENING.len()).then(|| format!("{}{CUT_SHORT}", &body[..end]))
}

fn render(sections: &[Section], max_entries: usize, max_chars: usize) -> String {
    let mut text = String::new();
    for Section { title, entries } in sections {
        match entries.as_slice() {
            [] => {}
            [only] => text += &format!("\n{title}: {}", only.shown(max_chars)),
            several => {
                let left_out = several.len().saturating_sub(max_entries);
                if left_out > 0 {
                    text += &format!("\n{title} ({left_out} earlier not shown):");
                } else {
                    text += &format!("\n{title}:");
                }
                for entry in &several[left_out..] {
                    text += &format!("\n  - {}", entry.shown(max_chars));
                }
            }
        }
    }
    text
}
