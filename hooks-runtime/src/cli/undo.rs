//! `ghost-runtime undo`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use console::style;
use dialoguer::Confirm;
use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::text::{self, counted, printable};
use crate::base::{clock, output};
use crate::guards::Unreadable;
use crate::guards::set::GuardSet;
use crate::protocol::call::Site;
use crate::undo::restore::{self, Action, Applied, Choice, Listed, Plan, Restorer};
use crate::undo::shown;
use crate::undo::store::Store;
use crate::undo::store::point::Cause;
use crate::worktree::Worktree;

const LIST: &str = "list";
const MOST_LINES: usize = 200;
const MOST_NAMED: usize = 3;

/// Bring back the files as they were before the agent's last turn, or at another point
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ghost-runtime undo\n  ghost-runtime undo --dry-run\n  ghost-runtime undo -- src/a.py\n  ghost-runtime undo list"
)]
pub struct UndoCommand {
    /// A point's id, or `list` to see the points [default: the start of the last turn that changed files]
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

#[derive(Default, Serialize)]
struct Undone<'a> {
    /// The point that the files go back to.
    id: Option<&'a str>,
    applied: bool,
    restored: Vec<&'a str>,
    deleted: Vec<&'a str>,
    skipped: Vec<SkippedFile<'a>>,
    commits_stay: bool,
    /// The point that holds what was replaced.
    redo_id: Option<&'a str>,
}

#[derive(Serialize)]
struct SkippedFile<'a> {
    file: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
struct ListedPoint<'a> {
    id: &'a str,
    time: String,
    session_id: Option<&'a str>,
    cause: Cause,
    files: Vec<&'a str>,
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
        let Some(choice) = restorer
            .choose(self.point.as_deref(), &paths)
            .map_err(|problem| self.with_hint(problem))?
        else {
            if self.json {
                output::json(&Undone::default());
            } else {
                output::line("Nothing to undo: no turn that is kept has changed a file here.");
            }
            return Ok(ExitCode::SUCCESS);
        };
        self.undo(&restorer, &choice)
    }

    /// It is easy to forget the dashes before a file.
    fn with_hint(&self, mut problem: Problem) -> Problem {
        if let Some(word) = self.point.as_deref().filter(|word| word.contains(['/', '.'])) {
            problem.next_step = format!(
                "If you mean a file, run `ghost-runtime undo -- {}`.",
                text::shell_word(word)
            );
        }
        problem
    }

    fn undo(&self, restorer: &Restorer<'_>, choice: &Choice) -> Result<ExitCode> {
        let mut plan = restorer.plan(choice)?;
        let will_ask = !self.yes && !self.dry_run && !plan.steps.is_empty();
        if self.dry_run || plan.steps.is_empty() || (will_ask && !can_ask()) {
            self.show(restorer, choice, &plan, None);
            if will_ask {
                return Err(Problem::new(
                    "there is no terminal to ask in, so nothing was changed",
                    "Add `--yes` to go ahead.",
                ));
            }
            return Ok(exit_code_of(&plan));
        }

        if will_ask {
            output::remark(description(restorer, choice, &plan, None));
            let question = Confirm::new()
                .with_prompt("Go ahead? What is there now is copied first")
                .default(false);
            if !matches!(question.interact_opt(), Ok(Some(true))) {
                return Err(Problem::new(
                    "nothing was changed",
                    "`ghost-runtime undo -- FILE` undoes only that file.",
                ));
            }
        }
        let planned_skips = plan.skipped.len();
        let applied = restorer.apply(&mut plan);
        output::warnings(&applied.problems);
        if will_ask && !self.json && plan.skipped.len() == planned_skips {
            output::line(summary(&plan, &applied));
        } else {
            self.show(restorer, choice, &plan, Some(&applied));
        }
        Ok(exit_code_of(&plan))
    }

    fn show(
        &self,
        restorer: &Restorer<'_>,
        choice: &Choice,
        plan: &Plan,
        applied: Option<&Applied>,
    ) {
        if self.json {
            return output::json(&as_json(choice, plan, applied));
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
                "No points are kept here. One is made when an agent's turn begins to work.",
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

fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn exit_code_of(plan: &Plan) -> ExitCode {
    if plan.skipped.iter().any(|skipped| skipped.is_failure) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

fn moment_of(cause: Cause) -> &'static str {
    match cause {
        Cause::Turn => "start of a turn",
        Cause::Staged => "staged versions",
        Cause::Call => "before a call",
        Cause::Undo => "before an undo",
    }
}

fn description(
    restorer: &Restorer<'_>,
    choice: &Choice,
    plan: &Plan,
    applied: Option<&Applied>,
) -> String {
    let point = &choice.point;
    let mut lines = vec![format!(
        "Back to {} ({}, {}):",
        choice.id,
        moment_of(point.cause),
        clock::local_second_at(point.time)
    )];
    let environment = restorer.worktree.environment;

    for step in plan.steps.iter().take(MOST_LINES) {
        let verb = match step.action {
            Action::BringBack => style("bring back").green(),
            Action::Replace => style("revert    ").yellow(),
            Action::Delete => style("delete    ").red(),
        };
        lines.push(format!("  {verb}  {}", printable(&shown(environment, &step.name))));
    }
    if plan.steps.len() > MOST_LINES {
        lines.push(format!("  and {} more, which --json lists", plan.steps.len() - MOST_LINES));
    }
    for skipped in &plan.skipped {
        let name = printable(&shown(environment, &skipped.name));
        lines.push(format!(
            "  {}  {name}: {}.",
            style("skip      ").bold(),
            printable(&skipped.reason).trim_end_matches('.')
        ));
    }

    if plan.steps.is_empty() && plan.skipped.is_empty() {
        lines.push("  Nothing to undo: the files are as they were then.".to_owned());
    } else if plan.has_later_commits {
        lines.push(
            "The commits and the branch stay as they are now. Only files go back.".to_owned(),
        );
    }
    lines.extend(applied.map(|applied| summary(plan, applied)));
    lines.join("\n")
}

fn summary(plan: &Plan, applied: &Applied) -> String {
    let mut summary = format!("Changed {}", counted(plan.steps.len(), "file"));
    if !plan.skipped.is_empty() {
        summary += &format!(", and skipped {}", plan.skipped.len());
    }
    match applied.point.as_ref().filter(|_| !plan.steps.is_empty()) {
        Some(id) => format!("{summary}. `ghost-runtime undo {id}` takes this undo back."),
        None => format!("{summary}."),
    }
}

fn as_json<'a>(choice: &'a Choice, plan: &'a Plan, applied: Option<&'a Applied>) -> Undone<'a> {
    let mut undone = Undone {
        id: Some(&choice.id),
        applied: applied.is_some(),
        skipped: plan
            .skipped
            .iter()
            .map(|skipped| SkippedFile { file: &skipped.name, reason: &skipped.reason })
            .collect(),
        commits_stay: plan.has_later_commits,
        redo_id: applied.and_then(|applied| applied.point.as_deref()),
        ..Undone::default()
    };
    for step in &plan.steps {
        let names =
            if step.action == Action::Delete { &mut undone.deleted } else { &mut undone.restored };
        names.push(&step.name);
    }
    undone
}

impl<'a> ListedPoint<'a> {
    fn of(Listed { id, point, names }: &'a Listed) -> Self {
        Self {
            id,
            time: clock::utc_at(point.time),
            session_id: point.session.as_ref().map(|session| session.id.as_str()),
            cause: point.cause,
            files: names.iter().map(String::as_str).collect(),
        }
    }
}

fn line_for(Listed { id, point, names }: &Listed) -> String {
    let names: Vec<_> = names.iter().collect();
    let files =
        if names.is_empty() { "no files".to_owned() } else { text::some_of(&names, MOST_NAMED) };
    format!(
        "{}  {}  {:15}  {files}",
        style(id).cyan(),
        clock::local_second_at(point.time),
        moment_of(point.cause)
    )
}
