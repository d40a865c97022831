//! The report with which a command ends, as text or as JSON.

use std::process::ExitCode;

use console::style;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::{layout, output};
use serde_json::json;

use super::advice;
use super::escaping::escaped;
use super::review::{self, Consent, Outcome};
use super::trial::Trial;
use crate::install::Mode;
use crate::install::choices::{Choices, store_name};
use crate::plan::{Action, Backups, Plan};

pub struct Report<'a> {
    command: &'static str,
    plan: &'a Plan,
    choices: Option<&'a Choices>,
    /// The line that is printed once the plan is applied.
    headline: String,
    next_steps: Vec<String>,
    limits: Vec<String>,
    trial: Option<Trial>,
}

impl<'a> Report<'a> {
    pub fn new(
        command: &'static str,
        plan: &'a Plan,
        headline: &str,
        next_steps: Vec<String>,
    ) -> Self {
        Self {
            command,
            plan,
            choices: None,
            headline: headline.to_owned(),
            next_steps,
            limits: Vec::new(),
            trial: None,
        }
    }

    pub fn of_install(
        mode: Mode,
        plan: &'a Plan,
        choices: &'a Choices,
        environment: &Environment,
    ) -> Self {
        let titles: Vec<_> = choices.agents.iter().map(|agent| agent.title).collect();
        let headline = format!(
            "Set up at level {} with the {} store, for: {}.",
            choices.level,
            store_name(choices.store),
            titles.join(", ")
        );
        Self {
            command: if mode == Mode::Init { "init" } else { "upgrade" },
            plan,
            choices: Some(choices),
            headline,
            next_steps: advice::next_steps(mode, plan, choices, environment),
            limits: advice::limits(mode, plan, choices, environment),
            trial: None,
        }
    }

    pub fn with_trial(self, trial: Option<Trial>) -> Self {
        Self { trial, ..self }
    }

    /// Shows and applies the plan, and then prints this report.
    pub fn carry_out(self, consent: &Consent, environment: &Environment) -> Result<ExitCode> {
        let outcome = review::carry_out(self.plan, consent, environment)?;
        if let (Outcome::Applied(_), Some(trial)) = (&outcome, &self.trial) {
            trial.run(&self.plan.project, environment)?;
        }
        if consent.json {
            let backups = match outcome {
                Outcome::Applied(backups) => backups,
                Outcome::Unchanged => Backups::default(),
            };
            output::json(&self.as_json(consent.dry_run, &backups));
        } else {
            match outcome {
                Outcome::Unchanged if self.plan.is_empty() => output::line("Nothing to change."),
                Outcome::Unchanged => output::line("This was a dry run. Nothing was changed."),
                Outcome::Applied(backups) => self.print_success(&backups, environment),
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print_success(&self, backups: &Backups, environment: &Environment) {
        output::line(style(&self.headline).green().bold());
        if let Some(places) = backups.places(&self.plan.project, environment) {
            output::line(format_args!("The files as they were are in {}.", escaped(&places)));
        }
        print_list("Next", &self.next_steps);
        print_list("Good to know", &self.limits);
    }

    fn as_json(&self, dry_run: bool, backups: &Backups) -> serde_json::Value {
        let mut changes = Vec::new();
        for change in self.plan.changes() {
            let diff = if dry_run { change.diff() } else { None };
            let mut entry = json!({"path": change.name, "action": change.verb(), "diff": diff});
            if let Action::RemoveCopies { bytes, .. } | Action::RemoveScratchCopy { bytes, .. } =
                change.action
            {
                entry["bytes"] = bytes.into();
            }
            changes.push(entry);
        }
        let mut adopts = Vec::new();
        for [kind, title, _] in &self.plan.adopts {
            adopts.push(json!({"kind": kind, "title": title}));
        }
        let install = self.choices.map(|choices| {
            json!({"level": choices.level, "store": choices.store, "platforms": choices.agent_ids()})
        });

        json!({
            "command": self.command,
            "root": self.plan.project.root.to_string_lossy(),
            "dry_run": dry_run,
            "install": install,
            "changes": changes,
            "kept": self.plan.kept,
            "adopts": adopts,
            "approves": self.plan.approves,
            "unapproved": self.plan.unapproved,
            "backups": backups.in_project.as_ref().map(|folder| self.plan.project.display(folder)),
            "backups_in_home": backups.in_home.as_ref().map(|folder| folder.to_string_lossy()),
            "warnings": self.plan.warnings,
            "next_steps": self.next_steps,
            "limits": self.limits,
        })
    }
}

fn print_list(heading: &str, items: &[String]) {
    if items.is_empty() {
        return;
    }
    output::line(format_args!("\n{}", style(heading).bold()));
    for item in items {
        output::line(layout::hanging("  - ", &escaped(item)));
    }
}
