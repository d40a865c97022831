//! What a proof's output says, in the form that is kept and compared.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::tally::{FailedTest, Reading, Tally};
use crate::base::process::Finished;
use crate::base::{lists, text};

const MOST_COMPLAINTS: usize = 2_000;
const MOST_TESTS_NAMED: usize = 5;

/// As in `a.py:3`, `a.ts(3,1)`, or the `3:1  error` below a file's name.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)\w\.[A-Za-z]\w*[:(]\d|^\s+\d+:\d+\s+error").expect("the pattern is valid")
});

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Said {
    /// We did not get all of the output.
    #[default]
    Unheard,
    /// Nothing that we can read.
    Nothing,
    Tests(Tally),
    /// A test runner began, and gave no count that can be trusted.
    CutOff,
    /// It failed, and pointed at places in files, as a linter does. Each line has a digest, without its numbers.
    Complaints(Vec<String>),
}

impl From<Reading> for Said {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Counted(tally) => Self::Tests(tally),
            Reading::CutOff => Self::CutOff,
            Reading::Unknown => Self::Nothing,
        }
    }
}

impl Said {
    /// Reads a failure that no test runner speaks of. `root` is that of the checkout or the copy in which it ran.
    pub(super) fn in_failure(self, shown: &Finished, root: &Path) -> Self {
        if self != Self::Nothing {
            return self;
        }
        let output = format!("{}\n{}", shown.stdout, shown.stderr);
        if shown.cut || output.lines().count() > MOST_COMPLAINTS || !PLACE.is_match(&output) {
            return Self::Nothing;
        }
        let output = output.replace(&*root.to_string_lossy(), "");
        let lines = output.lines().map(|line| {
            line.replace(
                |character: char| character.is_ascii_digit() || character.is_whitespace(),
                "",
            )
        });
        Self::Complaints(lines.filter(|line| !line.is_empty()).map(text::short_digest).collect())
    }

    pub fn tally(&self) -> Option<&Tally> {
        if let Self::Tests(tally) = self { Some(tally) } else { None }
    }

    /// The tally, if it counts single tests.
    pub fn counts(&self) -> Option<Counts> {
        let tally = self.tally().filter(|tally| !tally.is_in_packages)?;
        let Tally { passed, failed, skipped, repeated, .. } = *tally;
        Some(Counts {
            passed,
            failed,
            skipped,
            ran: passed.saturating_add(failed.saturating_sub(repeated)),
        })
    }

    pub fn failures(&self) -> &[FailedTest] {
        self.tally().map_or(&[], |tally| &tally.failures)
    }

    /// It has failures, and a name for each.
    pub fn names_all_failures(&self) -> bool {
        self.tally().is_some_and(|tally| (1..=tally.failures.len() as u64).contains(&tally.failed))
    }

    /// Its failures of tests that do not fail in `other`.
    pub fn failures_beyond(&self, other: &Self) -> Vec<FailedTest> {
        let pairing =
            lists::pair(self.failures(), other.failures(), |own, known| own.name == known.name);
        pairing.unpaired.into_iter().cloned().collect()
    }

    pub fn has_no_test(&self) -> bool {
        self.tally().is_some_and(|tally| tally.passed == 0 && tally.failed == 0)
    }

    /// Why the run is no pass, whatever its exit code.
    pub fn fault(&self) -> Option<String> {
        let tally = self.tally()?;
        if tally.failed > 0 {
            let count = text::counted(tally.failed as usize, "test");
            let names = names_of(&tally.failures);
            Some(if names.is_empty() {
                format!("{count} failed")
            } else {
                format!("{count} failed: {names}")
            })
        } else if self.has_no_test() {
            Some("no test ran".to_owned())
        } else {
            None
        }
    }

    /// What stands in brackets after `passed` or `failed`, such as `144, 0.6 s`.
    pub fn with_time(&self, seconds: f64) -> String {
        let time = super::time_taken(seconds);
        match self.tally() {
            None => time,
            Some(_) if self.has_no_test() => format!("no test, {time}"),
            Some(tally) if tally.is_in_packages && tally.failed > 0 => time,
            Some(tally) if tally.is_in_packages => {
                format!("{}, {time}", text::counted(tally.passed as usize, "package"))
            }
            Some(tally) if tally.failed > 0 => {
                format!("{} of {}, {time}", tally.failed, tally.failed + tally.passed)
            }
            Some(tally) => format!("{}, {time}", tally.passed),
        }
    }
}

/// This is `tests` in the JSON of `prove`, `status` and `report`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// A test counts once, however many of its subtests have failed.
    #[serde(skip)]
    pub ran: u64,
}

/// The first few, for a line of text.
pub fn names_of(tests: &[FailedTest]) -> String {
    let names: Vec<_> = tests.iter().map(|test| &test.name).collect();
    text::some_of(&names, MOST_TESTS_NAMED)
}
