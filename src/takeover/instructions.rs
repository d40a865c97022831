//! The block without delimiters that the Python wizard appended to an instructions file.

use std::ops::Range;

use super::published;
use crate::edit::{Document, strip_newline};

const HEADING: &str = "## Startup";
const PRODUCT_NAMES: [&str; 2] = ["AI Agent Harness", "Tiered Startup Architecture"];

/// Whether `text` holds the wizard's block, edited or not.
pub fn has_block(text: &str) -> bool {
    text.match_indices(HEADING)
        .any(|(start, _)| text[start..].lines().take(3).any(names_the_product))
}

fn names_the_product(line: &str) -> bool {
    line.contains("This project uses") && PRODUCT_NAMES.iter().any(|name| line.contains(name))
}

pub fn remove_unedited_blocks(document: &mut Document) {
    remove_blocks(document, &published::INSTRUCTIONS);
}

fn remove_blocks(document: &mut Document, known: &[(usize, &str)]) {
    let mut removed = false;
    while let Some(block) = find(&document.text, known) {
        let text = &document.text;
        // The wizard put two line endings before the block. If text follows the block, one of them
        // has to stay.
        let mut above = strip_newline(&text[..block.start]);
        if block.end == text.len() {
            above = strip_newline(above);
        }
        document.text.replace_range(above.len()..block.end, "");
        removed = true;
    }

    let rest = document.text.trim();
    let is_wizards_title =
        rest.starts_with("# ") && rest.ends_with(" Instructions") && !document.text.contains('\n');
    if removed && (rest.is_empty() || is_wizards_title) {
        document.text.clear();
        document.exists = false;
    }
}

/// Finds the last unedited block. There can be several, since the wizard appended one on each run.
fn find(text: &str, known: &[(usize, &str)]) -> Option<Range<usize>> {
    for (start, _) in text.rmatch_indices(HEADING) {
        for (line_count, fingerprints) in known {
            let block: String = text[start..].split_inclusive('\n').take(*line_count).collect();
            let with_one_newline = format!("{}\n", block.trim_end());
            if published::is_unedited(with_one_newline.as_bytes(), fingerprints) {
                return Some(start..start + block.len());
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::document;
    use ghost_runtime::project::install_record::fingerprint;

    const BLOCK: &str = "## Startup\n\nA stand-in.\n";

    #[test]
    fn only_a_known_block_goes_and_the_text_around_it_stays() {
        for (before, after) in [
            (format!("Mine\n\n\n{BLOCK}"), Some("Mine\n")),
            (format!("Mine\n\n{BLOCK}\n\n{BLOCK}"), Some("Mine")),
            (format!("Mine\n\n{BLOCK}Later\n").replace('\n', "\r\n"), Some("Mine\r\nLater\r\n")),
            (format!("# Some Agent Instructions\n\n{BLOCK}"), None),
            ("Mine\n\n## Startup\n\nEdited.\n".to_owned(), Some("Mine\n\n## Startup\n\nEdited.\n")),
        ] {
            let mut file = document(&before);
            remove_blocks(&mut file, &[(3, &fingerprint(BLOCK.as_bytes()))]);
            assert_eq!(file.into_bytes().as_deref(), after.map(str::as_bytes), "{before:?}");
        }
    }
}
