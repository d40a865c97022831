//! pytest. A run has a header and a framed summary. With `-q` it has no header and a bare summary, and with `-qq` only
//! its marks of progress tell what passed.

use super::Tally;
use super::phrases::{count_of, framed, leading_number};
use super::pytest_report::{Report, Section};
use super::reader::Reader;
use super::runs::Runs;

#[derive(Debug, Default)]
pub struct Pytest {
    run: Option<Run>,
}

#[derive(Debug, Default)]
struct Run {
    has_header: bool,
    /// How many runs that tests began, as with `pytester`, are open.
    depth: u64,
    selected: Option<u64>,
    marks: Tally,
    has_unknown_marks: bool,
    has_all_marks: bool,
    has_stopped_early: bool,
    report: Report,
}

impl Reader for Pytest {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        let title = framed(line, '=');
        // The header may follow the name of the file whose test began the run.
        let is_header = line.ends_with('=') && line.contains("= test session starts =");
        let progress = marks_and_percent(line);
        let is_running = self.is_running();

        if is_header {
            if let Some(run) = self.run.as_mut().filter(|_| is_running) {
                run.depth += 1;
            } else {
                self.finish(runs);
                self.run = Some(Run { has_header: true, ..Run::default() });
            }
            return;
        }
        if progress.is_some() && !is_running {
            self.finish(runs);
            self.run = Some(Run::default());
        } else if self.run.is_none() {
            match title {
                Some("FAILURES" | "ERRORS") => self.run = Some(Run::default()),
                // What was taken for the summary was a test's output.
                Some("short test summary info") if runs.count() > 0 => runs.doubt(),
                _ => {}
            }
        }

        let banner = framed(line, '!');
        if banner.is_some_and(|text| text.contains("outcomes.Exit") || text == "KeyboardInterrupt")
        {
            runs.doubt();
        }
        let summary = Some(title.unwrap_or(line)).filter(|text| is_summary(text));
        let Some(run) = &mut self.run else {
            if let Some(summary) = summary {
                add_lone_summary(summary, runs);
            }
            return;
        };

        if run.depth > 0 {
            run.depth -= u64::from(title.is_some() && summary.is_some());
        } else if let Some(summary) = summary {
            if run.ends_with(summary, title.is_some())
                && let Some(run) = self.run.take()
            {
                run.end(summary, runs);
            }
        } else if let Some(banner) = banner {
            run.has_stopped_early |=
                banner.contains("stopping after") || banner.ends_with("during collection");
        } else if run.report.section == Section::Progress && title.is_none() {
            run.hear_progress(line, progress);
        } else {
            run.report.hear(line);
        }
    }

    /// With `-qq`, a run may end after its last mark or in its short summary.
    fn is_running(&self) -> bool {
        self.run.as_ref().is_some_and(|run| {
            run.has_header
                || !run.has_all_marks
                || run.depth > 0
                || run.report.section.shows_output()
        })
    }

    fn finish(&mut self, runs: &mut Runs) {
        let is_running = self.is_running();
        let Some(run) = self.run.take() else { return };
        if is_running || run.has_unknown_marks {
            runs.doubt();
        } else {
            let failures = run.report.failures();
            runs.add(Tally { failures, has_stopped_early: run.has_stopped_early, ..run.marks });
        }
    }
}

impl Run {
    fn hear_progress(&mut self, line: &str, progress: Option<(&str, &str)>) {
        if let Some((marks, percent)) = progress {
            for mark in marks.chars() {
                match mark {
                    '.' | 'X' => self.marks.passed += 1,
                    'F' | 'E' => self.marks.failed += 1,
                    's' | 'x' => self.marks.skipped += 1,
                    'R' => {}
                    _ => self.has_unknown_marks = true,
                }
            }
            self.has_all_marks = percent == "100";
        } else if self.selected.is_none()
            && let Some(counts) =
                line.trim_start_matches("collecting ... ").strip_prefix("collected ")
        {
            let collected = count_of(counts, &["item", "items"]);
            self.selected = Some(collected.saturating_sub(count_of(counts, &["deselected"])));
        }
    }

    /// Whether `summary` is the run's own, and not a test's output.
    fn ends_with(&self, summary: &str, is_framed: bool) -> bool {
        let is_after_all_failures =
            self.report.count() > 0 && self.report.count() == tally(summary).failed;
        is_framed == self.has_header
            && (is_framed || !self.report.section.shows_output() || is_after_all_failures)
    }

    fn end(self, summary: &str, runs: &mut Runs) {
        if only_collects(summary) {
            return;
        }
        let mut tally = tally(summary);
        let expected = self.selected.unwrap_or(self.marks.total());
        if !self.has_stopped_early && tally.total() < expected {
            runs.doubt();
        }
        tally.has_stopped_early = self.has_stopped_early;
        if tally.failed > 0 {
            tally.failures = self.report.failures();
            tally.repeated = self.report.failed_subtests;
        }
        runs.add(tally);
    }
}

/// Nothing comes before the summary of a quiet run that has no tests, or that has `-s`.
fn add_lone_summary(summary: &str, runs: &mut Runs) {
    let tally = tally(summary);
    if tally.failed > 0 {
        runs.doubt();
    } else if tally.passed > 0 {
        runs.add_misfit(tally);
    } else if !only_collects(summary) {
        runs.add(tally);
    }
}

/// Reads a line such as `..sF     [ 40%]`.
fn marks_and_percent(line: &str) -> Option<(&str, &str)> {
    let (marks, percent) = line.strip_suffix("%]")?.rsplit_once(" [")?;
    let marks = marks.trim_end();
    let are_marks = !marks.is_empty() && marks.chars().all(|mark| ".FEsxXRuy,-".contains(mark));
    are_marks.then(|| (marks, percent.trim_start()))
}

/// Whether it has the form of `1 failed, 2 passed in 61.20s (0:01:01)`.
fn is_summary(text: &str) -> bool {
    const OUTCOMES: [&str; 10] = [
        "passed",
        "failed",
        "skipped",
        "deselected",
        "xfailed",
        "xpassed",
        "error",
        "errors",
        "warning",
        "warnings",
    ];
    if !text.starts_with(|first: char| first == 'n' || first.is_ascii_digit()) {
        return false;
    }
    let Some((counts, time)) = text.rsplit_once(" in ") else { return false };
    let seconds = time.split_once(" (").map_or(time, |(seconds, _)| seconds).strip_suffix('s');
    let has_time =
        seconds.is_some_and(|seconds| seconds.contains('.') && seconds.parse::<f64>().is_ok());
    let first = counts.split_once(", ").map_or(counts, |(first, _)| first);
    let has_counts = leading_number(first).is_some_and(|(_, outcome)| OUTCOMES.contains(&outcome));
    has_time && (has_counts || counts == "no tests ran" || only_collects(counts))
}

fn only_collects(summary: &str) -> bool {
    summary.contains(" tests collected") || summary.contains(" test collected")
}

fn tally(summary: &str) -> Tally {
    Tally {
        passed: count_of(summary, &["passed", "xpassed"]),
        failed: count_of(summary, &["failed", "error", "errors"]),
        skipped: count_of(summary, &["skipped", "xfailed"]),
        ..Tally::default()
    }
}
