//! `ghost-runtime guard`, which explains the guards and runs nothing.

mod propose;
mod rule_texts;

use std::process::ExitCode;

use serde_json::{Value, json};

use super::ledger::SessionChoice;
use super::script_of;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::guards::set::GuardSet;
use crate::guards::{self, Findings};
use crate::project::Project;
use crate::proofs;
use crate::protocol::call::{Call, Site};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{self, ToolCall};
use crate::settings::guard::{Action, Guard, Prohibition};
use crate::settings::{Config, store};
use propose::Proposal;

/// List the guards, try a command against them, or have an agent write them from your rules
///
/// As JSON, `list` gives each guard's keys with its `guard`, `kind`, `constraint` and `error`. `test` gives
/// `{"decision", "guards", "parsed"}`, where the decision is allow, warn, ask or deny, and each guard has
/// what it `matched`. If a limit kept the guards from checking the command, `limit` names it.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime guard list
  ghost-runtime guard test 'git push -f origin main'
  ghost-runtime guard propose")]
pub struct GuardCommand {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    session: SessionChoice,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Task {
    /// List the project's guards, and what the user has forbidden in the session (the default)
    #[command(after_help = "Example:\n  ghost-runtime guard list --json")]
    List,
    /// Say what the guards make of a shell command, without running it; exits 1 if they deny it
    #[command(after_help = "Example:\n  ghost-runtime guard test 'cd web && npm i' --json")]
    Test {
        /// The command in quotes, or its words after `--`
        #[arg(required = true)]
        command: Vec<String>,
        /// Read it as PowerShell
        #[arg(long)]
        powershell: bool,
    },
    /// Print the lines of your rules that sound like hard rules, and tell an agent how to make guards of them
    ///
    /// It changes nothing. Ask your agent to run it and to do what it says. As JSON, it gives the `brief`, the
    /// `lines`, and `next_skip` if there are more.
    #[command(after_help = "Example:\n  ghost-runtime guard propose")]
    Propose {
        /// Leave out this many lines, to see those that did not fit
        #[arg(long, value_name = "N", default_value_t = 0)]
        skip: usize,
    },
}

impl GuardCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let store = store::open(environment, &project)?;
        let loaded = store.load()?;
        output::warnings(&loaded.warnings);
        if let Some(Task::Propose { skip }) = self.task {
            let proposal = Proposal::of(environment, &project, &*store, &loaded.config, skip)?;
            output::report(&proposal, self.json);
            return Ok(ExitCode::SUCCESS);
        }

        let by_user = self.session.ledger(environment)?.prohibitions()?;
        let Some(Task::Test { command, powershell }) = &self.task else {
            self.list(&loaded.config, &by_user);
            return Ok(ExitCode::SUCCESS);
        };

        let script = script_of(command);
        let tool = ToolCall::new(
            if *powershell { "PowerShell" } else { "Bash" },
            event::Action::Shell(&script),
        );
        let site = Site { environment, project: &project, folder: environment.working_dir.clone() };
        let call = Call::new(site, &tool, &Capabilities::USUAL);
        let findings =
            guards::examine(&GuardSet::of(&loaded.config), &by_user, &call, proofs::has_passed);

        if self.json {
            output::json(&findings_as_json(&findings, &call));
        } else {
            explain(&findings, &call);
        }
        Ok(if findings.action() == Some(Action::Deny) {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }

    fn list(&self, config: &Config, by_user: &[Prohibition]) {
        let mut all = Vec::new();
        for guard in &config.guards {
            all.push(Listed {
                guard,
                constraint: None,
                error: guard.verified(&config.proofs).err(),
            });
        }
        for Prohibition { guard, constraint } in by_user {
            all.push(Listed { guard, constraint: Some(constraint), error: None });
        }

        if self.json {
            let entries: Vec<_> = all.iter().map(Listed::as_json).collect();
            output::json(&entries);
        } else if all.is_empty() {
            output::remark("There are no guards.");
        } else {
            for listed in &all {
                output::line(listed.text());
            }
        }
    }
}

struct Listed<'a> {
    guard: &'a Guard,
    /// The user's constraint, for a guard that is not the project's.
    constraint: Option<&'a str>,
    /// Why the guard is off.
    error: Option<String>,
}

impl Listed<'_> {
    fn as_json(&self) -> Value {
        let mut entry = as_json(self.guard, self.constraint);
        entry["error"] = json!(self.error);
        entry
    }

    fn text(&self) -> String {
        let state = if self.error.is_some() { "off" } else { self.guard.action.name() };
        let mut text = format!("{state:4}  {}{}", self.guard.subject(), self.guard.conditions());
        if let Some(note) = self.note() {
            text += &format!("\n      {}", printable(&note));
        }
        text
    }

    fn note(&self) -> Option<String> {
        match (&self.error, self.constraint) {
            (Some(error), _) => Some(error.clone()),
            (None, Some(constraint)) => Some(format!("In this session: {constraint}")),
            (None, None) => self.guard.reason.clone(),
        }
    }
}

fn explain(findings: &Findings, call: &Call<'_>) {
    output::line(findings.action().map_or("allow: no guard matches.", Action::name));
    for hit in &findings.hits {
        output::line(format_args!("{}\nIt matched: {}", guards::sentence(hit), hit.matched));
        if let Some(advice) = guards::way_round(hit) {
            output::line(advice);
        }
    }
    if let Some(limit) = findings.limit {
        output::line(guards::on_limit(limit));
    } else if call.script.has_unparsed_part() {
        output::remark(guards::UNPARSED);
    }
}

fn findings_as_json(findings: &Findings, call: &Call<'_>) -> Value {
    let mut guards = Vec::new();
    for hit in &findings.hits {
        let mut entry = as_json(&hit.guard, hit.constraint.as_deref());
        entry["matched"] = json!(hit.matched);
        guards.push(entry);
    }
    let mut result = json!({
        "decision": findings.action().map_or("allow", Action::name),
        "guards": guards,
        "parsed": !call.script.has_unparsed_part(),
    });
    if let Some(limit) = findings.limit {
        result["limit"] = limit.to_string().into();
    }
    result
}

/// The guard's own keys, with its label and its kind.
fn as_json(guard: &Guard, constraint: Option<&str>) -> Value {
    let mut entry = json!(guard);
    entry["guard"] = guard.label().into();
    entry["kind"] = guard.kind().into();
    entry["constraint"] = json!(constraint);
    entry
}
