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
            let is_idle = || {
                let idle = session.last_activity().and_then(|time| time.elapsed().ok());
                idle.is_some_and(|idle| idle >= self.older_than)
            };
            let is_chosen =
                self.platform.as_ref().is_none_or(|it| it == session.platform()) && is_idle();
            let removal = if is_chosen && !self.dry_run {
                removal::remove_if(&session, Part::Whole, is_idle)
            } else {
                Ok(is_chosen)
            };
            let is_removed = removal.unwrap_or_else(|problem| {
                output::remark(format_args!("error: {problem}"));
                exit_code = ExitCode::FAILURE;
                false
            });
            if !is_removed {
                pruned.kept += 1;
                continue;
            }
            pruned.removed.push(session.name());
            if !self.dry_run && session.dir().exists() {
                let folder = session.dir().display();
                output::remark(format_args!("note: {folder} stays, as it holds other files too."));
            }
        }
        output::report(&pruned, self.json);
        Ok(exit_code)
    }
}

impl fmt::Display for Pruned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.removed.iter().try_for_each(|session| writeln!(formatter, "  {session}"))?;
        let verb = if self.dry_run { "Would remove" } else { "Removed" };
        write!(formatter, "{verb} {} session(s); {} kept.", self.removed.len(), self.kept)
    }
}

fn age(text: &str) -> Result<Duration, String> {
    let with_unit = if text.parse::<u32>().is_ok() { format!("{text}d") } else { text.to_owned() };
    let duration =
        |span: Span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok();
    with_unit
        .parse()
        .ok()
        .and_then(duration)
        .ok_or_else(|| "use weeks, days or hours, as in 2w, 30d or 12h".to_owned())
}
