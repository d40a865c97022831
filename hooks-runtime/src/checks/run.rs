//! One run of a check, from its command to its outcome.

use std::time::{Duration, Instant};

use super::audit::Audit;
use super::obstacle::{self, Missing};
use super::outcome::{Ending, Outcome};
use super::python::Launch;
use super::runner::{ENDED_BY_SIGNAL, Runner};
use super::said::Said;
use super::shell::Judging;
use super::transcript::{Echo, Transcript, presentable};
use super::validator::Validator;
use crate::base::problem::Result;
use crate::base::process::{Finished, RunFailure};
use crate::base::text;
use crate::settings::check::{ExpectedCount, Method};
use crate::settings::{Check, CheckKind};

const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 2_400;
const LINE_CHARS: usize = 400;

impl Runner<'_> {
    pub fn check(&self, check: &Check) -> Outcome {
        self.check_with(check, Echo::Off, check.time_limit())
    }

    pub fn check_with(&self, check: &Check, echo: Echo, time_limit: Duration) -> Outcome {
        let started = Instant::now();
        let outcome = match &check.method {
            Method::Command => self.judge_command(check, echo, time_limit),
            Method::Count(count) => self.judge_count(check, count, time_limit),
            Method::Builtin(_) => Audit::new(self, None).run(check),
            Method::Requirement(_) => {
                Outcome::new(check, Ending::NothingToCheck, "no turn is ending")
            }
        };
        Outcome { seconds: (started.elapsed().as_secs_f64() * 1e3).round() / 1e3, ..outcome }
    }

    /// The detail of a count that was measured is what its command printed.
    fn judge_count(&self, check: &Check, count: &ExpectedCount, time_limit: Duration) -> Outcome {
        match self.measure(&check.command, time_limit) {
            Ok(printed) if printed.parse() == Ok(count.expected) => {
                Outcome::new(check, Ending::Passed, printed)
            }
            Ok(printed) => Outcome::new(check, Ending::Failed, printed),
            Err(failure) => Outcome::without_result(check, failure),
        }
    }

    fn judge_command(&self, check: &Check, echo: Echo, time_limit: Duration) -> Outcome {
        let transcript = Transcript::new(echo);
        let validator = match validator_of(check) {
            Ok(validator) => validator,
            Err(why) => return failed(check, &why, &Finished::default(), &transcript),
        };
        let accepts_exit_1 = accepts_exit_1(check, &validator);
        let judging = match check.kind {
            _ if accepts_exit_1 => Judging::AnyError,
            CheckKind::Proof | CheckKind::ShutdownStep => Judging::AnyFailure,
            _ => Judging::LastCommand,
        };
        if check.kind == CheckKind::Proof {
            transcript.count_tests();
        }
        let launch = self.launch_of(check);
        let ran = self.run_in(
            check.cwd.as_deref(),
            &check.command,
            &launch,
            judging,
            time_limit,
            &transcript,
        );
        transcript.finish();
        let finished = match ran {
            Ok(finished) => finished,
            Err(RunFailure::CannotRun(why)) if why != ENDED_BY_SIGNAL => {
                let outcome =
                    without_result(check, RunFailure::CannotRun(why.clone()), &transcript);
                return with_obstacle(check, outcome, &launch, &transcript, Some(&why));
            }
            Err(failure) => return without_result(check, failure, &transcript),
        };
        let shown = Finished {
            stdout: presentable(&finished.stdout),
            stderr: presentable(&finished.stderr),
            ..finished
        };
        let has_ended_well =
            finished.exit_code == Some(0) || (accepts_exit_1 && finished.exit_code == Some(1));
        let said = transcript.take_reading().map_or(Said::Unheard, Said::from);
        if check.kind == CheckKind::Proof
            && has_ended_well
            && let Some(obstacle) = obstacle::in_idle_run(&said, &shown.stdout)
        {
            let outcome = failed(check, &obstacle.to_string(), &shown, &transcript);
            return Outcome { obstacle: Some(obstacle), ..outcome };
        }
        let judged = match said.fault() {
            Some(fault) => Err(fault),
            None if !has_ended_well => Err(bad_ending(&shown)),
            None => validator.judge(&finished.stdout, &shown),
        };
        let (outcome, said) = match judged {
            Ok(detail) => (Outcome::new(check, Ending::Passed, detail), said),
            Err(why) => (
                failed(check, &why, &shown, &transcript),
                said.in_failure(&shown, &self.worktree.project.root),
            ),
        };
        let outcome = Outcome { said, output: shown.stdout + &shown.stderr, ..outcome };
        if has_ended_well {
            outcome
        } else {
            with_obstacle(check, outcome, &launch, &transcript, None)
        }
    }
}

/// Where we can name what a proof lacks, its report begins with that.
fn with_obstacle(
    check: &Check,
    mut outcome: Outcome,
    launch: &Launch,
    transcript: &Transcript,
    refusal: Option<&str>,
) -> Outcome {
    if check.kind != CheckKind::Proof {
        return outcome;
    }
    outcome.obstacle = obstacle::after_run(launch, &outcome.said, &transcript.tail(), refusal);
    if let Some(obstacle) = &outcome.obstacle
        && !matches!(obstacle.missing, Missing::Other(_) | Missing::Folder)
    {
        outcome.report = Some(format!("it cannot start: {obstacle}\n{}", outcome.full_detail()));
    }
    outcome
}

fn validator_of(check: &Check) -> Result<Validator, String> {
    match (check.kind, check.validator.as_deref()) {
        (CheckKind::ShutdownStep, None) => Ok(Validator::EmptyOutput),
        (_, spec) => Validator::parse(spec),
    }
}

/// Exit code 1 is how `grep` says that it found nothing, and how a test runner says that a test failed.
fn accepts_exit_1(check: &Check, validator: &Validator) -> bool {
    match validator {
        Validator::ExitCode => false,
        Validator::EmptyOutput => check.validator.is_some(),
        _ => check.kind != CheckKind::Proof,
    }
}

fn failed(check: &Check, why: &str, shown: &Finished, transcript: &Transcript) -> Outcome {
    let mut output = last_lines(&transcript.tail());
    // Some test runners end with pages of passed tests or of coverage.
    let first_failure =
        from_first_failure(&shown.stdout).or_else(|| from_first_failure(&shown.stderr));
    if let Some(lines) = first_failure
        && !output.contains(first_line(&lines))
    {
        output = format!("{lines}\n…\n{output}");
    }
    let report = above_output(with_message(check, &readable(first_line(why))), &output);
    Outcome {
        report: Some(report),
        ..Outcome::new(check, Ending::Failed, with_message(check, why))
    }
}

fn without_result(check: &Check, failure: RunFailure, transcript: &Transcript) -> Outcome {
    let why = match failure {
        RunFailure::TimedOut(_) => format!("{failure}; it hangs, or needs a longer `timeout`"),
        _ => failure.to_string(),
    };
    let report = above_output(why, &last_lines(&transcript.tail()));
    Outcome { report: Some(report), ..Outcome::without_result(check, failure) }
}

fn above_output(why: String, output: &str) -> String {
    if why.contains(output) { why } else { format!("{why}\n{output}") }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or("")
}

/// The end of the output is kept, since that is where a failing program says why.
fn bad_ending(shown: &Finished) -> String {
    let stdout = text::tail(shown.stdout.trim(), 200);
    let stderr = text::tail(shown.stderr.trim(), 200);
    let said = format!("{stdout}\n{stderr}");

    let code = shown.exit_code.unwrap_or(-1);
    let hint = if code == 141 { " (a stage of a pipe was cut off, as by `head`)" } else { "" };
    format!("exit code {code}{hint}\n{}", said.trim()).trim_end().to_owned()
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
    let lines = output.lines().skip_while(|line| !tells_of_failure(line));
    let fitting = as_many_as_fit(lines, TAIL_LINES / 2, TAIL_BYTES / 2);
    if fitting.is_empty() { None } else { Some(fitting.join("\n")) }
}

fn tells_of_failure(line: &str) -> bool {
    const SIGNS: [&str; 8] = ["not ok", "FAIL", "--- FAIL", "---- ", "✖", "●", "E  ", "error"];
    let is_exception = line.split_whitespace().take(2).any(|word| word.ends_with("Error:"));
    is_exception || SIGNS.iter().any(|sign| line.trim_start().starts_with(sign))
}

fn as_many_as_fit<'a>(
    lines: impl Iterator<Item = &'a str>,
    most_lines: usize,
    most_bytes: usize,
) -> Vec<String> {
    let mut fitting = Vec::new();
    let mut bytes = 0;
    for line in lines.map(readable).filter(|line| !line.is_empty()).take(most_lines) {
        bytes += line.len();
        if bytes > most_bytes {
            break;
        }
        fitting.push(line);
    }
    fitting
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
