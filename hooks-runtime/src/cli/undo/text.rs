//! What `ghost-runtime undo` prints for people.

use console::style;

use crate::base::clock;
use crate::base::text::{self, counted, printable};
use crate::undo::restore::{Action, Applied, Choice, Listed, Plan, Restorer};
use crate::undo::shown;
use crate::undo::store::point::Cause;

const MOST_LINES: usize = 200;
const MOST_NAMED: usize = 3;

fn moment_of(cause: Cause) -> &'static str {
    match cause {
        Cause::Turn => "start of a turn",
        Cause::Staged => "staged versions",
        Cause::Call => "before a tool call",
        Cause::Undo => "before an undo",
    }
}

pub fn description(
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

pub fn summary(plan: &Plan, applied: &Applied) -> String {
    let mut summary = format!("Changed {}", counted(plan.steps.len(), "file"));
    if !plan.skipped.is_empty() {
        summary += &format!(", and skipped {}", plan.skipped.len());
    }
    match &applied.point {
        Some(id) if !plan.steps.is_empty() => {
            format!("{summary}. `ghost-runtime undo {id}` reverses this undo.")
        }
        _ => format!("{summary}."),
    }
}

pub fn line_for(Listed { id, point, names }: &Listed) -> String {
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
