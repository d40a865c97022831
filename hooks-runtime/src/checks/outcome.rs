//! The one result of a check, whatever its kind.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::obstacle::Obstacle;
use super::said::Said;
use crate::base::process::RunFailure;
use crate::base::text;
use crate::settings::{Check, CheckId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub id: CheckId,
    pub ending: Ending,
    pub is_optional: bool,
    /// What was found, or why it did not pass.
    pub detail: String,
    /// For a command that did not pass: why on one line, and below that the end of its output.
    #[serde(skip)]
    pub report: Option<String>,
    /// How long the run took that this rests on.
    #[serde(skip)]
    pub seconds: f64,
    /// Only a proof's output is read.
    #[serde(skip)]
    pub said: Said,
    /// What the command printed, as far as it is kept.
    #[serde(skip)]
    pub output: String,
    /// For a proof that could not start, what it lacks.
    #[serde(skip)]
    pub obstacle: Option<Obstacle>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Passed,
    /// It has passed on the same files before, and was not run again.
    Reused,
    /// It passed, but we cannot say on which content.
    Unsettled,
    Failed,
    /// The command could not start, or did not end in its own time.
    Broke,
    /// We held the command back or cut it short, which says nothing about the project.
    NotRun(RunFailure),
    /// There is nothing of the kind to check here.
    NothingToCheck,
    /// The database is missing, locked or damaged.
    Unreadable,
}

/// An outcome in one word, for a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Ok,
    Warn,
    Fail,
    Skip,
}

/// How many outcomes have each status.
#[derive(Debug, Default)]
pub struct Totals {
    pub ok: usize,
    pub failed: usize,
    pub warned: usize,
    pub skipped: usize,
}

impl Outcome {
    pub fn new(check: &Check, ending: Ending, detail: impl Into<String>) -> Self {
        Self {
            id: CheckId::of(check),
            ending,
            is_optional: check.optional,
            detail: detail.into(),
            report: None,
            seconds: 0.0,
            said: Said::Unheard,
            output: String::new(),
            obstacle: None,
        }
    }

    /// For a command that gave no result.
    pub fn without_result(check: &Check, failure: RunFailure) -> Self {
        let detail = failure.to_string();
        match failure {
            RunFailure::CannotRun(_) | RunFailure::TimedOut(_) => {
                Self::new(check, Ending::Broke, detail)
            }
            _ => Self::new(check, Ending::NotRun(failure), detail),
        }
    }

    pub fn has_passed(&self) -> bool {
        matches!(self.ending, Ending::Passed | Ending::Reused)
    }

    pub fn status(&self) -> Status {
        match &self.ending {
            Ending::Passed | Ending::Reused | Ending::Unsettled => Status::Ok,
            Ending::NothingToCheck => Status::Skip,
            Ending::NotRun(why) if why.is_skip() => Status::Skip,
            _ if self.is_optional => Status::Warn,
            Ending::Failed | Ending::Broke | Ending::NotRun(_) | Ending::Unreadable => Status::Fail,
        }
    }

    /// All that we can say of why it did not pass.
    pub fn full_detail(&self) -> &str {
        self.report.as_ref().unwrap_or(&self.detail)
    }

    /// `[STATUS] name: detail` on one line.
    pub fn line(&self) -> String {
        format!("[{}] {}: {}", self.status(), self.id, self.short_detail())
    }

    /// On one line. A long detail keeps its start and its end.
    pub fn short_detail(&self) -> String {
        const KEPT: usize = 200;
        let lines: Vec<_> =
            self.detail.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let detail = lines.join("; ");
        if detail.chars().count() <= 2 * KEPT {
            return detail;
        }
        format!("{} … {}", text::head(&detail, KEPT), text::tail(&detail, KEPT))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ok => "OK",
            Self::Warn => "WARN",
            Self::Fail => "FAIL",
            Self::Skip => "SKIP",
        })
    }
}

impl Totals {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut totals = Self::default();
        for outcome in outcomes {
            match outcome.status() {
                Status::Ok => totals.ok += 1,
                Status::Fail => totals.failed += 1,
                Status::Warn => totals.warned += 1,
                Status::Skip => totals.skipped += 1,
            }
        }
        totals
    }
}
