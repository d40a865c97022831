//! Reads the guards one by one, so that a fault in one is reported and spares the others.

use super::matcher::Matcher;
use super::{GUARDS, Guard};
use crate::base::problem::Problem;
use crate::base::text;
use crate::patterns::globs::Globs;
use crate::patterns::tool_names;
use crate::settings::check::Check;
use crate::settings::document::Document;
use crate::shell::{Access, Script, Syntax};

const UNTIL_THEN: &str = "Until then this guard is off, and the others still apply.";

pub fn read_all(document: &Document, count: usize, proofs: &[Check]) -> Vec<Guard> {
    (0..count).filter_map(|index| read_one(document, index, proofs)).collect()
}

/// A guard that can be read is kept even if it is not valid, so that it can be listed and corrected.
fn read_one(document: &Document, index: usize, proofs: &[Check]) -> Option<Guard> {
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
}

fn try_examples(document: &Document, at: &[&str], guard: &Guard, matcher: &Matcher) {
    for example in &guard.blocks.0 {
        if !matches_example(matcher, example) {
            warn_of_example(document, &[at, &["blocks"]].concat(), "does not match", example);
        }
    }
    for example in &guard.allows.0 {
        if matches_example(matcher, example) {
            warn_of_example(document, &[at, &["allows"]].concat(), "matches", example);
        }
    }
}

fn warn_of_example(document: &Document, at: &[&str], verb: &str, example: &str) {
    let cause = format!("the guard {verb} its example `{}`", text::printable(example));
    document.warn(|| document.problem(at, &cause, "Correct the guard, or the example."));
}

fn matches_example(matcher: &Matcher, example: &str) -> bool {
    match matcher {
        Matcher::Command(patterns) => {
            !patterns.find_in(&Script::parse(example, Syntax::Posix)).is_empty()
        }
        Matcher::Edit(globs) => covers_example(globs, example, |access| *access != Access::Read),
        Matcher::Read(globs) => covers_example(globs, example, |access| *access == Access::Read),
        Matcher::Text(patterns, _) => {
            example.lines().any(|line| patterns.iter().any(|pattern| pattern.matches(line)))
        }
        Matcher::Tool(patterns) => {
            patterns.iter().any(|pattern| tool_names::matches(pattern, example))
        }
    }
}

/// An example for a guard of files is a path, or a command that names some.
fn covers_example(globs: &Globs, example: &str, is_guarded: fn(&Access) -> bool) -> bool {
    let script = Script::parse(example, Syntax::Posix);
    let files: Vec<_> = script.files().collect();
    if files.is_empty() {
        return globs.cover(example.trim_start_matches("./"));
    }
    files
        .iter()
        .any(|file| is_guarded(&file.access) && globs.cover(file.path.trim_start_matches("./")))
}
