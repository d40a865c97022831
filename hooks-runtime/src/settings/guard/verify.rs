//! Reads the guards one by one, so that a fault in one is reported and spares the others.

use super::matcher::Matcher;
use super::{GUARDS, Guard};
use crate::base::problem::Problem;
use crate::base::text;
use crate::patterns::tool_names;
use crate::settings::check::Check;
use crate::settings::document::Document;
use crate::shell::{Access, Script, Syntax};

const UNTIL_THEN: &str = "Until then this guard is off, and the others still apply.";

pub fn read_all(document: &Document, count: usize, proofs: &[Check]) -> Vec<Guard> {
    let read = |index: usize| {
        let at = [GUARDS, &index.to_string()];
        let guard: Guard = match document.read_at(&at) {
            Ok(guard) => guard,
            Err(problem) => {
                let next_step = format!("{} {UNTIL_THEN}", problem.next_step);
                document.warn(|| Problem { next_step, ..problem });
                return None;
            }
        };
        match guard.verified(proofs) {
            Ok(matcher) => try_examples(document, &at, &guard, &matcher),
            Err(why) => {
                let next_step = format!("Correct it. {UNTIL_THEN}");
                document.warn(|| document.problem(&at, &text::printable(&why), &next_step));
            }
        }
        Some(guard)
    };
    (0..count).filter_map(read).collect()
}

fn try_examples(document: &Document, at: &[&str], guard: &Guard, matcher: &Matcher) {
    for (key, examples, must_match) in
        [("blocks", &guard.blocks, true), ("allows", &guard.allows, false)]
    {
        for example in examples.0.iter().filter(|it| matches_example(matcher, it) != must_match) {
            let verb = if must_match { "does not match" } else { "matches" };
            let cause = format!("the guard {verb} its example `{}`", text::printable(example));
            let steps = [at, &[key]].concat();
            document
                .warn(|| document.problem(&steps, &cause, "Correct the guard, or the example."));
        }
    }
}

/// An example for a guard of files is a path, or a command that names some.
fn matches_example(matcher: &Matcher, example: &str) -> bool {
    let script = || Script::parse(example, Syntax::Posix);
    match matcher {
        Matcher::Command(patterns) => !patterns.find_in(&script()).is_empty(),
        Matcher::Edit(globs) | Matcher::Read(globs) => {
            let uses = Vec::from_iter(script().files());
            let is_for_reads = matches!(matcher, Matcher::Read(_));
            let of_its_kind = uses.iter().filter(|it| (it.access == Access::Read) == is_for_reads);
            let paths =
                of_its_kind.map(|it| it.path.as_str()).chain(uses.is_empty().then_some(example));
            paths.into_iter().any(|path| globs.cover(path.trim_start_matches("./")))
        }
        Matcher::Text(patterns, _) => {
            example.lines().any(|line| patterns.iter().any(|it| it.matches(line)))
        }
        Matcher::Tool(patterns) => patterns.iter().any(|it| tool_names::matches(it, example)),
    }
}
