//! `ghost-setup uninstall`.

use std::process::ExitCode;

use clap::Args;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;

use super::RunOptions;
use super::report::Report;
use crate::install::uninstall::UserData;
use crate::install::{locate, runtime};

/// Remove the hooks and our files from a project
///
/// A file that nobody touched since `init` returns to its exact bytes, and later edits survive.
/// Rules, config, database, ledgers and undo's copies stay, as do the lines in `.gitignore` that hide
/// our state. So does the runtime, which other projects share.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup uninstall
  ghost-setup uninstall --purge --dry-run")]
pub struct UninstallCommand {
    /// Also take out the rules, config, database, ledgers and backups that began with the install. What you wrote moves to ~/.local/state/ghost-setup. The copies for undo and for proofs are deleted, for every checkout. What stays is what was there before `init`, what you added yourself, an edited skill, a database that is in use, and anything behind a link
    #[arg(long)]
    purge: bool,
    #[command(flatten)]
    options: RunOptions,
}

impl UninstallCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let existing = self.options.existing(environment)?;
        locate::require_project_scope(environment, &existing.project, &[])?;
        let user_data = if self.purge { UserData::Purge } else { UserData::Keep };
        let mut plan = existing.plan_uninstall(user_data, environment)?;

        let mut next_steps = Vec::new();
        if !self.purge && !plan.kept.is_empty() {
            next_steps.push(
                "`ghost-setup uninstall --purge` also takes the config, ledgers and backups out of the project."
                    .to_owned(),
            );
        }
        if runtime::path(environment).is_ok_and(|path| path.exists()) {
            plan.keep(&runtime::spelled(), "shared with your other projects");
            next_steps
                .push(format!("Once no project needs the runtime: rm {}", runtime::spelled()));
        }

        let report = Report::new("uninstall", &plan, "Uninstalled.", next_steps);
        report.carry_out(&self.options.consent().with_caution(), environment)
    }
}
