//! Fits lines to the terminal.

use console::{Term, measure_text_width};
use textwrap::{Options, WordSplitter};

/// The narrowest column of text to wrap beside a label. A narrower one is harder to read than the
/// terminal's own wrapping.
const NARROWEST_COLUMN: usize = 30;
/// A wider cell pushes its own neighbour to the right instead of widening its column.
const WIDEST_COLUMN: usize = 32;

/// Puts `text` after `label`, wrapped to the terminal with a hanging indent. Output for a pipe or a
/// file stays on one line.
pub fn hanging(label: &str, text: &str) -> String {
    within(terminal_size().map_or(0, |(_, columns)| columns), label, text)
}

/// The rows and columns of standard output, if that is a terminal.
pub fn terminal_size() -> Option<(usize, usize)> {
    let terminal = Term::stdout();
    if !terminal.is_term() {
        return None;
    }
    let (rows, columns) = terminal.size_checked()?;
    Some((rows.into(), columns.into()))
}

/// One line for each row, with the cells of a column under each other.
pub fn columns(rows: &[[String; 3]]) -> Vec<String> {
    let title_widths = rows.iter().map(|[_, title, _]| measure_text_width(title));
    let width = title_widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0);
    rows.iter().map(|[kind, title, detail]| format!("{kind}  {title:width$}  {detail}")).collect()
}

fn within(columns: usize, label: &str, text: &str) -> String {
    let indent = " ".repeat(measure_text_width(label));
    if columns < indent.len() + NARROWEST_COLUMN {
        return format!("{label}{text}");
    }
    // Paths and flags stay whole, so that they can be copied.
    let options =
        Options::new(columns).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options.initial_indent(label).subsequent_indent(&indent))
}

#[cfg(test)]
mod tests {
    use super::within;

    #[test]
    fn text_wraps_between_words_and_only_in_a_terminal() {
        let text = "It is skipped until you run ghost-setup trust.";
        assert_eq!(
            within(40, "  - ", text),
            "  - It is skipped until you run\n    ghost-setup trust."
        );
        assert_eq!(within(0, "  - ", text), format!("  - {text}"));
    }
}
