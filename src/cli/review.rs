//! Shows a plan, asks, and applies it.

use std::fmt::Write;
use std::io::IsTerminal;

use console::style;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::layout;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::text::visible;
use indicatif::{ProgressBar, ProgressStyle};

use super::escaping::escaped;
use super::wizard;
use crate::plan::{Action, Backups, Change, Plan};

/// The greatest width of the table's column of names. A longer name pushes its own purpose to the
/// right instead of widening the whole table.
const WIDEST_NAME: usize = 36;

#[derive(Debug, Clone, Copy, Default)]
pub struct Consent {
    pub yes: bool,
    pub dry_run: bool,
    /// The command prints JSON, so nothing else may go to standard output.
    pub json: bool,
    /// The confirmation question defaults to no.
    pub cautious: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The plan was empty, or this was a dry run.
    Unchanged,
    Applied(Backups),
}

impl Consent {
    pub fn with_caution(self) -> Self {
        Self { cautious: true, ..self }
    }

    pub fn can_ask(&self) -> bool {
        !self.yes && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    pub fn require_a_way_to_ask(&self) -> Result<()> {
        if self.yes || self.dry_run || self.can_ask() {
            return Ok(());
        }
        let next_step = "Add `--yes` to go ahead without questions.";
        Err(Problem::new("there is no terminal to ask in, so nothing was changed", next_step))
    }
}

/// Shows the plan, asks for consent where that is needed, and applies the plan. If the user
/// declines, that is an error.
pub fn carry_out(plan: &Plan, consent: &Consent, environment: &Environment) -> Result<Outcome> {
    let description = describe(plan, consent.dry_run);
    match (consent.json, consent.can_ask()) {
        _ if description.is_empty() => {}
        (false, true) if !std::io::stdout().is_terminal() => output::remark(&description),
        (false, _) => output::line(&description),
        (true, true) => output::remark(&description),
        (true, false) => {}
    }
    for warning in &plan.warnings {
        let label = style("warning:").yellow().for_stderr();
        output::remark(format_args!("{label} {}", visible(warning)));
    }
    for found in &plan.unapproved {
        output::remark(format_args!(
            "note: {} is not approved, so hooks skip it under a sandboxed agent. Review it with `ghost-setup trust`.",
            escaped(&found.purpose)
        ));
    }
    if plan.is_empty() || consent.dry_run {
        return Ok(Outcome::Unchanged);
    }
    consent.require_a_way_to_ask()?;
    if !consent.can_ask() {
        return Ok(Outcome::Applied(plan.apply(environment, &mut |_| Ok(()))?));
    }
    wizard::confirm("Go ahead?", !consent.cautious)?;
    let layout =
        ProgressStyle::with_template("{bar:24} {wide_msg}").unwrap_or(ProgressStyle::default_bar());
    let progress = ProgressBar::new(plan.changes().len() as u64).with_style(layout);
    let applied = plan.apply(environment, &mut |name| {
        progress.set_message(escaped(name));
        progress.inc(1);
        wizard::require_no_interrupt()
    });
    progress.finish_and_clear();
    Ok(Outcome::Applied(applied?))
}

fn describe(plan: &Plan, with_diffs: bool) -> String {
    let changes = plan.changes();
    let rows = rows(plan, &changes);
    let names = rows.iter().map(|(_, name, _)| name).chain(plan.kept.iter().map(|kept| &kept.path));
    let width = names
        .map(|name| name.chars().count())
        .filter(|width| *width <= WIDEST_NAME)
        .max()
        .unwrap_or(0);
    let kept = plan.kept.iter().map(|kept| ("keep", kept.path.clone(), kept.reason.clone()));
    let mut text = String::new();
    for (verb, name, purpose) in rows.into_iter().chain(kept) {
        let verb = match verb {
            "create" => style(verb).green(),
            "remove" => style(verb).red(),
            "update" => style(verb).yellow(),
            _ => style(verb).dim(),
        };
        let purpose = style(escaped(&purpose)).dim();
        let line = format!("  {verb:6}  {:width$}  {purpose}", escaped(&name));
        let _ = writeln!(text, "{}", line.trim_end());
    }
    if !text.is_empty() {
        let heading = format!("In {}:", escaped(&plan.project.root.to_string_lossy()));
        text.insert_str(0, &format!("{}\n", style(heading).bold()));
    }
    if !plan.adopts.is_empty() {
        text.push_str("\nThis adopts:\n");
        for line in layout::columns(&plan.adopts) {
            let line = escaped(&line);
            let (kind, rest) = line.split_once("  ").unwrap_or(("", &line));
            text.push_str(&(layout::hanging(&format!("  {kind}  "), rest) + "\n"));
        }
    }
    if !plan.approves.is_empty() {
        text.push_str(
            "\nThis approves these commands, which hooks run outside the agent's sandbox:\n",
        );
        for found in &plan.approves {
            let _ = writeln!(
                text,
                "  {}: {}",
                escaped(&found.purpose),
                style(escaped(&found.command)).bold()
            );
        }
    }
    for diff in changes.iter().filter(|_| with_diffs).filter_map(|change| change.diff()) {
        text.extend(["\n", &visible(&diff)]);
    }
    text
}

/// The table's rows: a verb, a name and a purpose for each change. Consecutive files in one folder
/// with the same verb and purpose share a row.
fn rows(plan: &Plan, changes: &[&Change]) -> Vec<(&'static str, String, String)> {
    let folder_of = |change: &Change| {
        let end = change
            .name
            .match_indices('/')
            .nth(1)
            .filter(|_| matches!(change.action, Action::File { .. }))?
            .0;
        Some(change.name[..=end].to_owned())
    };
    let is_alike = |a: &&Change, b: &&Change| {
        folder_of(a).is_some()
            && (folder_of(a), a.verb(), &a.purpose) == (folder_of(b), b.verb(), &b.purpose)
    };
    let row = |group: &[&Change]| {
        let first = group[0];
        let is_linked =
            !first.name.starts_with('~') && first.path != plan.project.path(&first.name);
        let name = match folder_of(first) {
            Some(folder) if group.len() > 1 => format!("{folder} ({} files)", group.len()),
            _ if is_linked => format!("{} -> {}", first.name, plan.project.display(&first.path)),
            _ => first.name.clone(),
        };
        (first.verb(), name, first.purpose.clone())
    };
    changes.chunk_by(is_alike).map(row).collect()
}
