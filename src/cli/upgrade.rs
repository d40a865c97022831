//! `ghost-setup upgrade`.

use std::process::ExitCode;

use clap::Args;
use ghost_runtime::agents;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::settings::sqlite::Database;
use ghost_runtime::settings::store::{self, DEFAULT_DATABASE};
use ghost_runtime::settings::{Config, StoreKind};

use super::adoption::Wishes;
use super::report::Report;
use super::review::Consent;
use super::{RunOptions, Selection, clients};
use crate::install::choices::{Choices, DEFAULT_LEVEL};
use crate::install::{Existing, Mode, content, locate};
use crate::plan::Plan;
use crate::takeover;

/// Bring an install, or a Python harness, up to this version; or change its level, agents or store
///
/// Files that nobody edited are refreshed, and edited ones are kept. `--platform` takes the whole
/// list, so an agent that is left out is dropped. `--store` moves all that the store holds.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup upgrade
  ghost-setup upgrade --adopt
  ghost-setup upgrade --level 4 --platform claude,gemini
  ghost-setup upgrade --store sqlite --dry-run")]
pub struct UpgradeCommand {
    #[command(flatten)]
    selection: Selection,
    /// Offer the project's own rules and commands, and starter guards, as a first `init` does
    #[arg(long)]
    adopt: bool,
    #[command(flatten)]
    options: RunOptions,
}

impl UpgradeCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        run(
            &self.options.existing(environment)?,
            &self.selection,
            self.adopt,
            Mode::Upgrade,
            &self.options.consent(),
            environment,
        )
    }
}

/// `asked_as` is `Init` when that command led here, and then `--platform` drops no agent.
pub fn run(
    existing: &Existing,
    selection: &Selection,
    adopt: bool,
    asked_as: Mode,
    consent: &Consent,
    environment: &Environment,
) -> Result<ExitCode> {
    let mut choices = current_choices(existing, environment)?;
    if asked_as == Mode::Upgrade && !selection.agent_ids.is_empty() {
        choices.agents.clear();
    }
    choices.level = selection.level.unwrap_or(choices.level);
    choices.store = selection.store.unwrap_or(choices.store);
    selection.apply_to(&mut choices);
    let mut choices = choices.adding(&selection.agents());
    locate::require_project_scope(environment, &existing.project, &choices.agents)?;
    if adopt || selection.deliver_rules {
        let (project, wishes) =
            (&existing.project, Wishes { adopt, deliver_rules: selection.deliver_rules });
        let config = current_config(project, environment)?;
        choices.adopted =
            wishes.choose(&config, choices.level, consent.can_ask(), project, environment)?;
    }
    choices.is_reviewed = !consent.yes;
    let mut plan = existing.plan(&choices, Mode::Upgrade, environment)?;
    clients::require_supported(&mut plan, &choices, environment)?;
    Report::of_install("upgrade", &plan, &choices, environment).carry_out(consent, environment)
}

/// A config or a database that is missing counts as empty, since the upgrade brings a new one.
pub fn current_config(project: &Project, environment: &Environment) -> Result<Config> {
    if !project.path(CONFIG_FILE).exists() {
        // The Python harness's database installs have no config.
        let database = project.path(DEFAULT_DATABASE);
        if database.is_file() {
            return Ok(Database::read(&database)?.load()?.config);
        }
        return Ok(Config::default());
    }
    let store = store::open(environment, project)?;
    let is_missing = store.settings_files().last().is_some_and(|file| !file.exists());
    if is_missing { Ok(Config::default()) } else { Ok(store.load()?.config) }
}

fn current_choices(existing: &Existing, environment: &Environment) -> Result<Choices> {
    let project = &existing.project;
    let in_use = || locate::likely_agents(environment, project);
    if let Some(recorded) = existing.recorded_choices()? {
        // The config has the last word on the store, as it has for the hooks.
        let store =
            content::parsed(&Plan::new(project))?.map_or(recorded.store, |parsed| parsed.store);
        return Ok(Choices { store, ..recorded });
    }
    if let Some(harness) = &existing.harness {
        output::remark("Found the Python harness, which this upgrades.");
        let choices = Choices::new(&harness.agents, harness.level, harness.store);
        // No client reads the wiring of a hand install, so the agents in use are wired too.
        return Ok(if choices.has(agents::MANUAL) { choices.adding(&in_use()) } else { choices });
    }
    // Ghost-ALICE is installed for a user, so there is nothing of it in the project to replace.
    if takeover::ghost_alice_hooks(environment).is_empty() {
        return Err(not_installed(existing));
    }
    let (level, store) =
        content::found(project, environment)?.unwrap_or((DEFAULT_LEVEL, StoreKind::default()));
    Ok(Choices::new(&in_use(), level, store))
}

pub fn not_installed(existing: &Existing) -> Problem {
    Problem::in_file(
        &existing.project.root,
        "ghost-setup is not installed here",
        "Run `ghost-setup init`.",
    )
}
