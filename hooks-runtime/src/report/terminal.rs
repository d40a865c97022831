//! Sets a report on one screen.

use console::Style;

use super::model::Report;
use super::outline::{Item, Outline, Rank, Section, SectionKind, Tone};
use crate::base::layout;
use crate::base::text::shortened;

/// The screen that is assumed for a pipe or a file.
const USUAL_ROWS: usize = 40;
/// These are tried in turn until the report fits.
const ATTEMPTS: [Limits; 8] = [
    Limits { items: 12, chars: 300 },
    Limits { items: 12, chars: 120 },
    Limits { items: 8, chars: 120 },
    Limits { items: 8, chars: 60 },
    Limits { items: 5, chars: 60 },
    Limits { items: 3, chars: 60 },
    Limits { items: 2, chars: 40 },
    Limits { items: 1, chars: 40 },
];
const NAMES_PER_ITEM: usize = 2;

/// How many items of a section, and how many characters of a text, are shown.
#[derive(Clone, Copy)]
struct Limits {
    items: usize,
    chars: usize,
}

impl Limits {
    fn for_kind(self, kind: SectionKind) -> Self {
        match kind {
            SectionKind::Lines => self,
            SectionKind::Names => Self { items: self.items * NAMES_PER_ITEM, ..self },
            SectionKind::Advice => Self { chars: usize::MAX, ..self },
        }
    }
}

struct Row {
    tone: Tone,
    text: String,
}

pub fn for_terminal(report: &Report) -> String {
    fitted(&Outline::of(report))
}

/// Only the verdict on a branch and what it rests on, for someone who has just seen the proofs.
pub fn verdict_for_terminal(report: &Report) -> String {
    let mut outline = Outline::of(report);
    outline.sections.retain(|section| section.rank == Rank::Attention);
    fitted(&outline).trim_end().to_owned()
}

fn fitted(outline: &Outline) -> String {
    let (rows, columns) = match layout::terminal_size() {
        // One row is left for the shell's prompt.
        Some((rows, columns)) => (rows.saturating_sub(1), columns.max(1)),
        None => (USUAL_ROWS, usize::MAX),
    };

    let mut text = String::new();
    for limits in ATTEMPTS {
        text = render(outline, limits);
        if height(&text, columns) <= rows {
            break;
        }
    }
    text
}

fn height(text: &str, columns: usize) -> usize {
    text.lines().map(|line| console::measure_text_width(line).div_ceil(columns).max(1)).sum()
}

fn render(outline: &Outline, limits: Limits) -> String {
    let verdict = style(outline.tone).bold().apply_to(outline.verdict);
    let mut lines = vec![layout::hanging(&format!("{verdict}: "), &outline.why), String::new()];

    let width = outline.sections.iter().map(|section| section.label.len()).max().unwrap_or(0);
    let mut is_cut = false;
    for section in &outline.sections {
        let limits = limits.for_kind(section.kind);
        is_cut |= section.items.len() > limits.items;
        for (number, row) in rows_of(section, limits).iter().enumerate() {
            let label = if number == 0 { section.label } else { "" };
            let label = Style::new().dim().apply_to(format!("{label:width$}"));
            let mark = style(row.tone).apply_to(mark(row.tone));
            lines.push(layout::hanging(&format!("{label} {mark} "), &row.text));
        }
    }

    if is_cut {
        lines.push("--markdown and --json list more.".to_owned());
    }
    lines.join("\n")
}

fn rows_of(section: &Section, limits: Limits) -> Vec<Row> {
    let (shown, left_out) = section.items.split_at(section.items.len().min(limits.items));
    let mut rows = Vec::new();
    for item in shown {
        let text = match section.kind {
            SectionKind::Names => name(item, limits.chars),
            SectionKind::Lines | SectionKind::Advice => line(item, limits.chars),
        };
        rows.push(Row { tone: item.tone, text });
    }
    if let Some(next) = left_out.first() {
        rows.push(Row { tone: next.tone, text: format!("and {} more", left_out.len()) });
    }

    if section.kind == SectionKind::Names { vec![joined(&rows)] } else { rows }
}

fn joined(rows: &[Row]) -> Row {
    let texts: Vec<_> = rows.iter().map(|row| row.text.as_str()).collect();
    Row { tone: rows.first().map_or(Tone::Plain, |row| row.tone), text: texts.join(", ") }
}

fn name(item: &Item, chars: usize) -> String {
    let name = shortened(&item.code, chars);
    if item.text.is_empty() { name } else { format!("{name} ({})", item.text) }
}

fn line(item: &Item, chars: usize) -> String {
    let mut parts = Vec::new();
    if !item.place.is_empty() {
        parts.push(Style::new().bold().apply_to(shortened(&item.place, chars)).to_string());
    }
    if !item.state.is_empty() {
        parts.push(style(item.tone).apply_to(shortened(&item.state, chars)).to_string());
    }
    if !item.text.is_empty() {
        parts.push(shortened(&item.text, chars));
    }
    if !item.code.is_empty() {
        let code = format!("`{}`", shortened(&item.code, chars));
        parts.push(Style::new().cyan().apply_to(code).to_string());
    }
    parts.join("  ")
}

/// Colour is lost in a pipe and on some readers, so a mark says the same.
fn mark(tone: Tone) -> char {
    match tone {
        Tone::Bad => '✗',
        Tone::Doubtful => '!',
        Tone::Good => '✓',
        Tone::Plain => ' ',
    }
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Bad => Style::new().red(),
        Tone::Doubtful => Style::new().yellow(),
        Tone::Good => Style::new().green(),
        Tone::Plain => Style::new(),
    }
}
