//! `ghost-runtime guard`, which explains the guards and runs nothing.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::ledger::SessionChoice;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::guards::set::GuardSet;
use crate::guards::{self, Findings, Hit};
use crate::project::Project;
use crate::proofs;
use crate::protocol::call::{Call, Site};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{self, ToolCall};
use crate::settings::guard::{Action, Guard, Prohibition};
use crate::settings::{Config, store};

/// List the guards, or try a command against them
///
/// As JSON, `list` gives each guard's keys with its `guard`, `kind`, `constraint` and `error`. `test` gives
/// `{"decision", "guards", "parsed"}`, where the decision is allow, warn, ask or deny, and each guard has
/// what it `matched`. If a limit kept the guards from judging the command, `limit` names it.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime guard list
  ghost-runtime guard test 'git push -f origin main'")]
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
}

impl GuardCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::require(environment)?;
        let loaded = store::open(environment, &project)?.load()?;
        output::warnings(&loaded.warnings);
        let by_user = self.session.ledger(environment)?.prohibitions()?;
        let Some(Task::Test { command, powershell }) = &self.task else {
            self.list(&loaded.config, &by_user);
            return Ok(ExitCode::SUCCESS);
        };
        let script = match command.as_slice() {
            [script] => script.clone(),
            words => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
        };
        let tool = ToolCall::new(
            if *powershell { "PowerShell" } else { "Bash" },
            event::Action::Shell(&script),
        );
        let site = Site { environment, project: &project, folder: environment.working_dir.clone() };
        let call = Call::new(site, &tool, &Capabilities::USUAL);
        let findings =
            guards::examine(&GuardSet::of(&loaded.config), &by_user, &call, proofs::has_passed);
        Ok(self.explain(&findings, call.script.has_unparsed_part()))
    }

    fn list(&self, config: &Config, by_user: &[Prohibition]) {
        let of_project =
            config.guards.iter().map(|guard| (guard, None, guard.verified(&config.proofs).err()));
        let all = Vec::from_iter(
            of_project.chain(by_user.iter().map(|it| (&it.guard, Some(&it.constraint), None))),
        );
        if self.json {
            let entry = |(guard, constraint, error): &(&Guard, Option<&String>, Option<String>)| {
                let mut entry = as_json(guard, *constraint);
                entry["error"] = json!(error);
                entry
            };
            return output::json(&Vec::from_iter(all.iter().map(entry)));
        }
        if all.is_empty() {
            output::remark("There are no guards.");
        }
        for (guard, constraint, error) in all {
            let state = if error.is_some() { "off" } else { guard.action.name() };
            let note = error
                .or(constraint.map(|it| format!("In this session: {it}")))
                .or(guard.reason.clone());
            let note = note.map(|it| format!("\n      {}", printable(&it))).unwrap_or_default();
            output::line(format_args!(
                "{state:4}  {}{}{note}",
                guard.subject(),
                guard.conditions()
            ));
        }
    }

    fn explain(&self, findings: &Findings, has_unparsed_part: bool) -> ExitCode {
        let Findings { hits, limit } = findings;
        let strictest = findings.action();
        let decision = strictest.map_or("allow", Action::name);
        if self.json {
            let entry = |hit: &Hit| {
                let mut entry = as_json(&hit.guard, hit.constraint.as_ref());
                entry["matched"] = json!(hit.matched);
                entry
            };
            let guards = Vec::from_iter(hits.iter().map(entry));
            let mut result =
                json!({"decision": decision, "guards": guards, "parsed": !has_unparsed_part});
            if let Some(limit) = limit {
                result["limit"] = limit.to_string().into();
            }
            output::json(&result);
        } else {
            output::line(if strictest.is_none() { "allow: no guard matches." } else { decision });
            for hit in hits {
                output::line(format_args!(
                    "{}\nIt matched: {}",
                    guards::sentence(hit),
                    hit.matched
                ));
                if let Some(advice) = guards::way_round(hit) {
                    output::line(advice);
                }
            }
            match limit {
                Some(limit) => output::line(guards::on_limit(*limit)),
                None if has_unparsed_part => output::remark(guards::UNPARSED),
                None => {}
            }
        }
        if strictest == Some(Action::Deny) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// The guard's own keys, with its label and its kind.
fn as_json(guard: &Guard, constraint: Option<&String>) -> Value {
    let mut entry = json!(guard);
    (entry["guard"], entry["kind"]) = (guard.label().into(), guard.kind().into());
    entry["constraint"] = json!(constraint);
    entry
}
