//! Sets a report on one screen.

use console::Style;

use super::model::Report;
use super::outline::{Item, Outline, Section, Tone};
use crate::base::layout;
use crate::base::text::shortened;

/// The screen that is assumed for a pipe or a file.
const USUAL_ROWS: usize = 40;
/// How many items of a section and how many characters of a text are shown, tried in turn until all fit.
const ATTEMPTS: [(usize, usize); 8] =
    [(12, 300), (12, 120), (8, 120), (8, 60), (5, 60), (3, 60), (2, 40), (1, 40)];
const NAMES_PER_ITEM: usize = 2;

pub fn for_terminal(report: &Report) -> String {
    let (outline, size) = (Outline::of(report), layout::terminal_size());
    // One row is left for the shell's prompt.
    let (rows, columns) = size.map_or((USUAL_ROWS, usize::MAX), |(rows, columns)| {
        (rows.saturating_sub(1), columns.max(1))
    });
    let height = |text: &str| {
        text.lines()
            .map(|it| console::measure_text_width(it).div_ceil(columns).max(1))
            .sum::<usize>()
    };
    let mut text = String::new();
    for (items, chars) in ATTEMPTS {
        text = render(&outline, items, chars);
        if height(&text) <= rows {
            break;
        }
    }
    text
}

fn render(outline: &Outline, most_items: usize, most_chars: usize) -> String {
    let verdict = style(outline.tone).bold().apply_to(outline.verdict);
    let mut lines = vec![layout::hanging(&format!("{verdict}: "), &outline.why), String::new()];
    let width = outline.sections.iter().map(|section| section.label.len()).max().unwrap_or(0);
    let mut is_cut = false;
    for section in &outline.sections {
        let most = if section.is_list_of_names { most_items * NAMES_PER_ITEM } else { most_items };
        is_cut |= section.items.len() > most;
        // What is missing says how to get it back, which must not be cut off.
        let chars = if section.label == "Missing" { usize::MAX } else { most_chars };
        for (number, (tone, text)) in rows_of(section, most, chars).into_iter().enumerate() {
            let label = Style::new()
                .dim()
                .apply_to(format!("{:width$}", if number == 0 { section.label } else { "" }));
            lines.push(layout::hanging(
                &format!("{label} {} ", style(tone).apply_to(mark(tone))),
                &text,
            ));
        }
    }
    lines.extend(is_cut.then(|| "--markdown and --json list more.".to_owned()));
    lines.join("\n")
}

fn rows_of(section: &Section, most: usize, chars: usize) -> Vec<(Tone, String)> {
    let (shown, rest) = section.items.split_at(section.items.len().min(most));
    let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
    if !section.is_list_of_names {
        let rows = shown.iter().map(|item| (item.tone, line(item, chars)));
        return rows.chain(more.map(|more| (rest[0].tone, more))).collect();
    }
    let name = |item: &Item| match item.text.as_str() {
        "" => shortened(&item.code, chars),
        note => format!("{} ({note})", shortened(&item.code, chars)),
    };
    let names = Vec::from_iter(shown.iter().map(name).chain(more)).join(", ");
    vec![(shown.first().map_or(Tone::Plain, |item| item.tone), names)]
}

fn line(item: &Item, chars: usize) -> String {
    let state = (!item.state.is_empty())
        .then(|| style(item.tone).apply_to(shortened(&item.state, chars)).to_string());
    let text = (!item.text.is_empty()).then(|| shortened(&item.text, chars));
    let code = (!item.code.is_empty()).then(|| {
        Style::new().cyan().apply_to(format!("`{}`", shortened(&item.code, chars))).to_string()
    });
    Vec::from_iter([state, text, code].into_iter().flatten()).join("  ")
}

/// Colour is lost in a pipe and on some readers, so a mark says the same.
fn mark(tone: Tone) -> char {
    ['✗', '!', '✓', ' '][tone as usize]
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Bad => Style::new().red(),
        Tone::Doubtful => Style::new().yellow(),
        Tone::Good => Style::new().green(),
        Tone::Plain => Style::new(),
    }
}
