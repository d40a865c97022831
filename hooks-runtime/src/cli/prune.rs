//! `ghost-runtime prune`: the only way that a ledger is ever removed.

use std::fmt;
use std::process::ExitCode;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use serde::Serialize;

use super::ledger::RootChoice;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::hook::removal::{self, Part};
use crate::session::Session;

/// Remove sessions, with their ledgers, that have been idle for a given time
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime prune --older-than 90d --dry-run\n  ghost-runtime prune --older-than 12h"
)]
pub struct PruneCommand {
    /// Such as 30d, 2w or 12h; a bare number is days
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Duration,
    #[command(flatten)]
    root: RootChoice,
    /// Only this agent's sessions
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// List what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Default, Serialize)]
struct Pruned {
    dry_run: bool,
    /// Each as `platform/session`.
    removed: Vec<String>,
    kept: usize,
}

impl PruneCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let mut pruned = Pruned { dry_run: self.dry_run, ..Pruned::default() };
        let mut exit_code = ExitCode::SUCCESS;
        for session in removal::sessions(&self.root.resolve(environment)) {
            match self.prune(&session) {
                Ok(true) => pruned.removed.push(session.name()),
                Ok(false) => pruned.kept += 1,
                Err(problem) => {
                    output::remark(format_args!("error: {problem}"));
                    exit_code = ExitCode::FAILURE;
                    pruned.kept += 1;
                }
            }
        }
        output::report(&pruned, self.json);
        Ok(exit_code)
    }

    /// Returns whether the session was removed, or in a dry run would be.
    fn prune(&self, session: &Session) -> Result<bool> {
        let fits_platform =
            self.platform.as_ref().is_none_or(|platform| platform == session.platform());
        if !fits_platform || !self.is_idle(session) {
            return Ok(false);
        }
        if self.dry_run {
            return Ok(true);
        }

        let is_removed = removal::remove_if(session, Part::Whole, || self.is_idle(session))?;
        if is_removed && session.dir().exists() {
            let folder = session.dir().display();
            output::remark(format_args!(
                "note: {folder} was kept, because it also contains other files."
            ));
        }
        Ok(is_removed)
    }

    /// A session whose last activity is unknown, or lies in the future, is not idle.
    fn is_idle(&self, session: &Session) -> bool {
        let Some(last_activity) = session.last_activity() else { return false };
        last_activity.elapsed().is_ok_and(|idle| idle >= self.older_than)
    }
}

impl fmt::Display for Pruned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for session in &self.removed {
            writeln!(formatter, "  {session}")?;
        }
        let verb = if self.dry_run { "Would remove" } else { "Removed" };
        write!(formatter, "{verb} {} session(s); {} kept.", self.removed.len(), self.kept)
    }
}

fn age(text: &str) -> Result<Duration, String> {
    let with_unit = if text.parse::<u32>().is_ok() { format!("{text}d") } else { text.to_owned() };
    duration_in(&with_unit)
        .ok_or_else(|| "use weeks, days or hours, as in 2w, 30d or 12h".to_owned())
}

fn duration_in(text: &str) -> Option<Duration> {
    let span: Span = text.parse().ok()?;
    let signed = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    signed.try_into().ok()
}
