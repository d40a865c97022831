//! The insights for people, beginning with what they could change.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use super::instincts::{Instinct, Quality};
use super::lessons::{Lesson, Paste};
use super::model::Insights;
use crate::base::text::{self, counted, printable, shortened};
use crate::checks::time_taken;

const MOST_ROWS: usize = 5;
const MOST_LESSONS: usize = 10;
const MOST_NAMED: usize = 10;

impl fmt::Display for Insights {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, settled): (Vec<_>, Vec<_>) =
            self.corrections.iter().partition(|it| !it.paste.is_empty());
        let guards = self.guards.iter().map(|it| {
            format!(
                "`{}` ({}): {}",
                printable(&it.guard),
                it.action.name(),
                how_often(it.count, it.session_count)
            )
        });
        let proofs = self.proofs.iter().map(|it| {
            let each = time_taken(it.seconds / it.runs as f64);
            format!(
                "{}: failed {} of {}, {each} each",
                printable(&it.name),
                it.failures,
                counted(it.runs, "run")
            )
        });
        let mut sequences = Vec::from_iter(
            self.instincts
                .iter()
                .filter(|it| it.domain == "sequence" && it.quality == Quality::Review),
        );
        sequences.sort_by_key(|it| Reverse(it.count));
        let sequence =
            |it: &Instinct| format!("{}: {}", it.trigger, how_often(it.count, it.session_count));
        let names = |names: &[String]| {
            Vec::from_iter((!names.is_empty()).then(|| text::some_of(names, MOST_NAMED)))
        };
        let settled = Vec::from_iter(
            settled.iter().map(|it| it.id.clone().unwrap_or_else(|| shortened(&it.rule, 60))),
        );

        let sections: [(&str, Vec<String>, usize); 6] = [
            (
                "Corrections that keep coming back. Make each a rule or a guard.",
                open.into_iter().map(lesson).collect(),
                MOST_LESSONS,
            ),
            ("Corrections that are a rule or a guard by now.", names(&settled), 1),
            (
                "The guards that are hit most. A rule that says what to do instead can spare the attempts.",
                guards.collect(),
                MOST_ROWS,
            ),
            (
                "The proofs that fail or cost most. Narrower `paths` make one run less often.",
                proofs.collect(),
                MOST_ROWS,
            ),
            (
                "Tier 2 rules that never fired. Mend their triggers or paths, or remove them.",
                names(&self.unused_rules),
                1,
            ),
            (
                "Sequences of tools that recur across sessions.",
                sequences.into_iter().map(sequence).collect(),
                MOST_ROWS,
            ),
        ];
        if sections.iter().all(|(_, rows, _)| rows.is_empty()) {
            formatter.write_str("Nothing recurs yet.\n\n")?;
        }
        for (heading, rows, most) in sections.iter().filter(|(_, rows, _)| !rows.is_empty()) {
            writeln!(formatter, "{}", console::style(heading).bold())?;
            rows.iter().take(*most).try_for_each(|row| writeln!(formatter, "  {row}"))?;
            if rows.len() > *most {
                writeln!(formatter, "  and {} more; --json lists all", rows.len() - most)?;
            }
            formatter.write_char('\n')?;
        }

        let (sessions, calls) =
            (counted(self.session_count, "session"), counted(self.event_count, "tool call"));
        write!(formatter, "This is from {sessions} and {calls}. Nothing was changed.")?;
        if !self.is_trace_on {
            formatter.write_str("\nTool calls are counted only with the setting `edits.trace`.")?;
        }
        Ok(())
    }
}

fn lesson(lesson: &Lesson) -> String {
    let id = lesson.id.as_ref().map(|id| format!("{}: ", printable(id))).unwrap_or_default();
    let mut text =
        format!("{id}{} ({})", lesson.rule, how_often(lesson.count, lesson.session_count));
    for Paste { kind, file, line } in &lesson.paste {
        let place = match (file.as_deref().map(printable), *kind) {
            (Some(file), "guard") => format!("under `guards:` in {file}"),
            (Some(file), _) => format!("in {file}"),
            (None, _) => "with this command".to_owned(),
        };
        text += &format!("\n    As a {kind}, {place}:\n      {line}");
    }
    text
}

fn how_often(count: u64, sessions: usize) -> String {
    let times = if count == 1 { "once".to_owned() } else { format!("{count} times") };
    format!("{times} in {}", counted(sessions, "session"))
}
