//! Tests that lie in documentation or in source: Rust's and Python's doc tests, and Vitest's in-source tests.

use super::tokens::{self, Language, has_word, places, spelling};
use super::{AsItWas, Difference, additions, outline};
use crate::base::lists;
use crate::base::text::is_among;

/// With any other word after its fence, a block is not run.
const RUST_FENCE_WORDS: &str = "rust should_panic no_run compile_fail standalone_crate edition2015 edition2018 edition2021 edition2024";

/// The blocks that rustdoc runs, with their fences, and without blank lines and comments.
pub fn in_rust_doc(document: &str) -> Vec<String> {
    let mut examples = Vec::new();
    let mut lines = document.lines().map(str::trim);
    while let Some(opening) = lines.next() {
        if !opening.starts_with("```") && !opening.starts_with("~~~") {
            continue;
        }
        let words = opening.trim_start_matches(['`', '~']);
        let fence = &opening[..opening.len() - words.len()];
        let block = lines.by_ref().take_while(|line| !line.starts_with(fence));
        let code: Vec<_> =
            block.filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
        if words.split([',', ' ']).all(|word| word.is_empty() || is_among(word, RUST_FENCE_WORDS)) {
            examples.push(format!("{opening}\n{}\n{fence}", code.join("\n")));
        }
    }
    examples
}

pub fn compare_doctests(before: &str, now: &str) -> Difference {
    let old = doctests(before);
    let new = doctests(now);
    let skips = |text: &str| text.matches("+SKIP").count();
    let switches_off = skips(now) > skips(before);
    if switches_off || !lists::missing(&old, &new).is_empty() {
        Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off }
    } else if new.len() > old.len() {
        Difference::OnlyNewTests
    } else {
        Difference::None
    }
}

/// Each is a `>>>` line with the output that it expects.
fn doctests(text: &str) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    let mut is_in_example = false;
    for line in text.lines().map(str::trim) {
        if line.starts_with(">>>") {
            examples.push(String::new());
            is_in_example = true;
        } else if line.is_empty() || ["\"\"\"", "'''", "```"].contains(&line) {
            is_in_example = false;
        }
        if is_in_example && let Some(example) = examples.last_mut() {
            *example += &format!("{line}\n");
            is_in_example = !line.ends_with("\"\"\"");
        }
    }
    examples
}

/// Compares the blocks under `if (import.meta.vitest)`.
pub fn compare_in_source(before: &str, now: &str, language: Language) -> Difference {
    if !before.contains("meta.vitest") && !now.contains("meta.vitest") {
        return Difference::None;
    }
    let inseparable =
        |switches_off| Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off };
    let (Some(old), Some(new)) = (tokens::read(before, language), tokens::read(now, language))
    else {
        return inseparable(false);
    };
    let old = in_source_tests(&old, language);
    match additions::compare(Some(&old), &in_source_tests(&new, language), language) {
        Difference::Changed { switches_off, .. } if !old.is_empty() => inseparable(switches_off),
        // The first such block brings the line that takes `it` and `expect` from Vitest.
        Difference::Changed { .. } => Difference::OnlyNewTests,
        difference => difference,
    }
}

fn in_source_tests<'a>(
    tokens: &'a [tokens::Token<'a>],
    language: Language,
) -> Vec<outline::Item<'a>> {
    let blocks = places(tokens).into_iter().filter(|place| {
        place.token.is_group('{')
            && place.before.last().is_some_and(|condition| {
                has_word(&condition.children, "vitest")
                    && spelling(&condition.children, language) == "import . meta . vitest "
            })
    });
    blocks.flat_map(|place| outline::of(&place.token.children, language)).collect()
}
