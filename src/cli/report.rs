//! The report with which a command ends, as text or as JSON.

use std::fmt;
use std::process::ExitCode;

use console::style;
use ghost_runtime::agents::Agent;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::code_span;
use ghost_runtime::base::{git, layout, output};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::StoreKind;
use serde_json::json;

use super::escaping::escaped;
use super::review::{self, Consent, Outcome};
use crate::adopt::Addition;
use crate::install::choices::{Choices, store_name};
use crate::install::runtime;
use crate::install::subfolders::Wish;
use crate::plan::{BACKUPS, Backups, Plan};

pub struct Report<'a> {
    command: &'static str,
    plan: &'a Plan,
    choices: Option<&'a Choices>,
    /// The line that is printed once the plan is applied.
    headline: String,
    next_steps: Vec<String>,
    limits: Vec<String>,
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
        }
    }

    pub fn of_install(
        command: &'static str,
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
        let (mut next_steps, mut limits) = (Vec::new(), Vec::new());
        let changes = plan.changes();
        let imports_rules =
            choices.adopted.iter().any(|it| matches!(it.addition, Addition::Import(_)));
        if command == "init"
            && !imports_rules
            && changes.iter().any(|change| change.name == CONFIG_FILE && change.verb() == "create")
        {
            next_steps.push(match choices.store {
                StoreKind::Yaml => "Put your project's rules in rules/core-rules.md.".to_owned(),
                StoreKind::Sqlite => {
                    "Add your project's rules with `ghost-runtime rule add`.".to_owned()
                }
            });
        }
        // After an upgrade, an agent whose hooks stayed as they were needs nothing new.
        let is_new_here = |agent: &&&Agent| {
            let file = agent.setup.wiring_file();
            command == "init"
                || file.is_none_or(|file| changes.iter().any(|change| change.name == file))
        };
        for agent in choices.agents.iter().filter(is_new_here) {
            let labelled = |text: &&str| format!("{}: {text}", agent.title);
            next_steps.extend(agent.setup.next_steps.iter().map(labelled));
            limits.extend(agent.setup.limits.iter().map(labelled));
        }
        let ungated = choices.agents.iter().filter(|agent| agent.setup.subfolders.is_some());
        let ungated = Vec::from_iter(ungated.filter(is_new_here).map(|agent| agent.title));
        if !ungated.is_empty() && (plan.personal.is_empty() || choices.subfolders == Wish::Remove) {
            limits.push(format!(
                "{}: Launched from a subfolder, the gate is off, unless you run `ghost-setup init --subfolders`.",
                ungated.join(", ")
            ));
        }
        next_steps.push("Run `ghost-setup doctor` to check the wiring.".to_owned());
        let is_shared =
            |path| !plan.personal.contains(path) && path.starts_with(&plan.project.root);
        let mut shared = Vec::from_iter(changes.iter().filter(|change| is_shared(&change.path)));
        shared.retain(|change| !change.name.starts_with(BACKUPS));
        let created =
            shared.iter().filter(|it| it.verb() == "create" && !it.name.ends_with(".gitignore"));
        next_steps.extend(forced_add(environment, plan, created.map(|it| it.name.as_str())));
        if !shared.is_empty() {
            let first = choices.get_with.as_deref().map(|it| format!("{} and ", code_span(it)));
            next_steps.push(format!(
                "Commit the changes. Each teammate then runs {}`ghost-setup init` once.",
                first.unwrap_or_default()
            ));
        }
        if choices.level == 1 {
            limits.push(
                "Level 1 lists the rules for the start, but no tool waits for them.".to_owned(),
            );
        }
        if !runtime::is_on_path(environment) {
            limits.push("~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.".to_owned());
        }
        Self { command, plan, choices: Some(choices), headline, next_steps, limits }
    }

    pub fn carry_out(self, consent: &Consent, environment: &Environment) -> Result<ExitCode> {
        let outcome = review::carry_out(self.plan, consent, environment)?;
        let backups = match &outcome {
            Outcome::Applied(backups) => backups.clone(),
            Outcome::Unchanged => Backups::default(),
        };
        match outcome {
            _ if consent.json => output::json(&self.as_json(consent.dry_run, &backups)),
            Outcome::Unchanged if self.plan.is_empty() => output::line("Nothing to change."),
            Outcome::Unchanged => output::line("This was a dry run. Nothing was changed."),
            Outcome::Applied(_) => {
                output::line(style(&self.headline).green().bold());
                if let Some(places) = backups.places(&self.plan.project, environment) {
                    output::line(format_args!(
                        "The files as they were are in {}.",
                        escaped(&places)
                    ));
                }
                for list in [List("Next", &self.next_steps), List("Good to know", &self.limits)] {
                    if !list.1.is_empty() {
                        output::line(list);
                    }
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn as_json(&self, dry_run: bool, backups: &Backups) -> serde_json::Value {
        let changes = self.plan.changes().into_iter().map(|change| {
            json!({"path": change.name, "action": change.verb(), "diff": dry_run.then(|| change.diff())})
        });
        let install = self.choices.map(|choices| {
            json!({"level": choices.level, "store": choices.store, "platforms": choices.agent_ids()})
        });
        json!({
            "command": self.command,
            "root": self.plan.project.root.to_string_lossy(),
            "dry_run": dry_run,
            "install": install,
            "changes": changes.collect::<Vec<_>>(),
            "kept": self.plan.kept,
            "adopts": Vec::from_iter(self.plan.adopts.iter().map(|[kind, title, _]| json!({"kind": kind, "title": title}))),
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

struct List<'a>(&'a str, &'a [String]);

impl fmt::Display for List<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{}", style(self.0).bold())?;
        for item in self.1 {
            write!(formatter, "\n{}", layout::hanging("  - ", &escaped(item)))?;
        }
        Ok(())
    }
}

/// The step that commits those of the `files` that git ignores, without which a clone has no gate.
fn forced_add<'a>(
    environment: &Environment,
    plan: &Plan,
    files: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let arguments = Vec::from_iter(["check-ignore", "--"].into_iter().chain(files));
    arguments.get(2)?;
    let ignored = git::run(environment, &plan.project.root, &arguments).ok()?.stdout;
    let ignored = shlex::try_join(ignored.lines()).ok().filter(|it| !it.is_empty())?;
    Some(format!("Git ignores some files that teammates need. Run `git add --force {ignored}`."))
}
