//! A plan as people read it.

use console::style;
use ghost_runtime::base::layout;
use ghost_runtime::base::text::visible;

use super::escaping::escaped;
use crate::plan::{Action, Change, Plan};

/// The greatest width of the table's column of names. A longer name pushes its own purpose to the
/// right instead of widening the whole table.
const WIDEST_NAME: usize = 36;

struct Row<'a> {
    verb: &'static str,
    name: String,
    purpose: &'a str,
}

/// The table of files, and then what the plan adopts and approves. It is empty if there is nothing to say.
pub fn summary(plan: &Plan) -> String {
    [table(plan), adoptions(plan), approvals(plan)].concat()
}

pub fn diffs(plan: &Plan) -> String {
    let diffs = plan.changes().into_iter().filter_map(Change::diff);
    diffs.map(|diff| format!("\n{}", visible(&diff))).collect()
}

fn table(plan: &Plan) -> String {
    let rows = rows(plan);
    if rows.is_empty() {
        return String::new();
    }
    let width = rows
        .iter()
        .map(|row| row.name.chars().count())
        .filter(|width| *width <= WIDEST_NAME)
        .max()
        .unwrap_or(0);

    let heading = format!("In {}:", escaped(&plan.project.root.to_string_lossy()));
    let mut text = format!("{}\n", style(heading).bold());
    for row in rows {
        let verb = match row.verb {
            "create" => style(row.verb).green(),
            "remove" => style(row.verb).red(),
            "update" => style(row.verb).yellow(),
            _ => style(row.verb).dim(),
        };
        let purpose = style(escaped(row.purpose)).dim();
        let line = format!("  {verb:6}  {:width$}  {purpose}", escaped(&row.name));
        text.push_str(line.trim_end());
        text.push('\n');
    }
    text
}

/// The changes, and then the files that are kept.
fn rows(plan: &Plan) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for group in plan.changes().chunk_by(|one, next| share_a_row(one, next)) {
        let first = group[0];
        let name = match folder_of(first) {
            Some(folder) if group.len() > 1 => format!("{folder} ({} files)", group.len()),
            _ => name_with_link(plan, first),
        };
        rows.push(Row { verb: first.verb(), name, purpose: &first.purpose });
    }
    for kept in &plan.kept {
        rows.push(Row { verb: "keep", name: kept.path.clone(), purpose: &kept.reason });
    }
    rows
}

fn share_a_row(one: &Change, next: &Change) -> bool {
    folder_of(one).is_some()
        && folder_of(one) == folder_of(next)
        && one.verb() == next.verb()
        && one.purpose == next.purpose
}

/// The first two folders in a changed file's name, such as `.claude/skills/`.
fn folder_of(change: &Change) -> Option<&str> {
    if !matches!(change.action, Action::File { .. }) {
        return None;
    }
    let (second_slash, _) = change.name.match_indices('/').nth(1)?;
    Some(&change.name[..=second_slash])
}

fn name_with_link(plan: &Plan, change: &Change) -> String {
    let is_linked = !change.name.starts_with('~') && change.path != plan.project.path(&change.name);
    if is_linked {
        format!("{} -> {}", change.name, plan.project.display(&change.path))
    } else {
        change.name.clone()
    }
}

fn adoptions(plan: &Plan) -> String {
    if plan.adopts.is_empty() {
        return String::new();
    }
    let mut text = "\nThis adopts:\n".to_owned();
    for line in layout::columns(&plan.adopts) {
        let line = escaped(&line);
        let (kind, rest) = line.split_once("  ").unwrap_or(("", &line));
        text.push_str(&layout::hanging(&format!("  {kind}  "), rest));
        text.push('\n');
    }
    text
}

fn approvals(plan: &Plan) -> String {
    if plan.approves.is_empty() {
        return String::new();
    }
    let mut text =
        "\nThis approves these commands, which hooks run outside the agent's sandbox:\n".to_owned();
    for found in &plan.approves {
        let command = style(escaped(&found.command)).bold();
        text += &format!("  {}: {command}\n", escaped(&found.purpose));
    }
    text
}
