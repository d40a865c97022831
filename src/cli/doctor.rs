//! `ghost-setup doctor`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use ghost_runtime::agents;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::Result;

use super::findings::Listing;
use super::review::{self, Consent, Outcome};
use crate::doctor::{self, Check, Finding, Install, Report};
use crate::install::Reach;

/// Check that our hooks really work in each agent, and say how to fix what does not
///
/// Without `--fix` it changes nothing. It never runs the project's own commands or other people's
/// hooks. It exits with 1 when a check fails.
///
/// The JSON is `{"ok", "checks": [{"id", "status", "message", "fix"}]}`, where `status` is `ok`, `warn` or `fail`. An
/// id, such as `config`, `merge` or `claude.trust`, repeats when its check finds several faults.
///
/// The check `<agent>.replay` runs the stored hook commands in a scratch project, and expects a denial, a credited
/// read and then an open gate. `<agent>.live` does the same through the client. The warning `<agent>.client` says only
/// that the client could not be run, as when a version manager's shim needs your real home.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup doctor
  ghost-setup doctor --fix --dry-run
  ghost-setup doctor --ci
  ghost-setup doctor --live --json")]
pub struct DoctorCommand {
    /// The folder that you launch your agent from, instead of the current one
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Show each check that passed, instead of one line for each agent
    #[arg(long, short)]
    verbose: bool,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Also try the gate with each real client on PATH, against a scripted model
    #[arg(long)]
    live: bool,
    /// Check only what is committed, and not what each user sets up: the runtime, trust, approvals and PATH
    #[arg(long, conflicts_with_all = ["live", "fix"])]
    ci: bool,
    /// First repair what is ours: the runtime, our entries and our files
    #[arg(long)]
    fix: bool,
    /// With --fix, ask nothing
    #[arg(long, short, visible_alias = "non-interactive")]
    yes: bool,
    /// With --fix, show the repair as a diff, and make none
    #[arg(long, requires = "fix")]
    dry_run: bool,
}

impl DoctorCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let mut shows_custom = false;
        let reach = if self.ci { Reach::Committed } else { Reach::Personal };
        let findings = match Install::find(environment, self.dir.as_deref(), reach) {
            Ok(install) => {
                shows_custom = install.record.platforms.iter().any(|id| id == agents::MANUAL.id);
                let mut findings = if self.fix { self.repair(&install) } else { Vec::new() };
                findings.extend(install.examine(self.live));
                findings
            }
            Err(problem) => Check::new("install").failed(problem),
        };

        let report = Report::new(findings, self.strict);
        if self.json {
            output::json(&report);
        } else {
            output::line(Listing::of(&report, self.verbose, shows_custom));
        }
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn repair(&self, install: &Install) -> Vec<Finding> {
        let check = Check::new("repair");
        match self.carry_out_repair(install) {
            Ok(done) => check.or_ok(done),
            Err(problem) => check.failed(problem),
        }
    }

    /// Returns what was done, in words.
    fn carry_out_repair(&self, install: &Install) -> Result<String> {
        let mut consent =
            Consent { yes: self.yes, dry_run: self.dry_run, json: self.json, ..Consent::default() };
        // Without a terminal to ask in, `--fix` itself counts as consent.
        consent.yes = !consent.can_ask();

        let plan = install.plan_repair()?;
        let names = doctor::changed_names(&plan);
        Ok(match review::carry_out(&plan, &consent, install.environment)? {
            Outcome::Unchanged if plan.is_empty() => "nothing of ours needs repair".to_owned(),
            Outcome::Unchanged => format!("would repair {names}"),
            Outcome::Applied(backups) => {
                match backups.places(&install.project, install.environment) {
                    Some(places) => format!("repaired {names}; the old files are in {places}"),
                    None => format!("repaired {names}"),
                }
            }
        })
    }
}
