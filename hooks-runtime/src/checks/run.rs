//! One run of a check: its verdict, its time, and the end of its output.

use std::time::{Duration, Instant};

use super::{CheckResult, Runner, Status, Validator};
use crate::base::process::{Echo, RunFailure, Watch};
use crate::base::text;
use crate::config::Check;

const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 2_400;
const LINE_CHARS: usize = 400;

#[derive(Debug)]
pub struct Run {
    /// The validator's detail, in the inner `Ok` if the check passed.
    pub verdict: Result<Result<String, String>, RunFailure>,
    pub elapsed: Duration,
    tail: String,
    /// The lines from the first that looks like a failure, if the check failed.
    first_failure: String,
}

impl Runner<'_> {
    /// `default_limit` applies to a check with no usable `timeout`.
    pub fn attempt(&self, check: &Check, default_limit: Duration, echo: Echo) -> Run {
        let (watch, started) = (Watch::new(echo), Instant::now());
        let limit = check.timeout.as_ref().and_then(|it| it.duration().ok());
        let mut first_failure = String::new();
        let verdict = match Validator::parse(check.validator.as_deref()) {
            Ok(validator) => self
                .run_in(
                    check.cwd.as_deref(),
                    &check.command,
                    limit.unwrap_or(default_limit),
                    &watch,
                )
                .map(|finished| {
                    validator.judge(&finished).inspect_err(|_| {
                        let mut streams = [&finished.stdout, &finished.stderr].into_iter();
                        first_failure =
                            streams.find_map(|it| from_first_failure(it)).unwrap_or_default();
                    })
                }),
            Err(why) => Ok(Err(why)),
        };
        Run { verdict, elapsed: started.elapsed(), tail: watch.tail(), first_failure }
    }
}

impl Run {
    pub fn result(&self, check: &Check) -> CheckResult {
        let failed = if check.optional { Status::Warn } else { Status::Fail };
        let (status, detail) = match &self.verdict {
            Ok(Ok(detail)) => (Status::Ok, detail.clone()),
            Ok(Err(detail)) => (failed, with_message(check, detail)),
            Err(failure) if failure.is_skip() => (Status::Skip, failure.to_string()),
            Err(failure) => (failed, failure.to_string()),
        };
        CheckResult {
            name: check.name.clone(),
            status,
            detail,
            failure_with_tail: self.failure(check),
        }
    }

    /// Why the check did not pass, on one line, and below that the end of its output.
    pub fn failure(&self, check: &Check) -> Option<String> {
        let why = match &self.verdict {
            Ok(Ok(_)) => return None,
            Ok(Err(detail)) => {
                let first_line = readable(detail.lines().next().unwrap_or_default());
                with_message(check, &first_line)
            }
            Err(failure @ RunFailure::TimedOut(_)) => {
                format!("{failure}; it hangs, or needs a longer `timeout`")
            }
            Err(failure) => failure.to_string(),
        };
        let mut tail = last_lines(&self.tail);
        // Some test runners end with pages of passed tests or of coverage.
        if !tail.contains(self.first_failure.lines().next().unwrap_or_default()) {
            tail = format!("{}\n…\n{tail}", self.first_failure);
        }
        Some(if why.contains(&tail) { why } else { format!("{why}\n{tail}") })
    }
}

fn with_message(check: &Check, detail: &str) -> String {
    match &check.fail_message {
        Some(message) => format!("{} ({detail})", text::one_line(message)),
        None => detail.to_owned(),
    }
}

fn last_lines(output: &str) -> String {
    let mut lines = as_many_as_fit(output.lines().rev(), TAIL_LINES, TAIL_BYTES);
    lines.reverse();
    lines.join("\n")
}

fn from_first_failure(output: &str) -> Option<String> {
    const SIGNS: [&str; 8] = ["not ok", "FAIL", "--- FAIL", "---- ", "✖", "●", "E  ", "error"];
    let is_sign = |line: &&str| {
        let line = console::strip_ansi_codes(line);
        let is_exception = line.split_whitespace().take(2).any(|word| word.ends_with("Error:"));
        is_exception || SIGNS.iter().any(|sign| line.trim_start().starts_with(sign))
    };
    let lines = output.lines().skip_while(|line| !is_sign(line));
    Some(as_many_as_fit(lines, TAIL_LINES / 2, TAIL_BYTES / 2).join("\n"))
        .filter(|it| !it.is_empty())
}

fn as_many_as_fit<'a>(
    lines: impl Iterator<Item = &'a str>,
    count: usize,
    mut bytes: usize,
) -> Vec<String> {
    let fits = |line: &String| bytes.checked_sub(line.len()).map(|left| bytes = left).is_some();
    lines.map(readable).filter(|line| !line.is_empty()).take(count).take_while(fits).collect()
}

/// A line as a terminal would leave it, without colours, and of bounded length.
fn readable(line: &str) -> String {
    let last_drawn = line.trim_end().rsplit('\r').next().unwrap_or_default();
    let plain = console::strip_ansi_codes(last_drawn).replace(char::is_control, " ");
    if plain.chars().count() <= LINE_CHARS {
        return plain.trim_end().to_owned();
    }
    format!("{} … {}", text::head(&plain, LINE_CHARS / 2), text::tail(&plain, LINE_CHARS / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_plain_text_of_bounded_size() {
        assert_eq!(
            last_lines("1%\r99%\r\n\n\u{1b}[31m  FAIL\u{1b}[0m a\u{7}b\n"),
            "99%\n  FAIL a b"
        );
        let counted: String = (1..=500).map(|number| format!("{number}\n")).collect();
        assert!(last_lines(&counted).starts_with("471\n"));
        let wide = last_lines(&format!("{}end\n", "é".repeat(900)).repeat(30));
        assert!(wide.len() <= TAIL_BYTES + TAIL_LINES && wide.ends_with("éend"));
    }
}
