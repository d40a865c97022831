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
use super::trial::Trial;
use super::{RunOptions, Selection, clients};
use crate::install::choices::{Choices, DEFAULT_LEVEL};
use crate::install::{Existing, Mode, content, locate};
use crate::plan::Plan;
use crate::takeover;

/// Bring an install, or a Python harness, up to this version; or change its level, agents or store
///
/// Your config stays. Our other files are refreshed, unless someone has edited them. `--platform` takes the whole
/// list, so an agent that is left out is dropped.
///
/// `--store` moves every rule, check, setting, task and handoff. The move to SQLite sets the old config aside as
/// `startup-config.before-sqlite.yaml`, and leaves keys of your own in `backlog.json`. The move to YAML restores that
/// file if it is still right, and otherwise writes a new one. Texts then become files in `rules/`, and what was disabled
/// goes under `x-disabled`. The database stays, and the config goes on naming it if it holds facts.
///
/// An older branch can still change the store that you left, which is the database or `backlog.json`. `doctor` then
/// lists each difference, and a move back refuses. Make the same changes in the store in use, or move the other file
/// away. The same holds for a move onto a database that has rules or tasks of its own.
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

/// The command that led to an upgrade.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AskedAs {
    /// `init` has found a Python harness. Its `--platform` drops no agent.
    Init,
    Upgrade {
        adopt: bool,
    },
}

impl UpgradeCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let existing = self.options.existing(environment)?;
        let asked_as = AskedAs::Upgrade { adopt: self.adopt };
        run(&existing, &self.selection, asked_as, &self.options.consent(), environment)
    }
}

pub fn run(
    existing: &Existing,
    selection: &Selection,
    asked_as: AskedAs,
    consent: &Consent,
    environment: &Environment,
) -> Result<ExitCode> {
    let project = &existing.project;
    let mut choices = current_choices(existing, environment)?;
    if asked_as != AskedAs::Init && !selection.agent_ids.is_empty() {
        choices.agents.clear();
    }
    choices.level = selection.level.unwrap_or(choices.level);
    choices.store = selection.store.unwrap_or(choices.store);
    choices.is_reviewed = !consent.yes;
    selection.apply_to(&mut choices);
    let mut choices = choices.adding(&selection.agents());
    locate::require_project_scope(environment, project, &choices.agents)?;

    let wishes = Wishes {
        adopt: matches!(asked_as, AskedAs::Upgrade { adopt: true }),
        deliver_rules: selection.deliver_rules,
        can_ask: consent.can_ask(),
    };
    if wishes.adopt || wishes.deliver_rules {
        let config = current_config(project, environment)?;
        choices.adopted = wishes.choose(&config, &choices, project, environment)?;
    }

    let trial = Trial::offer(&choices, consent)?;
    let mut plan = existing.plan(&choices, Mode::Upgrade, environment)?;
    clients::require_supported(&mut plan, &choices, environment)?;
    Report::of_install(Mode::Upgrade, &plan, &choices, environment)
        .with_trial(trial)
        .carry_out(consent, environment)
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
    if let Some(recorded) = existing.recorded_choices()? {
        // The config has the last word on the store, as it has for the hooks.
        let store =
            content::parsed(&Plan::new(project))?.map_or(recorded.store, |parsed| parsed.store);
        return Ok(Choices { store, ..recorded });
    }

    if let Some(harness) = &existing.harness {
        output::remark("Found the Python harness, which this upgrades.");
        let mut choices = Choices::new(&harness.agents, harness.level, harness.store);
        // No client reads the wiring of a hand install, so the agents in use are wired too.
        if choices.has(agents::MANUAL) {
            choices = choices.adding(&locate::likely_agents(environment, project));
        }
        return Ok(choices);
    }

    // Ghost-ALICE is installed for a user, so there is nothing of it in the project to replace.
    if takeover::ghost_alice_hooks(environment).is_empty() {
        return Err(not_installed(existing));
    }
    let (level, store) =
        content::found(project, environment)?.unwrap_or((DEFAULT_LEVEL, StoreKind::default()));
    Ok(Choices::new(&locate::likely_agents(environment, project), level, store))
}

pub fn not_installed(existing: &Existing) -> Problem {
    Problem::in_file(
        &existing.project.root,
        "ghost-setup is not installed here",
        "Run `ghost-setup init`.",
    )
}
