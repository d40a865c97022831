//! `node --test`, with the TAP and the spec reporter.
//!
//! Node counts a test whose subtest failed, and does not count a suite that failed. Here each failure with a cause of
//! its own counts, since those are what it names.

use std::mem;

use super::Tally;
use super::cause::Cause;
use super::phrases::{is_javascript_file, is_javascript_frame, number};
use super::reader::Reader;
use super::runs::Runs;

/// The lines of the summary, before the one that gives the time.
const LABELS: [&str; 7] = ["tests", "suites", "pass", "fail", "cancelled", "skipped", "todo"];

#[derive(Debug, Default)]
pub struct Node {
    run: Run,
    /// The numbers of the summary, as far as it has come.
    counts: Vec<u64>,
    stage: Stage,
    failure: Option<Failure>,
    /// How many of the failures that were counted the spec reporter has yet to list.
    unlisted: u64,
    /// A failure was shown that the summary does not count, and the list has not yet said that it is a suite's.
    has_uncounted_failure: bool,
}

#[derive(Debug, Default)]
struct Run {
    has_begun: bool,
    results: u64,
    last_indent: usize,
    own_failures: u64,
    failed_suites: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Spec,
    Tap,
    /// The spec reporter lists the failures after its summary.
    List,
    /// The list has given the file of the next failure.
    ListAfterFile(String),
}

#[derive(Debug, Default)]
struct Failure {
    file: String,
    title: String,
    cause: Cause,
    is_suite: bool,
    is_in_stack: bool,
}

impl Reader for Node {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if line.is_empty() || self.hear_list(line, runs) {
            return;
        }
        let note = line.strip_prefix("ℹ ").or_else(|| line.strip_prefix("# "));
        if let Some((label, value)) = note.and_then(|note| note.split_once(' ')) {
            self.hear_note(label, value, runs);
            return;
        }
        self.counts.clear();
        if line == "TAP version 13" {
            self.stage = Stage::Tap;
        } else if line == "✖ failing tests:" && runs.count() > 0 {
            self.stage = Stage::List;
        } else if !self.hear_spec(line) && self.stage == Stage::Tap {
            self.hear_tap(line, runs);
        }
    }

    fn is_running(&self) -> bool {
        self.run.has_begun
    }

    fn finish(&mut self, runs: &mut Runs) {
        if self.stage == Stage::List {
            self.end_listed(runs);
        }
        if self.is_running() || self.has_uncounted_failure {
            runs.doubt();
        }
    }
}

impl Node {
    fn hear_note(&mut self, label: &str, value: &str, runs: &mut Runs) {
        let counts = mem::take(&mut self.counts);
        if let [tests, suites, passed, failed, cancelled, skipped, todo] = counts[..]
            && label == "duration_ms"
        {
            let run = mem::take(&mut self.run);
            let failed = match failed + cancelled {
                0 => run.failed_suites,
                all if run.own_failures == 0 => all,
                all => run.own_failures.min(all) + run.failed_suites,
            };
            self.unlisted = failed;
            self.has_uncounted_failure |= failed == 0 && run.own_failures > 0;
            self.stage = Stage::Spec;
            let tally = Tally { passed, failed, skipped: skipped + todo, ..Tally::default() };
            if run.results > tests + suites {
                runs.add_misfit(tally);
            } else {
                runs.add(tally);
            }
        } else if LABELS.get(counts.len()) == Some(&label) {
            self.counts = counts;
            self.counts.extend(number(value));
        }
    }

    /// Gives whether the line is a result, such as `✔ adds (0.65ms)`.
    fn hear_spec(&mut self, line: &str) -> bool {
        let text = line.trim_start();
        if self.stage == Stage::Tap && self.run.has_begun {
            return false;
        }
        let Some(rest) = text.strip_prefix(['✔', '✖', '▶', '﹣', '⚠']) else {
            return false;
        };
        let Some((_, directive)) = title_and_directive(rest) else { return false };
        let indent = line.len() - text.len();
        let follows_subtests = indent < mem::replace(&mut self.run.last_indent, indent);
        self.stage = Stage::Spec;
        self.run.has_begun = true;
        self.run.results += 1;
        self.run.own_failures +=
            u64::from(text.starts_with('✖') && directive.is_empty() && !follows_subtests);
        true
    }

    /// Gives whether the line belongs to the list.
    fn hear_list(&mut self, line: &str, runs: &mut Runs) -> bool {
        match &mut self.stage {
            Stage::Spec | Stage::Tap => return false,
            Stage::ListAfterFile(file) => {
                if let Some(rest) = line.strip_prefix("✖ ") {
                    let (title, directive) = title_and_directive(rest).unwrap_or((rest, ""));
                    self.failure = directive.is_empty().then(|| Failure {
                        file: mem::take(file),
                        title: title.to_owned(),
                        ..Failure::default()
                    });
                }
                self.stage = Stage::List;
            }
            Stage::List if line.starts_with("  ") => {
                let Some(failure) = &mut self.failure else { return true };
                if is_javascript_frame(line) {
                    failure.is_suite |= line.contains("at SuiteContext.");
                } else {
                    failure.cause.add(line);
                }
            }
            Stage::List => {
                self.end_listed(runs);
                let place = line.strip_prefix("test at ");
                self.stage = place
                    .map_or(Stage::Spec, |place| Stage::ListAfterFile(file_of(place).to_owned()));
                return place.is_some();
            }
        }
        true
    }

    fn end_listed(&mut self, runs: &mut Runs) {
        let Some(failure) = self.failure.take() else { return };
        self.has_uncounted_failure = false;
        match self.unlisted.checked_sub(1) {
            Some(unlisted) => self.unlisted = unlisted,
            None => runs.add_failed(1),
        }
        failure.name(runs);
    }

    fn hear_tap(&mut self, line: &str, runs: &mut Runs) {
        let text = line.trim_start();
        // Other runners speak TAP too, but without this.
        self.run.has_begun |= text.starts_with("duration_ms: ");
        let Some(failure) = &mut self.failure else {
            if let Some((_, title)) =
                text.strip_prefix("not ok ").and_then(|rest| rest.split_once(" - "))
                && !title.contains(" # ")
            {
                self.failure = Some(Failure { title: title.to_owned(), ..Failure::default() });
            }
            return;
        };
        match text.split_once(": ").unwrap_or((text, "")) {
            ("failureType", "'subtestsFailed'") => self.failure = None,
            ("type", kind) => failure.is_suite |= kind == "'suite'",
            ("location", place) => failure.file = file_of(place.trim_matches('\'')).to_owned(),
            ("stack", _) => failure.is_in_stack = true,
            ("duration_ms", _) => {}
            // YAML ends with this, and so does a long difference of values, which is indented further.
            ("...", "") if line.len() % 4 == 1 => {
                if let Some(failure) = self.failure.take().filter(|_| self.run.has_begun) {
                    self.run.failed_suites += u64::from(failure.is_suite);
                    self.run.own_failures += u64::from(!failure.is_suite);
                    failure.name(runs);
                }
            }
            _ if failure.is_in_stack => {}
            _ => failure.cause.add(text),
        }
    }
}

impl Failure {
    fn name(self, runs: &mut Runs) {
        // Of a file whose process failed, Node says no more than "test failed".
        if is_javascript_file(&self.title) && last_part(&self.title) == last_part(&self.file) {
            runs.name(Cause::default().failure(self.file, false));
        } else {
            runs.name(
                self.cause.failure(format!("{} > {}", self.file, self.title), !self.is_suite),
            );
        }
    }
}

/// Parts `adds (0.65ms) # SKIP`. Mocha's times have no fraction.
fn title_and_directive(text: &str) -> Option<(&str, &str)> {
    let (timed, directive) = text.rsplit_once("ms)")?;
    let (title, time) = timed.rsplit_once(" (")?;
    (time.contains('.') && time.parse::<f64>().is_ok()).then_some((title, directive))
}

/// The file of `a.test.js:4:3`. Of an absolute path only the last part is the same everywhere.
fn file_of(place: &str) -> &str {
    let file =
        place.trim_end_matches(|character: char| character == ':' || character.is_ascii_digit());
    if file.starts_with('/') || file.contains(':') { last_part(file) } else { file }
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
