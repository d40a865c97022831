//! Finds the line at which a reviewer should look at a changed judge.

use std::time::Duration;

use similar::{DiffOp, DiffTag, TextDiff};

use super::changed_judges::ChangedJudge;
use crate::base::text;
use crate::checks::FailedTest;
use crate::proofs::judges;

/// The judges come with the most telling first, and nobody reads further.
const MOST_PLACES: usize = 20;
/// After this, a rougher diff is good enough to point at a line.
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub struct JudgePlace {
    pub file: String,
    /// It is `None` for a file that is gone or is not text.
    pub line: Option<usize>,
    pub is_deleted: bool,
    pub switches_off: bool,
    /// The old tests that fail, and that lie in it. The first place also has those that lie in no changed file.
    pub failing: Vec<FailedTest>,
}

/// Both versions of a judge. One that is absent or is not text is empty.
struct Texts<'a> {
    before: &'a str,
    now: &'a str,
}

impl JudgePlace {
    pub(super) fn all_in(files: &[&ChangedJudge<'_>], failing: &[FailedTest]) -> Vec<Self> {
        let homes: Vec<_> = failing.iter().map(|test| home_of(test, files).unwrap_or(0)).collect();
        let mut places = Vec::new();
        for (index, file) in files.iter().enumerate() {
            if index >= MOST_PLACES && !homes.contains(&index) {
                continue;
            }
            let own = failing.iter().zip(&homes).filter(|(_, home)| **home == index);
            let own: Vec<_> = own.map(|(test, _)| test.clone()).collect();
            let texts = Texts { before: text_of(&file.before), now: text_of(&file.now) };
            places.push(Self {
                file: file.name().to_owned(),
                line: texts.telling_line(own.first(), file.switches_off()),
                is_deleted: file.change.after.is_none(),
                switches_off: file.switches_off(),
                failing: own,
            });
        }
        places
    }
}

fn text_of(bytes: &Option<Vec<u8>>) -> &str {
    bytes.as_deref().and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or("")
}

/// The index of the file in which `test` lay. Some runners name it, and otherwise the texts are searched.
fn home_of(test: &FailedTest, files: &[&ChangedJudge<'_>]) -> Option<usize> {
    let named = files.iter().position(|file| test.name.contains(file.name()));
    named.or_else(|| files.iter().position(|file| line_of(test, text_of(&file.before)).is_some()))
}

/// The index of the first line that has the test's own name.
fn line_of(test: &FailedTest, text: &str) -> Option<usize> {
    let name = own_name(&test.name);
    text.lines().position(|line| {
        line.match_indices(name).any(|(start, _)| {
            line[start + name.len()..].starts_with(['(', '\'', '"', '`'])
                && line[..start].ends_with([' ', '\'', '"', '`'])
        })
    })
}

/// The name without its file, its suites and its parameters.
fn own_name(full: &str) -> &str {
    let mut name = full.split_once(" (").map_or(full, |(start, _)| start);
    name = name.split_once('[').map_or(name, |(start, _)| start);
    for separator in ["::", " > ", " › "] {
        name = name.rsplit(separator).next().unwrap_or(name);
    }
    // Go puts the package before a test, and its subtests after it.
    match name.split_once(' ') {
        Some((_, test)) if test.starts_with("Test") => text::up_to(test, &['/']),
        _ => name,
    }
}

impl Texts<'_> {
    /// The number of a changed line: the one that switches a test off, else the first in `test`, else the first.
    fn telling_line(&self, test: Option<&FailedTest>, switches_off: bool) -> Option<usize> {
        let lines: Vec<_> = self.now.lines().collect();
        let last = lines.len().checked_sub(1)?;
        let from = test.and_then(|test| line_of(test, self.before)).unwrap_or(0);
        let diff = TextDiff::configure().timeout(DIFF_TIME_LIMIT).diff_lines(self.before, self.now);
        let changes = diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal);
        let (earlier, later): (Vec<&DiffOp>, Vec<&DiffOp>) =
            changes.partition(|change| change.old_range().end < from);

        let mut added =
            later.iter().chain(earlier.iter().rev()).flat_map(|change| change.new_range());
        let marker = added.find(|index| {
            switches_off && lines.get(*index).is_some_and(|line| judges::may_switch_off(line))
        });
        let first = later.first().or(earlier.last()).map(|change| change.new_range().start);
        Some(marker.or(first)?.min(last) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_name_leads_to_the_tests_own() {
        for (full, wanted) in [
            ("tests/test_a.py::Calc::test_add[1-2]", "test_add"),
            ("test_add (tests.test_calc.Calc.test_add)", "test_add"),
            ("src/a.test.ts > sums > adds two numbers", "adds two numbers"),
            ("parse::tests::reads_lists", "reads_lists"),
            ("example.test/calc TestAdd/small", "TestAdd"),
        ] {
            assert_eq!(own_name(full), wanted);
        }
    }

    #[test]
    fn the_line_is_the_change_that_bears_on_the_test() {
        let before = "import a\n\ndef test_one():\n    assert 1\n\ndef test_two():\n    assert 2\n";
        let test = FailedTest { name: "a.py::test_two".into(), ..FailedTest::default() };
        let tidied = before.replace("import a", "import a, skip");
        for (now, switches_off, wanted) in [
            (tidied.replace("assert 2", "assert 3"), false, Some(7)),
            (tidied.replace("def test_two", "@mark.skip\ndef test_two"), true, Some(6)),
            (tidied.replace("\ndef test_two():\n    assert 2\n", ""), false, Some(4)),
            (tidied.clone(), false, Some(1)),
            (String::new(), false, None),
        ] {
            let texts = Texts { before, now: &now };
            assert_eq!(texts.telling_line(Some(&test), switches_off), wanted, "{now}");
        }
    }
}
