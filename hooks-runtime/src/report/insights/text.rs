//! The insights for people, beginning with what they could change.

use std::cmp::Reverse;
use std::fmt;

use super::instincts::{Domain, Quality};
use super::lessons::{Lesson, Paste, PasteKind};
use super::model::{GuardUse, Insights, ProofCost};
use crate::base::text::{self, counted, printable, shortened};
use crate::checks::time_taken;

const MOST_ROWS: usize = 5;
const MOST_LESSONS: usize = 10;
const MOST_NAMED: usize = 10;
const NAME_CHARS: usize = 60;

struct Section {
    heading: &'static str,
    rows: Vec<String>,
    most_rows: usize,
}

impl fmt::Display for Insights {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections = sections_of(self);
        sections.retain(|section| !section.rows.is_empty());
        if sections.is_empty() {
            formatter.write_str("Nothing has come up repeatedly yet.\n\n")?;
        }
        for section in &sections {
            writeln!(formatter, "{section}")?;
        }

        let sessions = counted(self.session_count, "session");
        let calls = counted(self.event_count, "tool call");
        write!(formatter, "This is from {sessions} and {calls}. Nothing was changed.")?;
        if !self.is_trace_on {
            formatter.write_str("\nTool calls are counted only with the setting `edits.trace`.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", console::style(self.heading).bold())?;
        for row in self.rows.iter().take(self.most_rows) {
            writeln!(formatter, "  {row}")?;
        }
        if self.rows.len() > self.most_rows {
            let more = self.rows.len() - self.most_rows;
            writeln!(formatter, "  and {more} more; --json lists all")?;
        }
        Ok(())
    }
}

fn sections_of(insights: &Insights) -> Vec<Section> {
    let (settled, open): (Vec<_>, Vec<_>) =
        insights.corrections.iter().partition(|lesson| lesson.paste.is_empty());
    let settled: Vec<_> = settled.into_iter().map(lesson_name).collect();
    vec![
        Section {
            heading: "Corrections that keep coming back. Make each a rule or a guard.",
            rows: open.into_iter().map(lesson_row).collect(),
            most_rows: MOST_LESSONS,
        },
        Section {
            heading: "Corrections that are already a rule or a guard.",
            rows: in_one_row(&settled),
            most_rows: 1,
        },
        Section {
            heading: "The guards that are hit most. A rule that says what to do instead can prevent the attempts.",
            rows: insights.guards.iter().map(guard_row).collect(),
            most_rows: MOST_ROWS,
        },
        Section {
            heading: "The proofs that fail most or take longest. Narrower `paths` make one run less often.",
            rows: insights.proofs.iter().map(proof_row).collect(),
            most_rows: MOST_ROWS,
        },
        Section {
            heading: "Rules on demand that were never triggered. Fix their triggers or paths, or remove them.",
            rows: in_one_row(&insights.unused_rules),
            most_rows: 1,
        },
        Section {
            heading: "Sequences of tools that repeat across sessions.",
            rows: sequence_rows(insights),
            most_rows: MOST_ROWS,
        },
    ]
}

fn in_one_row(names: &[String]) -> Vec<String> {
    if names.is_empty() { Vec::new() } else { vec![text::some_of(names, MOST_NAMED)] }
}

fn lesson_name(lesson: &Lesson) -> String {
    lesson.id.clone().unwrap_or_else(|| shortened(&lesson.rule, NAME_CHARS))
}

fn lesson_row(lesson: &Lesson) -> String {
    let mut text = String::new();
    if let Some(id) = &lesson.id {
        text += &format!("{}: ", printable(id));
    }
    text += &format!("{} ({})", lesson.rule, how_often(lesson.count, lesson.session_count));
    for Paste { kind, file, line } in &lesson.paste {
        let instruction = match (kind, file.as_deref().map(printable)) {
            (PasteKind::Rule, Some(file)) => format!("As a rule, in {file}"),
            (PasteKind::Rule, None) => "As a rule, with this command".to_owned(),
            (PasteKind::Guard, Some(file)) => format!("As a guard, under `guards:` in {file}"),
            (PasteKind::Guard, None) => "As a guard, with this command".to_owned(),
        };
        text += &format!("\n    {instruction}:\n      {line}");
    }
    text
}

fn guard_row(used: &GuardUse) -> String {
    let hits = how_often(used.count, used.session_count);
    format!("`{}` ({}): {hits}", printable(&used.guard), used.action.name())
}

fn proof_row(cost: &ProofCost) -> String {
    let runs = counted(cost.runs, "run");
    let each = time_taken(cost.seconds / cost.runs as f64);
    format!("{}: failed {} of {runs}, {each} each", printable(&cost.name), cost.failures)
}

fn sequence_rows(insights: &Insights) -> Vec<String> {
    let mut sequences: Vec<_> = insights
        .instincts
        .iter()
        .filter(|instinct| {
            instinct.domain == Domain::Sequence && instinct.quality == Quality::Review
        })
        .collect();
    sequences.sort_by_key(|sequence| Reverse(sequence.count));
    sequences
        .iter()
        .map(|sequence| {
            format!("{}: {}", sequence.trigger, how_often(sequence.count, sequence.session_count))
        })
        .collect()
}

fn how_often(count: u64, sessions: usize) -> String {
    let times = if count == 1 { "once".to_owned() } else { format!("{count} times") };
    format!("{times} in {}", counted(sessions, "session"))
}
