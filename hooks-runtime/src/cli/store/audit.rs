//! `ghost-runtime audit`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::Format;
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::checks::audit::Audit;
use crate::checks::{Outcome, Runner, Status, Totals, builtin};
use crate::cli::ledger::SessionChoice;
use crate::hook::running_turn::RunningTurn;
use crate::project::{Location, Project};
use crate::settings::audit_file::{self, AuditFile};
use crate::settings::{Check, CheckKind, Source, store};

const ABOUT: &str = "Run the project's audit checks; exits 1 if a critical one fails";
const CHECKS: &str = "An audit check is written like a startup check, and is critical unless it says \
    `critical: false`. In place of a `command` it may name a `builtin`. One that has nothing to check is skipped.";
const SCANS: &str = "Those that search files take `exclude`, a list of globs. The scans for secrets also use your own \
    regexes, one a line, from checks/sensitive-patterns.txt and tests/sensitive-patterns.txt; keep those out of git. \
    They skip binary files and links. A line is not new if it was only moved or indented, or came with a checkout, \
    merge or pull. A secret in one of the turn's commits counts until that commit is amended away. In a submodule, \
    only the current files are scanned.";

#[derive(Debug, clap::Args)]
#[command(about = ABOUT, long_about = [ABOUT, CHECKS, &builtin::list_builtins(), SCANS].join("\n\n"))]
#[command(after_help = "Examples:
  ghost-runtime audit --verbose
  ghost-runtime audit --critical-only --merge checks/release.yaml")]
pub struct AuditCommand {
    /// The checks to run [default: stop.audit_checks_path, else checks/audit-checks.yaml]
    #[arg(long, value_name = "FILE")]
    checks: Option<PathBuf>,
    /// Also run the checks in this file; repeatable
    #[arg(long, value_name = "FILE")]
    merge: Vec<PathBuf>,
    /// Run only the checks that must pass before the agent finishes
    #[arg(long)]
    critical_only: bool,
    /// Show what each check found
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    format: Format,
}

impl AuditCommand {
    pub(super) fn run(self, environment: &Environment) -> Result<ExitCode> {
        let here = &environment.working_dir;
        let project =
            Location::of(environment, here).installed.unwrap_or_else(|| Project::at(here));
        let checks = self.chosen_checks(environment, &project)?;

        let runner = Runner::new(environment, &project);
        let session = SessionChoice::default().resolve(environment)?;
        let diff = RunningTurn::of(&session, &runner.worktree).and_then(RunningTurn::into_diff);
        let audit = Audit::new(&runner, diff.as_ref());

        let mut outcomes = Vec::new();
        for check in &checks {
            let outcome = audit.run(check);
            if !self.format.json {
                output::line(self.line(&outcome));
            }
            outcomes.push(outcome);
        }

        let ok = !outcomes.iter().any(blocks);
        if self.format.json {
            let checks: Vec<_> = outcomes.iter().map(as_json).collect();
            output::json(&json!({ "ok": ok, "checks": checks }));
        } else {
            self.print_totals(&outcomes);
        }
        Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn chosen_checks(&self, environment: &Environment, project: &Project) -> Result<Vec<Check>> {
        let here = &environment.working_dir;
        let mut paths = match &self.checks {
            Some(typed) => vec![environment.resolve(here, typed)],
            None => vec![audit_file_of(environment, project)],
        };
        paths.extend(self.merge.iter().map(|typed| environment.resolve(here, typed)));

        let mut checks = Vec::new();
        for path in paths {
            let file = AuditFile::require(&path)?;
            output::warnings(&file.warnings);
            checks.extend(file.checks);
        }
        if self.critical_only {
            checks.retain(|check| check.kind == CheckKind::CriticalAudit);
        }
        Ok(checks)
    }

    fn line(&self, outcome: &Outcome) -> String {
        let mut text = outcome.id.to_string();
        if blocks(outcome) {
            text += " [critical]";
        }
        if self.verbose {
            text += &format!(": {}", outcome.short_detail());
        }
        format!("  [{}] {}", outcome.status(), printable(&text))
    }

    fn print_totals(&self, outcomes: &[Outcome]) {
        let Totals { ok: passed, failed, warned, skipped } = Totals::of(outcomes);
        let mut line = format!("Result: {passed} passed, {failed} failed, {warned} warned");
        if skipped > 0 {
            line += &format!(", {skipped} skipped");
        }
        output::line(line);
        if failed + warned > 0 && !self.verbose {
            output::remark("Add --verbose to see what each check found.");
        }
    }
}

fn audit_file_of(environment: &Environment, project: &Project) -> PathBuf {
    let configured = match store::open(environment, project).and_then(|store| store.load()) {
        Ok(loaded) => loaded.config.stop.audit_checks_path,
        // A store that fails to load is no error here, since the checks report that.
        Err(_) => None,
    };
    audit_file::locate(environment, project, configured.as_deref())
}

fn is_critical(outcome: &Outcome) -> bool {
    outcome.id.source == Source::Check(CheckKind::CriticalAudit)
}

fn blocks(outcome: &Outcome) -> bool {
    is_critical(outcome) && outcome.status() == Status::Fail
}

fn as_json(outcome: &Outcome) -> Value {
    json!({
        "name": outcome.id.name,
        "status": outcome.status(),
        "critical": is_critical(outcome),
        "detail": outcome.detail,
    })
}
