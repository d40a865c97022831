//! `ghost-runtime report` and `insights`, which look back at a session or a branch, and at all sessions. Agents may run the
//! first without asking, so neither ever runs a project's command.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;

use super::ledger::{RootChoice, SessionChoice};
use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::{Problem, Result};
use crate::ledger::LedgerFile;
use crate::project::Project;
use crate::proofs::comparison::Copying;
use crate::report::branch::{Base, Review};
use crate::report::insights::{Insights, Question};
use crate::report::{self, Report};
use crate::worktree::{Worktree, branch};

/// Show what a session or a branch has done, and how much of it is proven on the current files
///
/// It runs no proof, and exits with 0 for every verdict. In the main checkout it also finds a later session in a
/// worktree. On a branch that is ahead of the default one, `--markdown` means that branch, unless a session or a
/// platform is named.
///
/// The JSON has `verdict` (not-proven, needs-review, proven or no-changes), `reasons`, `platform`,
/// `session_id`, `goal`, `constraints`, `withdrawn`, `criteria` (each with `id`, `summary`, `state` and
/// `command`), `proofs` (`name`, `state`, `seconds`), `guards` (`guard`, `action`, `count`), `changed_files`,
/// `commits`, `changed_tests`, `changed_settings`, and `missing`, which names what could not be read. That of a
/// branch also has `base`, `merge_base`, `sessions` (`platform`, `session_id`, `goal`) and `findings` (`weight`,
/// `kind`, `file`, `line`, `text`, `command`). A `weight` is fault, review or note. The Markdown shows up to 50 entries
/// of each list.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime report
  ghost-runtime report --base origin/main --markdown > report.md
  ghost-runtime report --platform codex --json")]
pub struct ReportCommand {
    #[command(flatten)]
    session: SessionChoice,
    /// Judge the whole branch since it left REF, by REF's config
    #[arg(long, value_name = "REF", conflicts_with_all = ["session_id", "platform"])]
    base: Option<String>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Show what keeps coming up across sessions, and how to make it a rule or a guard; changes nothing
///
/// The JSON has `corrections` from all ledgers, `guards` and `unused_rules` from the last 14 days, `proofs`
/// from each one's last 50 results, and `instincts`. Those are patterns in the tool calls that `edits.trace` records,
/// with Ghost-ALICE's ids and measures: `tool:TOOL` and `workflow:TOOL:DOMAIN` have a `confidence` of 0.45 plus half
/// their share of the calls, `sequence:A-B-C` has 0.55 plus 0.45 times its share, and `conduct:ID` is an open
/// correction. On the SQLite store, the line for a guard sets the whole list, so run this again before you paste a
/// second one.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime insights\n  ghost-runtime insights --min-count 3 --json"
)]
pub struct InsightsCommand {
    #[command(flatten)]
    root: RootChoice,
    /// How many of the newest tool calls to look at
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    window: usize,
    /// How often something must occur to be listed
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..))]
    min_count: u64,
    /// A session's intent-state.json, whose goal and constraints are added to the JSON
    #[arg(long, value_name = "FILE")]
    intent_ledger: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl ReportCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let project = Project::here(environment);
        let here = Worktree::new(environment, &project);
        let report = match &self.base {
            Some(base) => self.of_branch(&here, base)?,
            None => self.of_usual_subject(&here)?,
        };
        if self.json {
            output::json(&report);
        } else if self.markdown {
            output::line(report::as_markdown(&report));
        } else {
            output::line(report::for_terminal(&report));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn of_branch(&self, here: &Worktree<'_>, base: &str) -> Result<Report> {
        let base = Base::find(here, base)?;
        output::warnings(&base.warnings);
        let sessions = self.session.sessions_here(here.environment)?;
        let (_, report) = Review::of(&base, &base.runner(here))?.judge(Copying::Never, &sessions);
        Ok(report)
    }

    /// A pull request holds a whole branch, of which the last session may be a small part.
    fn of_usual_subject(&self, here: &Worktree<'_>) -> Result<Report> {
        let is_named = self.session.session_id.is_some() || self.session.platform.is_some();
        let mut unjudged = None;
        if self.markdown
            && !is_named
            && let Some(base) = branch::default_behind(here)
        {
            match self.of_branch(here, &base) {
                Ok(report) => return Ok(report),
                Err(problem) => unjudged = Some(problem),
            }
        }

        let environment = here.environment;
        let mut report =
            Report::of(environment, &self.session.resolve_in_any_checkout(environment)?);
        if let Some(Problem { cause, next_step, .. }) = unjudged {
            report.missing.push(format!("This is only the last session, as {cause}. {next_step}"));
            report.finish();
        }
        Ok(report)
    }
}

impl InsightsCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let question = Question {
            intent: self.intent(environment),
            roots: self.root.in_all_checkouts(environment),
            window: self.window,
            min_count: self.min_count,
        };
        let insights = Insights::of(environment, &question);
        output::warnings(&insights.warnings);
        output::report(&insights, self.json);
        Ok(ExitCode::SUCCESS)
    }

    /// The insights are of use without it, so a file that cannot be read is only a warning.
    fn intent(&self, environment: &Environment) -> Option<LedgerFile> {
        let path = environment.resolve(&environment.working_dir, self.intent_ledger.as_ref()?);
        match LedgerFile::read(&path) {
            Ok(file) => Some(file),
            Err(problem) => {
                output::warnings(&[problem]);
                None
            }
        }
    }
}
