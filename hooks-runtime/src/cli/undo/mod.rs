//! `ghost-runtime undo`.

mod json;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use dialoguer::Confirm;

use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::{Problem, Result};
use crate::base::text::shell_word;
use crate::guards::Unreadable;
use crate::guards::set::GuardSet;
use crate::protocol::call::Site;
use crate::undo::restore::{self, Applied, Choice, Plan, Restorer};
use crate::undo::store::Store;
use crate::worktree::Worktree;
use json::{ListedPoint, Undone};
use text::{description, line_for, summary};

const LIST: &str = "list";

/// Bring back the files as they were before the agent's last turn, or at another restore point
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime undo\n  ghost-runtime undo --dry-run\n  ghost-runtime undo -- src/a.py\n  ghost-runtime undo list"
)]
pub struct UndoCommand {
    /// A restore point's id, or `list` to see them all [default: the start of the last turn that changed files]
    #[arg(value_name = "ID")]
    point: Option<String>,
    /// Only these files or folders. A file that is named goes back even if it has changed again since
    #[arg(last = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Go ahead without asking
    #[arg(short, long)]
    yes: bool,
    /// Show a diff of what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl UndoCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let (project, store) = restore::store_around(environment)?;
        if self.point.as_deref() == Some(LIST) {
            return Ok(self.list(&store));
        }

        let site = Site { environment, project: &project, folder: project.root.clone() };
        let unreadable = Unreadable::by(&GuardSet::in_store(environment, &project), &[], site);
        let worktree = Worktree::new(environment, &project);
        let restorer = Restorer {
            store: &store,
            worktree: &worktree,
            is_guarded: &|path| unreadable.includes(path),
        };

        let paths: Vec<_> = self
            .files
            .iter()
            .map(|file| environment.resolve(&environment.working_dir, file))
            .collect();
        let chosen = restorer.choose(self.point.as_deref(), &paths);
        let Some(choice) = chosen.map_err(|problem| self.with_hint(problem))? else {
            if self.json {
                output::json(&Undone::default());
            } else {
                output::line("Nothing to undo: no saved turn has changed a file here.");
            }
            return Ok(ExitCode::SUCCESS);
        };
        self.undo(&restorer, &choice)
    }

    /// It is easy to forget the dashes before a file.
    fn with_hint(&self, mut problem: Problem) -> Problem {
        if let Some(word) = self.point.as_deref().filter(|word| word.contains(['/', '.'])) {
            problem.next_step =
                format!("If you mean a file, run `ghost-runtime undo -- {}`.", shell_word(word));
        }
        problem
    }

    fn undo(&self, restorer: &Restorer<'_>, choice: &Choice) -> Result<ExitCode> {
        let mut plan = restorer.plan(choice)?;
        if self.dry_run || plan.steps.is_empty() {
            self.show(restorer, choice, &plan, None);
            return Ok(exit_code_of(&plan));
        }
        if !self.yes {
            self.confirm(restorer, choice, &plan)?;
        }

        let planned_skips = plan.skipped.len();
        let applied = restorer.apply(&mut plan);
        output::warnings(&applied.problems);
        // Someone who was asked has just seen the plan, and needs it again only if it went otherwise.
        if !self.yes && !self.json && plan.skipped.len() == planned_skips {
            output::line(summary(&plan, &applied));
        } else {
            self.show(restorer, choice, &plan, Some(&applied));
        }
        Ok(exit_code_of(&plan))
    }

    /// Fails unless the user agrees to the plan.
    fn confirm(&self, restorer: &Restorer<'_>, choice: &Choice, plan: &Plan) -> Result<()> {
        if !output::has_terminal_to_ask_in() {
            self.show(restorer, choice, plan, None);
            return Err(Problem::new(
                "there is no terminal to ask in, so nothing was changed",
                "Add `--yes` to go ahead.",
            ));
        }
        output::remark(description(restorer, choice, plan, None));
        let question = Confirm::new()
            .with_prompt("Go ahead? The current files are backed up first")
            .default(false);
        match question.interact_opt() {
            Ok(Some(true)) => Ok(()),
            _ => Err(Problem::new(
                "nothing was changed",
                "`ghost-runtime undo -- FILE` undoes only that file.",
            )),
        }
    }

    fn show(
        &self,
        restorer: &Restorer<'_>,
        choice: &Choice,
        plan: &Plan,
        applied: Option<&Applied>,
    ) {
        if self.json {
            output::json(&Undone::of(choice, plan, applied));
            return;
        }
        output::line(description(restorer, choice, plan, applied));
        if self.dry_run {
            for step in &plan.steps {
                output::line(format_args!("\n{}", restorer.diff_of(step).trim_end_matches('\n')));
            }
        }
    }

    fn list(&self, store: &Store) -> ExitCode {
        let (points, problems) = restore::list(store);
        if self.json {
            output::json(&points.iter().map(ListedPoint::of).collect::<Vec<_>>());
        } else if points.is_empty() && problems.is_empty() {
            output::line(
                "There are no restore points here yet. One is made each time an agent starts work on a prompt.",
            );
        } else {
            for listed in &points {
                output::line(line_for(listed));
            }
        }
        output::warnings(&problems);
        ExitCode::SUCCESS
    }
}

fn exit_code_of(plan: &Plan) -> ExitCode {
    if plan.skipped.iter().any(|skipped| skipped.is_failure) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}
