//! `ghost-runtime ledger`. Agents run it without asking the user for permission, so it never
//! deletes and never runs a project's command.

mod changes;
mod check;
mod choice;
mod constraints;

use std::process::ExitCode;

use jiff::Timestamp;
use serde_json::json;

use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::{Problem, ProblemKind, Result};
use crate::hook::criteria;
use crate::ledger::{self, Ledger, Listing, feedback};
use crate::project::Project;
use crate::worktree::Worktree;
use changes::{Changes, Turn};

pub use choice::{RootChoice, SessionChoice};

const EXAMPLES: &str = "\
Examples:
  ghost-runtime ledger
  ghost-runtime ledger --goal 'Rate-limit the API' --constraint 'no new services'
  ghost-runtime ledger --constraint 'do not commit' --forbid 'git commit'
  ghost-runtime ledger --criterion 'AC1=request 101 gets 429'
  ghost-runtime ledger --decision 'cache=share counts in the cache' --supersedes memory
  ghost-runtime ledger --take-over claude/7f3a
  ghost-runtime ledger --delta-json - --snapshot < delta.json";
const BAD_USAGE: u8 = 2;

/// Record or read what the user wants from this session
///
/// With nothing to record, it prints the ledger. Any one text may be `-`, for standard input.
///
/// In `ID=TEXT`, the id is the single word before the first `=`. Without one, it is made from the text.
/// Anything that is not understood gives a warning, and the rest is recorded.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct LedgerCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    session: SessionChoice,
    /// Print the snapshot that other tools read, as JSON
    #[arg(long)]
    snapshot: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    changes: Changes,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Check the criteria as at the end of a turn; reads any completion-check block from standard input
    #[command(after_help = "Example:\n  ghost-runtime ledger check < reply.md")]
    Check,
    /// List the sessions that have a ledger, newest first
    #[command(after_help = "Example:\n  ghost-runtime ledger list --platform codex")]
    List,
    /// List the corrections that keep coming up across sessions
    #[command(after_help = "Example:\n  ghost-runtime ledger feedback --json")]
    Feedback {
        /// Count the days since each correction up to this time, such as 2026-01-31T09:00:00Z
        #[arg(long, value_name = "TIME")]
        now: Option<Timestamp>,
    },
}

impl LedgerCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        if self.action.is_some() && (self.snapshot || !self.changes.is_empty()) {
            output::remark(
                "error: check, list and feedback cannot be combined with --snapshot or with anything to record. Run them on their own.",
            );
            return Ok(ExitCode::from(BAD_USAGE));
        }
        let project = Project::here(environment);
        let worktree = &Worktree::new(environment, &project);
        match self.action {
            Some(Action::Check) => {
                return check::run(&self.session.ledger(environment)?, worktree, self.json);
            }
            Some(Action::List) => {
                let (root, ledgers) = self.session.matching(environment);
                let listing = Listing::of(&root, &ledgers);
                output::warnings(&listing.skipped);
                output::report(&listing, self.json);
            }
            Some(Action::Feedback { now }) => {
                let (root, ledgers) = self.session.matching(environment);
                let report =
                    feedback::report(&root, &ledgers, None, now.unwrap_or_else(Timestamp::now));
                output::warnings(&report.skipped);
                output::report(&report, self.json);
            }
            None if self.changes.is_empty() => {
                self.show(&self.session.ledger(environment)?, worktree)?;
            }
            None => {
                let ledger = self.session.ledger(environment)?;
                self.record(&ledger, self.changes.turn(environment, &project, &ledger)?)?;
                // The agent has seen only one line of what it took over.
                if self.changes.takes_over()
                    && !(self.json || self.snapshot || self.changes.is_scripted())
                {
                    output::line(ledger.overview(&criteria::judged(&ledger, worktree)?)?);
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn show(&self, ledger: &Ledger, worktree: &Worktree<'_>) -> Result<()> {
        // A failed repair, as in a read-only sandbox, is only a warning. The ledger can still be
        // read from its last good copy.
        output::warnings(&ledger.repair().unwrap_or_else(|problem| vec![problem.to_string()]));
        if self.snapshot {
            output::json(&ledger.snapshot()?);
            return Ok(());
        }

        let overview = ledger.overview(&criteria::judged(ledger, worktree)?)?;
        if self.json {
            output::json(&overview);
        } else {
            output::line(format_args!("Session {}\n{overview}", ledger.session.name()));
        }
        Ok(())
    }

    fn record(&self, ledger: &Ledger, Turn { input, delta }: Turn) -> Result<()> {
        let is_new = !ledger.session.dir().exists();
        output::warnings(&ledger.record(input.as_deref(), &delta).map_err(mention_sandbox)?);
        if self.snapshot {
            output::json(&ledger.snapshot()?);
        } else if self.json || self.changes.is_scripted() {
            let folder = ledger.session.dir();
            output::json(&json!({
                "dir": folder.display().to_string(),
                "events": folder.join(ledger::EVENTS_FILE).display().to_string(),
                "security": folder.join(ledger::SECURITY_FILE).display().to_string(),
                "state": folder.join(ledger::STATE_FILE).display().to_string(),
            }));
        } else if is_new {
            output::line(format_args!(
                "Recorded in a new ledger, {}.",
                ledger.session.dir().display()
            ));
        } else {
            output::line(format_args!("Recorded in {}.", ledger.session.name()));
        }
        Ok(())
    }
}

/// Adds advice about sandboxes to a write that was refused. When an agent runs this command, the
/// cause is more often its sandbox than the file's permissions.
pub fn mention_sandbox(mut problem: Problem) -> Problem {
    if problem.kind == ProblemKind::PermissionDenied {
        problem.next_step =
            "A sandbox that is read-only, or was started in a subfolder, cannot write \
            here: ask to run this command outside it, or have the user start the agent at the \
            project's root. Otherwise check the folder's permissions. You can continue with the task."
                .into();
    }
    problem
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    fn advice(kind: io::ErrorKind) -> String {
        mention_sandbox(Problem::io("ledger.lock".as_ref(), "lock it", &kind.into())).next_step
    }

    #[test]
    fn only_a_refused_write_mentions_the_sandbox() {
        assert!(advice(io::ErrorKind::ReadOnlyFilesystem).contains("project's root"));
        assert!(advice(io::ErrorKind::PermissionDenied).contains("project's root"));
        assert!(advice(io::ErrorKind::StorageFull).contains("disk space"));
    }
}
