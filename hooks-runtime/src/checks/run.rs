//! One run of a check: its verdict, its time, and the end of its output.

use std::time::{Duration, Instant};

use super::shell::Judging;
use super::transcript::{Echo, Transcript, presentable};
use super::{CHECK_TIME_LIMIT, CheckResult, Runner, Status, Validator};
use crate::base::process::{Finished, RunFailure};
use crate::base::text;
use crate::settings::Check;

const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 2_400;
const LINE_CHARS: usize = 400;

/// What a command is run for, which decides how it is judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Check,
    ShutdownStep,
    Proof,
}

impl Role {
    /// For a command with no usable `timeout`.
    fn time_limit(self) -> Duration {
        match self {
            Self::Check => CHECK_TIME_LIMIT,
            Self::ShutdownStep => Duration::from_secs(15),
            Self::Proof => Duration::from_secs(10 * 60),
        }
    }

    fn validator(self, spec: Option<&str>) -> Result<Validator, String> {
        match (self, spec) {
            (Self::ShutdownStep, None) => Ok(Validator::EmptyOutput),
            _ => Validator::parse(spec),
        }
    }

    /// Exit code 1 is how `grep` says that it found nothing, and how a test runner says that a test failed.
    fn accepts_exit_1(self, check: &Check, validator: &Validator) -> bool {
        match validator {
            Validator::ExitCode => false,
            Validator::EmptyOutput => check.validator.is_some(),
            _ => self != Self::Proof,
        }
    }

    fn judging(self, accepts_exit_1: bool) -> Judging {
        match (self, accepts_exit_1) {
            (_, true) => Judging::AnyError,
            (Self::Check, false) => Judging::LastCommand,
            (_, false) => Judging::AnyFailure,
        }
    }
}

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
    pub fn attempt(&self, check: &Check, role: Role, echo: Echo) -> Run {
        let started = Instant::now();
        let transcript = Transcript::new(echo);
        let mut first_failure = String::new();
        let verdict = match self.run_and_judge(check, role, &transcript) {
            Ok((Err(why), shown)) => {
                let mut streams = [&shown.stdout, &shown.stderr].into_iter();
                first_failure =
                    streams.find_map(|said| from_first_failure(said)).unwrap_or_default();
                Ok(Err(why))
            }
            Ok((passed, _)) => Ok(passed),
            Err(failure) => Err(failure),
        };
        Run { verdict, elapsed: started.elapsed(), tail: transcript.into_tail(), first_failure }
    }

    /// Returns the validator's detail, and what may be shown of the output.
    fn run_and_judge(
        &self,
        check: &Check,
        role: Role,
        transcript: &Transcript,
    ) -> Result<(Result<String, String>, Finished), RunFailure> {
        let validator = match role.validator(check.validator.as_deref()) {
            Ok(validator) => validator,
            Err(why) => return Ok((Err(why), Finished::default())),
        };
        let accepts_exit_1 = role.accepts_exit_1(check, &validator);
        let own_limit = check.timeout.as_ref().and_then(|timeout| timeout.duration().ok());
        let finished = self.run_in(
            check.cwd.as_deref(),
            &check.command,
            role.judging(accepts_exit_1),
            own_limit.unwrap_or(role.time_limit()),
            transcript,
        )?;
        let shown = Finished {
            stdout: presentable(&finished.stdout),
            stderr: presentable(&finished.stderr),
            ..finished
        };
        let has_ended_well =
            finished.exit_code == Some(0) || (accepts_exit_1 && finished.exit_code == Some(1));
        let verdict = if has_ended_well {
            validator.judge(&finished.stdout, &shown)
        } else {
            Err(bad_ending(&shown))
        };
        Ok((verdict, shown))
    }
}

/// The end of the output is kept, since that is where a failing program says why.
fn bad_ending(shown: &Finished) -> String {
    let said = [&shown.stdout, &shown.stderr].map(|said| text::tail(said.trim(), 200));
    let code = shown.exit_code.unwrap_or(-1);
    let hint = if code == 141 { " (a stage of a pipe was cut off, as by `head`)" } else { "" };
    format!("exit code {code}{hint}\n{}", said.join("\n").trim()).trim_end().to_owned()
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

/// A line of bounded length.
fn readable(line: &str) -> String {
    let plain = line.replace('\t', " ");
    if plain.chars().count() <= LINE_CHARS {
        return plain.trim_end().to_owned();
    }
    format!("{} … {}", text::head(&plain, LINE_CHARS / 2), text::tail(&plain, LINE_CHARS / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_has_a_bounded_size() {
        assert_eq!(last_lines("a\n\n\tb \n"), "a\n b");
        let counted: String = (1..=500).map(|number| format!("{number}\n")).collect();
        assert!(last_lines(&counted).starts_with("471\n"));
        let wide = last_lines(&format!("{}end\n", "é".repeat(900)).repeat(30));
        assert!(wide.len() <= TAIL_BYTES + TAIL_LINES && wide.ends_with("éend"));
    }
}
