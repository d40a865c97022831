//! A text guard's regex, which is tried on one line at a time.

use std::collections::HashMap;

use fancy_regex::{Expr, Regex};

use super::limits::Limit;
use super::typography;
use crate::base::text;

#[derive(Debug, Clone)]
pub struct LinePattern {
    regex: Regex,
    needed_texts: Vec<String>,
}

impl LinePattern {
    /// The error says what is wrong.
    pub fn parse(written: &str) -> Result<Self, String> {
        let tree = Expr::parse_tree(written).map_err(why_invalid)?;
        let regex = Regex::new(written).map_err(why_invalid)?;

        // Where no text is certain to be in a match, none is needed.
        let needed_texts = needed_texts(&tree.expr).unwrap_or_default();
        if !needed_texts.is_empty() && needed_texts.iter().all(|text| text.contains('\n')) {
            return Err("it needs a line break, and is tried on one line at a time".to_owned());
        }
        if ["", "x", "; 1"].iter().all(|line| matches!(regex.is_match(*line), Ok(true))) {
            return Err("it matches every line".to_owned());
        }
        Ok(Self { regex, needed_texts })
    }

    /// Marks around a regex may be what it looks for, so they cannot simply be dropped.
    pub fn doubt(&self) -> Option<&'static str> {
        let written = self.regex.as_str().trim();
        let inside = typography::unwrapped(written);
        let is_copied =
            inside != written && !inside.is_empty() && !written.starts_with(['"', '\'']);
        let has_prompt = written.starts_with("$ ");
        (is_copied || has_prompt)
            .then_some("its backticks, curly quotes or `$` count as a part of the regex")
    }

    /// A line can match only if, once [`folded`], it holds one of these. With none, any line can.
    pub fn needed_texts(&self) -> &[String] {
        &self.needed_texts
    }

    /// A regex that backtracks without end gives up. The line has then not passed, and so counts as a match.
    pub fn matches(&self, line: &str) -> bool {
        self.try_on(line) != Ok(false)
    }

    fn try_on(&self, line: &str) -> Result<bool, Limit> {
        if let Ok(is_match) = self.regex.is_match(line) {
            return Ok(is_match);
        }
        let line = folded(line);
        let may_match = self.needed_texts.is_empty()
            || self.needed_texts.iter().any(|needed| line.contains(needed));
        if may_match { Err(Limit::Backtracking) } else { Ok(false) }
    }

    /// The first matching line that `new` has more often than `old`, whatever its indentation. The old
    /// text is asked for only when a line may match.
    pub fn first_added<'a>(
        &self,
        new: &'a str,
        old: impl FnOnce() -> String,
    ) -> Result<Option<&'a str>, Limit> {
        let results = new.lines().map(|line| (line, self.try_on(line)));
        let mut suspects = results.filter(|(_, result)| *result != Ok(false)).peekable();
        if suspects.peek().is_none() {
            return Ok(None);
        }

        let old = old();
        let mut counts = HashMap::<&str, usize>::new();
        for line in old.lines() {
            *counts.entry(line.trim_start()).or_default() += 1;
        }

        for (line, result) in suspects {
            match counts.get_mut(line.trim_start()) {
                Some(count) if *count > 0 => *count -= 1,
                _ => return result.map(|_| Some(line)),
            }
        }
        Ok(None)
    }
}

fn why_invalid(error: fancy_regex::Error) -> String {
    format!("it is not a valid regex ({})", text::one_line(&error.to_string()))
}

/// The text with ASCII in lower case. A regex that ignores case also takes the Kelvin sign for `k`,
/// and the long s for `s`.
pub fn folded(text: &str) -> String {
    let lowered = text.to_ascii_lowercase();
    if lowered.is_ascii() {
        return lowered;
    }
    lowered.replace('\u{212a}', "k").replace('\u{17f}', "s")
}

/// Texts of which every match holds one. Looking for them costs far less than compiling the regex.
fn needed_texts(expression: &Expr) -> Option<Vec<String>> {
    match expression {
        // Beyond ASCII, letters have more cases than lowering shows.
        Expr::Literal { val, .. } => val.is_ascii().then(|| vec![val.to_ascii_lowercase()]),
        Expr::Group(inner) => needed_texts(inner),
        Expr::Repeat { child, lo: 1.., .. } => needed_texts(child),
        Expr::Alt(branches) => {
            let mut texts = Vec::new();
            for branch in branches {
                texts.extend(needed_texts(branch)?);
            }
            Some(texts)
        }
        Expr::Concat(parts) => {
            // Any part would do. The one whose shortest text is longest rules out the most lines.
            let runs =
                parts.chunk_by(|first, second| is_ascii_literal(first) && is_ascii_literal(second));
            runs.filter_map(needed_by_run).max_by_key(|texts| texts.iter().map(String::len).min())
        }
        _ => None,
    }
}

/// A run is one part of a sequence, or several literals that make one text.
fn needed_by_run(run: &[Expr]) -> Option<Vec<String>> {
    if let [only] = run {
        return needed_texts(only);
    }
    let text: String = run.iter().filter_map(needed_texts).flatten().collect();
    Some(vec![text])
}

fn is_ascii_literal(expression: &Expr) -> bool {
    matches!(expression, Expr::Literal { val, .. } if val.is_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_line_that_is_new_counts() {
        let pattern = LinePattern::parse(r"log\(").unwrap();
        for (new, old, added) in [
            ("a\nlog(1)", "", Some("log(1)")),
            ("a\n  log(1)\r\n", "log(1)", None),
            ("log(1)\nlog(1)", "log(1)", Some("log(1)")),
            ("log(1)\nlog(2)", "log(1)", Some("log(2)")),
            ("a", "log(1)", None),
        ] {
            assert_eq!(
                pattern.first_added(new, || old.to_owned()),
                Ok(added),
                "{new:?} after {old:?}"
            );
        }
    }

    #[test]
    fn a_regex_that_gives_up_says_so() {
        let pattern = LinePattern::parse(r"(a|aa)+(?!b)\1c").unwrap();
        let line = format!("{} c", "a".repeat(60));
        assert_eq!(pattern.first_added(&line, String::new), Err(Limit::Backtracking));
    }

    #[test]
    fn a_regex_that_could_only_mislead_is_refused() {
        for written in ["log(", "a\\nb", "", ".*", "x?", "[z-a]"] {
            assert!(LinePattern::parse(written).is_err(), "{written}");
        }
        for written in ["^$", r"\s+$", r"(?<!\w)print\("] {
            assert!(LinePattern::parse(written).is_ok(), "{written}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 600, ..crate::seeded() })]

        #[test]
        fn a_matching_line_holds_a_needed_text(
            written in r"(\(\?i\))?([aB.|]|\(a\|Bc\)|[aB][?*+]|\(\?!a\)|\\b|\[ab\]){1,5}",
            lines in proptest::collection::vec("[aAbBc ]{0,5}", 30),
        ) {
            if let Ok(pattern) = LinePattern::parse(&written) {
                for line in lines.iter().filter(|line| pattern.matches(line)) {
                    let texts = pattern.needed_texts();
                    prop_assert!(texts.is_empty() || texts.iter().any(|text| line.to_lowercase().contains(text)));
                }
            }
        }
    }
}
