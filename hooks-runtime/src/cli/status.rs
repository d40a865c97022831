//! `ghost-runtime status` and `log`: what the gates are doing, for people. Both only read.

use std::fmt;
use std::process::ExitCode;

use serde::Serialize;

use super::ledger::SessionChoice;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::report::status::Status;
use crate::session::journal::{Calls, Journal, Remark};

/// Show the current session: whether tools are locked, unread rules, checks, proofs and the ledger
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime status\n  ghost-runtime status --platform codex --json"
)]
pub struct StatusCommand {
    #[command(flatten)]
    session: SessionChoice,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Show what was denied and what the agent was sent in the current session, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ghost-runtime log --last 10")]
pub struct LogCommand {
    #[command(flatten)]
    session: SessionChoice,
    /// Show only the newest entries
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl StatusCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let session = self.session.resolve(environment)?;
        output::report(&Status::of(environment, &session)?, self.json);
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Debug, Serialize)]
struct Log {
    platform: String,
    session_id: String,
    entries: Vec<Remark>,
}

impl LogCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let session = self.session.resolve(environment)?;
        let mut entries = Journal::read(&session, Calls::Skip)?.remarks;
        if let Some(last) = self.last {
            entries.drain(..entries.len().saturating_sub(last));
        }
        let log = Log {
            platform: session.platform().to_owned(),
            session_id: session.id().to_owned(),
            entries,
        };
        output::report(&log, self.json);
        Ok(ExitCode::SUCCESS)
    }
}

impl fmt::Display for Log {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Session {}/{}", self.platform, self.session_id)?;
        if self.entries.is_empty() {
            formatter.write_str("\nNothing was denied, and nothing was sent to the agent.")?;
        }
        for entry in &self.entries {
            let what = entry.tool.as_ref().unwrap_or(&entry.event);
            let who = match &entry.subagent {
                Some(id) => format!("[subagent {id}] "),
                None => String::new(),
            };
            write!(
                formatter,
                "\n{}  {:8}  {what:13}  {who}{}",
                entry.ts,
                entry.action.name(),
                printable(&entry.reason)
            )?;
        }
        Ok(())
    }
}
