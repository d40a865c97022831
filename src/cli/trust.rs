//! `ghost-setup trust`.

use std::process::ExitCode;

use clap::Args;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::store;

use super::report::Report;
use super::{RunOptions, upgrade};
use crate::install::approvals::{self, Mandate};
use crate::plan::Plan;

/// Review and approve the project's commands, for an agent that works in a sandbox
///
/// Codex's agent can edit the config, and hooks run outside its sandbox. So under Codex a check,
/// generator or shutdown step runs only once you have approved its exact text.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup trust
  ghost-setup trust --dry-run --json")]
pub struct TrustCommand {
    #[command(flatten)]
    options: RunOptions,
}

impl TrustCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let existing = self.options.existing(environment)?;
        let choices =
            existing.recorded_choices()?.ok_or_else(|| upgrade::not_installed(&existing))?;
        let mut plan = Plan::new(&existing.project);
        if choices.needs_approvals() {
            let config = store::open(environment, &existing.project)?.load()?.config;
            approvals::grant(&mut plan, &config, Mandate::All, environment)?;
        } else {
            plan.warnings.push("No agent that is set up here needs commands approved.".to_owned());
        }
        Report::new("trust", &plan, "Approved.", Vec::new())
            .carry_out(&self.options.consent().with_caution(), environment)
    }
}
