//! `ghost-setup doctor`, and its findings as people read them.

use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use console::style;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::counted;
use ghost_runtime::base::text::printable;

use super::layout::hanging;
use super::review::{self, Consent, Outcome};
use crate::doctor::{self, Check, Finding, Install, Report, Status};

/// Check that each agent is really gated, and say how to mend what is not
///
/// Without `--fix` it changes nothing. It never runs the project's own commands or other people's
/// hooks. It exits with 1 when a check fails.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup doctor
  ghost-setup doctor --fix --dry-run
  ghost-setup doctor --live --json")]
pub struct DoctorCommand {
    /// The folder that you launch your agent from, instead of the current one
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Also try the gate with each real client on PATH, against a scripted model
    #[arg(long)]
    live: bool,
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
        let findings = match Install::find(environment, self.dir.as_deref()) {
            Ok(install) => {
                let repair = if self.fix { self.repair(&install) } else { Vec::new() };
                [repair, install.examine(self.live)].concat()
            }
            Err(problem) => Check::new("install").failed(problem),
        };
        let report = Report::new(findings, self.strict);
        output::report(&report, self.json);
        Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn repair(&self, install: &Install) -> Vec<Finding> {
        let mut consent =
            Consent { yes: self.yes, dry_run: self.dry_run, json: self.json, ..Consent::default() };
        // Without a terminal to ask in, `--fix` itself counts as consent.
        consent.yes = !consent.can_ask();
        let repair = || {
            let plan = install.plan_repair()?;
            let names = doctor::changed_names(&plan);
            Ok(match review::carry_out(&plan, &consent, install.environment)? {
                Outcome::Unchanged if plan.is_empty() => "nothing of ours needs repair".to_owned(),
                Outcome::Unchanged => format!("would repair {names}"),
                Outcome::Applied { backups: None } => format!("repaired {names}"),
                Outcome::Applied { backups: Some(folder) } => {
                    format!(
                        "repaired {names}; the old files are in {}",
                        install.project.display(&folder)
                    )
                }
            })
        };
        let check = Check::new("repair");
        match repair() {
            Ok(done) => check.or_ok(done),
            Err(problem) => check.failed(problem),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.checks.iter().map(|finding| finding.id.len()).max().unwrap_or_default();
        for Finding { id, status, message, fix } in &self.checks {
            let label = match status {
                Status::Ok => style("ok  ").green(),
                Status::Warn => style("warn").yellow(),
                Status::Fail => style("FAIL").red().bold(),
            };
            writeln!(
                formatter,
                "{}",
                hanging(&format!("{label}  {id:width$}  "), &printable(message))
            )?;
            if let Some(fix) = fix {
                let label = format!("      {:width$}  Fix: ", "");
                writeln!(formatter, "{}", hanging(&label, &printable(fix)))?;
            }
        }
        let [passed, warnings, failures] =
            [Status::Ok, Status::Warn, Status::Fail].map(|status| self.count(status));
        let (warnings, failures) = (counted(warnings, "warning"), counted(failures, "failure"));
        write!(formatter, "\n{passed} passed, {warnings}, {failures}.")
    }
}
