//! Credits a rule as read once the model has received all of it.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::catalogue::Catalogue;
use super::memory::{Lifetime, RuleProgress};
use super::tier2;
use super::unread::{self, Unread};
use crate::base::problem::Result;
use crate::protocol::call::parse_shell;
use crate::protocol::event::{Action, Received, ToolCall};
use crate::session::context::HookContext;
use crate::session::state::State;
use crate::shell::Purpose;

pub fn credit(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &mut RuleProgress,
    call: &ToolCall<'_>,
    outcome: &Received<'_>,
) -> Result<()> {
    for (path, outcome) in deliveries(context, call, outcome) {
        let mut files: Vec<_> =
            catalogue.tier1.iter().filter(|file| file.path == path).cloned().collect();
        if catalogue.tier2.may_hold(&path) {
            files.extend(
                tier2::load(context)?
                    .into_iter()
                    .map(|rule| rule.file)
                    .filter(|file| file.path == path),
            );
        }
        files.retain(|file| !progress.completed_reads.contains(&file.name));
        for rule in files.iter().filter_map(Unread::load) {
            let received = lines_received(&rule.text, &outcome);
            if !received.is_empty() {
                progress.pages.entry(rule.file.name.clone()).or_default().add(received);
                progress.note_reading();
            }
            if rule.missing_lines(progress).is_none() {
                rule.credit(progress, Lifetime::WholeContext);
                // This marks tier 1 complete if the rule was its last.
                unread::unread_tier1(catalogue, progress);
            }
        }
    }
    Ok(())
}

/// Credits the tier 2 rules that the client itself adds to the result of a read.
pub fn credit_added_by_client(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    state: &State,
    progress: &mut RuleProgress,
    call: &ToolCall<'_>,
    outcome: &Received<'_>,
) -> Result<()> {
    let Action::Read { path, .. } = call.action else { return Ok(()) };
    // A client adds each rule once, so a later context may not get it.
    let is_first_context = !state.was_compacted && !context.is_subagent();
    if catalogue.loaded_on_read.is_empty()
        || !is_first_context
        || matches!(outcome, Received::Failed | Received::Ran)
    {
        return Ok(());
    }

    let mut names =
        catalogue.loaded_on_read.covering(&context.project.display(&context.locate_read(path)));
    names.retain(|name| !progress.completed_reads.contains(*name));
    for rule in tier2::unread_among(context, progress, &names.into_iter().collect())? {
        rule.credit(progress, Lifetime::UntilResume);
    }
    Ok(())
}

/// Each file that the call read, with what the model received of it.
fn deliveries<'a>(
    context: &HookContext<'_>,
    call: &ToolCall<'_>,
    outcome: &Received<'a>,
) -> Vec<(PathBuf, Received<'a>)> {
    match (&call.action, outcome) {
        (_, Received::Failed | Received::Ran) => Vec::new(),
        (Action::Read { path, .. }, _) => vec![(context.locate_read(path), outcome.clone())],
        _ if call.seems_to_read() => {
            call.reads.iter().map(|path| (context.locate(path), outcome.clone())).collect()
        }
        (Action::Shell(_), Received::Text { text, .. })
            if context.capabilities.reads_through_shell =>
        {
            let Purpose::Reading(reads) = parse_shell(call, context.capabilities).purpose() else {
                return Vec::new();
            };
            reads
                .into_iter()
                .map(|read| {
                    (
                        context.locate(read.path),
                        Received::Text { first_line: read.first_line, text },
                    )
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn lines_received(file: &str, outcome: &Received<'_>) -> Vec<RangeInclusive<usize>> {
    match outcome {
        Received::Failed | Received::Ran => Vec::new(),
        Received::Lines(range) => vec![range.clone()],
        Received::Text { first_line, text } if !text.contains(file.trim()) => {
            matching_lines(file, *first_line, text).into_iter().map(|line| line..=line).collect()
        }
        // A client may drop the last line break, and the carriage returns.
        Received::Length(units)
            if *units < file.trim_end().replace('\r', "").encode_utf16().count() =>
        {
            Vec::new()
        }
        Received::Text { .. } | Received::WholeFile | Received::Length(_) => vec![1..=usize::MAX],
    }
}

/// The numbers of the file's lines that `output` shows whole. Each output line counts once, so
/// repeated text cannot stand in for a part that was cut away.
fn matching_lines(file: &str, first_line: usize, output: &str) -> Vec<usize> {
    // A byte order mark can follow a line number, or the text of another file.
    let file = file.replace('\u{feff}', "");
    let output = output.replace('\u{feff}', "");

    let mut places = Places::new();
    for (number, line) in (1..).zip(file.lines()) {
        places.entry(line.trim_end()).or_default().push(number);
    }

    let mut matched = Vec::new();
    let mut next = first_line;
    for line in output.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        if let Some(number) = place_of(line, next, &places) {
            matched.push(number);
            next = number + 1;
        }
    }
    matched
}

/// The numbers of the lines at which a file has each text, in order.
type Places<'a> = HashMap<&'a str, Vec<usize>>;

/// Which line of the file a line of output shows, if the one with the number `next` was to be expected.
fn place_of(line: &str, next: usize, places: &Places<'_>) -> Option<usize> {
    let (mut from, candidates) = match places.get(line) {
        Some(candidates) => (next, candidates.as_slice()),
        None => numbered(line, places)?,
    };
    // Plain `nl` skips blank lines, so its numbers can be too low.
    if from < next && candidates.binary_search(&from).is_err() {
        from = next;
    }
    let first_from_there = candidates.get(candidates.partition_point(|place| *place < from));
    first_from_there.or(candidates.first()).copied()
}

/// For a line that begins with a number: that number, and the places of the text after it.
fn numbered<'p>(line: &str, places: &'p Places<'_>) -> Option<(usize, &'p [usize])> {
    let (number, rest) = line.split_once(['\t', ':', '|', '→'])?;
    let as_it_is = places.get(rest);
    let without_space = rest.strip_prefix(' ').and_then(|text| places.get(text));

    // A space mostly follows a colon, and seldom the other marks.
    let candidates = if line[number.len()..].starts_with(':') {
        without_space.or(as_it_is)
    } else {
        as_it_is.or(without_space)
    };
    Some((number.trim().parse().ok()?, candidates?))
}

#[cfg(test)]
mod tests {
    use super::matching_lines;

    #[test]
    fn only_lines_shown_whole_are_matched() {
        let file = "one\ntwo\n\nthree\nfour\n";
        assert_eq!(
            matching_lines(file, 1, "Warning: cut\none\ntw…9 tokens truncated…ee\nfour\n"),
            [1, 5]
        );
        assert_eq!(matching_lines(file, 1, "     2\ttwo\r\n     3\t\r\n     4\tthree\r\n"), [2, 4]);
        assert_eq!(
            matching_lines(file, 1, "1: one\n2→two\n4|three\n5| four\nsix: one"),
            [1, 2, 4, 5]
        );
    }

    #[test]
    fn repeated_lines_are_placed_by_position() {
        let file = "same\n".repeat(6);
        assert_eq!(matching_lines(&file, 4, "same\nsame"), [4, 5]);
        assert_eq!(matching_lines(&file, 1, "     5\tsame\n     6\tsame"), [5, 6]);
    }
}
