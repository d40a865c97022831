//! Shows a plan, asks, and applies it.

use std::io::IsTerminal;

use console::style;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::text::visible;
use indicatif::{ProgressBar, ProgressStyle};

use super::escaping::escaped;
use super::{plan_text, wizard};
use crate::plan::{Backups, Plan};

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
        !self.yes && output::has_terminal_to_ask_in()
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
    show(plan, consent);
    if plan.is_empty() || consent.dry_run {
        return Ok(Outcome::Unchanged);
    }

    consent.require_a_way_to_ask()?;
    let backups = if consent.can_ask() {
        wizard::confirm("Go ahead?", !consent.cautious)?;
        apply_with_progress(plan, environment)?
    } else {
        plan.apply(environment, &mut |_| Ok(()))?
    };
    Ok(Outcome::Applied(backups))
}

fn show(plan: &Plan, consent: &Consent) {
    let mut description = plan_text::summary(plan);
    if consent.dry_run {
        description += &plan_text::diffs(plan);
    }
    if !description.is_empty() {
        // Whoever is asked must see the plan, also when standard output is taken or redirected.
        if consent.can_ask() && (consent.json || !std::io::stdout().is_terminal()) {
            output::remark(&description);
        } else if !consent.json {
            output::line(&description);
        }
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
}

fn apply_with_progress(plan: &Plan, environment: &Environment) -> Result<Backups> {
    let bar =
        ProgressStyle::with_template("{bar:24} {wide_msg}").unwrap_or(ProgressStyle::default_bar());
    let progress = ProgressBar::new(plan.changes().len() as u64).with_style(bar);
    let applied = plan.apply(environment, &mut |name| {
        progress.set_message(escaped(name));
        progress.inc(1);
        wizard::require_no_interrupt()
    });
    progress.finish_and_clear();
    applied
}
