//! Mocha. Nothing marks its start, and its failures follow its summary.

use std::mem;

use super::cause::Cause;
use super::phrases::{is_javascript_frame, leading_number, number};
use super::reader::Reader;
use super::runs::Runs;
use super::{MAX_NAME_BYTES, Tally};

#[derive(Debug, Default)]
pub struct Mocha {
    stage: Stage,
    /// The passing tests that were shown since the last summary.
    ticks: u64,
    is_after_tick: bool,
    is_after_gap: bool,
    is_set_off: bool,
    failed: u64,
    /// How many of the failures have been listed.
    listed: u64,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Idle,
    Summary(Tally),
    /// A title has a line for each suite, and ends in a colon.
    Title(String),
    Message(String, Cause),
}

impl Reader for Mocha {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        let count = line.strip_prefix("  ").and_then(leading_number);
        let is_after_gap = mem::replace(&mut self.is_after_gap, line.is_empty());
        match (&mut self.stage, count) {
            (Stage::Summary(tally), Some((count, "pending"))) => tally.skipped = count,
            (Stage::Summary(tally), Some((count, "failing"))) => tally.failed = count,
            (Stage::Summary(_), _) => {
                self.end_stage(runs);
                self.hear(line, runs);
            }
            (Stage::Idle, Some((passed, rest))) if rest.starts_with("passing (") => {
                self.stage = Stage::Summary(Tally { passed, ..Tally::default() });
                self.is_set_off = is_after_gap;
            }
            _ if line.is_empty() => {}
            _ => self.hear_tests(line, runs),
        }
    }

    fn is_running(&self) -> bool {
        !matches!(self.stage, Stage::Idle) || self.listed < self.failed
    }

    /// Other programs print ticks too, so only output that ends in one counts as cut off.
    fn finish(&mut self, runs: &mut Runs) {
        if self.is_running() || self.is_after_tick {
            runs.doubt();
        }
    }
}

impl Mocha {
    fn hear_tests(&mut self, line: &str, runs: &mut Runs) {
        let mut text = line.trim_start();
        if self.listed < self.failed
            && let Some((place, title)) =
                line.strip_prefix("  ").and_then(|rest| rest.split_once(") "))
            && number(place) == Some(self.listed + 1)
        {
            self.end_stage(runs);
            self.listed += 1;
            self.stage = Stage::Title(String::new());
            text = title;
        }
        match &mut self.stage {
            Stage::Title(title) => {
                if title.len() < MAX_NAME_BYTES {
                    title.push(' ');
                    title.push_str(text.strip_suffix(':').unwrap_or(text));
                }
                if text.ends_with(':') {
                    self.stage = Stage::Message(mem::take(title), Cause::default());
                }
            }
            Stage::Message(..) if is_javascript_frame(line) => self.end_stage(runs),
            Stage::Message(_, cause) => cause.add(line),
            Stage::Idle | Stage::Summary(_) => {
                self.is_after_tick = line.starts_with("  ") && text.starts_with(['✔', '✓', '√']);
                self.ticks += u64::from(self.is_after_tick);
            }
        }
    }

    fn end_stage(&mut self, runs: &mut Runs) {
        match mem::take(&mut self.stage) {
            Stage::Summary(tally) => {
                let Self { ticks, is_set_off, .. } = *self;
                *self = Self { failed: tally.failed, ..Self::default() };
                // Mocha sets its summary off by an empty line. One that a test prints seldom has that.
                if ticks > tally.passed || !is_set_off {
                    runs.add_misfit(tally);
                } else {
                    runs.add(tally);
                }
            }
            Stage::Message(title, cause) => {
                // A hook that fails ends its suite.
                let is_hook = title.contains(" all\" hook") || title.contains(" each\" hook");
                if is_hook {
                    runs.stop_early();
                }
                runs.name(cause.failure(title, !is_hook));
            }
            Stage::Idle | Stage::Title(_) => {}
        }
    }
}
