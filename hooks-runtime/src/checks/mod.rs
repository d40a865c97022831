//! Runs a project's own commands and judges their output.

pub mod audit;
pub mod commands;
mod run;
pub mod runner;
mod shell;
mod transcript;
mod validator;

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::settings::Check;

pub use run::{Role, Run};
pub use runner::{OFF, Runner, SWITCH_VARIABLE, switches_off, with_folder};
pub use transcript::{Echo, presentable};
pub use validator::Validator;

pub const CHECK_TIME_LIMIT: Duration = Duration::from_secs(30);
const MOST_AT_ONCE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    Ok,
    Warn,
    Fail,
    /// The command was not run, as when the user has not approved it.
    Skip,
}

impl Status {
    pub fn count_in(self, results: &[CheckResult]) -> usize {
        results.iter().filter(|result| result.status == self).count()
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub status: Status,
    pub detail: String,
    /// What a stop shows of a failed command. It is not stored.
    #[serde(skip)]
    pub failure_with_tail: Option<String>,
}

impl CheckResult {
    /// `[STATUS] name: detail` on one line, keeping the end of a long detail.
    pub fn line(&self) -> String {
        format!("[{}] {}: {}", self.status, self.name, self.short_detail())
    }

    pub fn short_detail(&self) -> String {
        const KEPT: usize = 200;
        let lines = self.detail.lines().map(str::trim).filter(|line| !line.is_empty());
        let detail = lines.collect::<Vec<_>>().join("; ");
        if detail.chars().count() <= 2 * KEPT {
            return detail;
        }
        format!("{} … {}", text::head(&detail, KEPT), text::tail(&detail, KEPT))
    }
}

impl Runner<'_> {
    pub fn check(&self, check: &Check, role: Role) -> CheckResult {
        self.attempt(check, role, Echo::Off).result(check)
    }

    /// Results keep the order of `checks` either way.
    pub fn check_all(&self, checks: &[Check], side_by_side: bool) -> Vec<CheckResult> {
        if !side_by_side || checks.len() < 2 {
            return checks.iter().map(|check| self.check(check, Role::Check)).collect();
        }
        let run_batch = |batch: &[Check]| {
            std::thread::scope(|scope| {
                let start = |check| scope.spawn(move || self.check(check, Role::Check));
                let running: Vec<_> = batch.iter().map(start).collect();
                running.into_iter().filter_map(|thread| thread.join().ok()).collect::<Vec<_>>()
            })
        };
        checks.chunks(MOST_AT_ONCE).flat_map(run_batch).collect()
    }
}
