//! `ghost-setup init`.

use std::process::ExitCode;

use clap::Args;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::{CONFIG_FILE, Project, STATE_ROOT};
use ghost_runtime::settings::{Config, StoreKind};

use super::adoption::Wishes;
use super::report::Report;
use super::trial::Trial;
use super::upgrade::AskedAs;
use super::wizard::{self, Questions};
use super::{RunOptions, Selection, clients, upgrade};
use crate::install::choices::{Choices, DEFAULT_LEVEL, PROTECTING_LEVEL, store_name};
use crate::install::subfolders::Wish;
use crate::install::{Existing, Mode, content, locate};

/// Set up a project, or this machine for a project that is already set up
///
/// Without options it asks. The defaults are the agents found on this machine, level 2 and the YAML
/// store. It takes up the project's own rules, makes proofs of its test, lint and type-check commands,
/// and sets a few guards. With `--yes` it runs none of your commands. Your own rules, config and settings
/// are never overwritten.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup init
  ghost-setup init --yes --platform claude,codex --level 4
  ghost-setup init --no-subfolders
  ghost-setup init --get-with 'npm install'
  ghost-setup init --dry-run")]
pub struct InitCommand {
    #[command(flatten)]
    selection: Selection,
    /// Leave out the starter rules on evidence and sources
    #[arg(long)]
    no_ah_rules: bool,
    /// Leave out the backlog
    #[arg(long)]
    no_backlog: bool,
    /// Take up none of the project's own rules and commands, and no starter guards
    #[arg(long)]
    no_adopt: bool,
    #[command(flatten)]
    options: RunOptions,
}

/// What the project has settled before this run.
enum Start {
    /// There is no config yet.
    Fresh,
    /// There is a config without an install record, as after `uninstall`.
    Configured {
        level: u8,
        store: StoreKind,
    },
    Installed(Choices),
}

impl Start {
    fn of(existing: &Existing, environment: &Environment) -> Result<Self> {
        if let Some(recorded) = existing.recorded_choices()? {
            return Ok(Self::Installed(recorded));
        }
        Ok(match content::found(&existing.project, environment)? {
            Some((level, store)) => Self::Configured { level, store },
            None => Self::Fresh,
        })
    }
}

impl InitCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let consent = self.options.consent();
        let existing = self.options.existing(environment)?;
        let project = &existing.project;
        locate::require_project_scope(environment, project, &[])?;
        consent.require_a_way_to_ask()?;
        if existing.harness.is_some() && existing.record.is_none() {
            return upgrade::run(&existing, &self.selection, AskedAs::Init, &consent, environment);
        }

        let start = Start::of(&existing, environment)?;
        let conflict = self.require_no_conflict(&start, project, environment);
        if matches!(start, Start::Installed(_)) {
            conflict.clone()?;
        }

        let choices = self.choose(&start, project, environment)?;
        let trial = Trial::offer(&choices, &consent)?;
        let mut plan = existing.plan(&choices, Mode::Init, environment)?;
        if let Err(problem) = conflict {
            plan.warnings.push(problem.to_string());
        }

        let support = clients::require_supported(&mut plan, &choices, environment);
        // The agents are the team's choice, and a teammate still needs the runtime for the others. So
        // for a teammate, an unsupported client fails the command only after the install.
        let is_joining =
            matches!(&start, Start::Installed(team) if team.agent_ids() == choices.agent_ids());
        if !is_joining {
            support.clone()?;
        }
        let report = Report::of_install(Mode::Init, &plan, &choices, environment).with_trial(trial);
        let code = report.carry_out(&consent, environment)?;
        support?;
        Ok(code)
    }

    /// Takes the choices from the project, then from the options, and then from the user's answers.
    fn choose(
        &self,
        start: &Start,
        project: &Project,
        environment: &Environment,
    ) -> Result<Choices> {
        let selection = &self.selection;
        let consent = self.options.consent();
        let is_fresh = matches!(start, Start::Fresh);

        let settled = match start {
            Start::Fresh => {
                let level = selection.level.unwrap_or(DEFAULT_LEVEL);
                Choices::new(&[], level, selection.store.unwrap_or(StoreKind::Yaml))
            }
            Start::Configured { level, store } => Choices::new(&[], *level, *store),
            Start::Installed(recorded) => recorded.clone(),
        };
        let mut choices = settled.adding(&selection.agents());
        choices.ah_rules = !self.no_ah_rules;
        choices.backlog = !self.no_backlog;
        choices.is_reviewed = !consent.yes;
        selection.apply_to(&mut choices);
        let lacks_agents = choices.agents.is_empty();
        if lacks_agents {
            choices = choices.adding(&locate::likely_agents(environment, project));
        }

        if consent.can_ask() {
            let questions = Questions {
                agents: lacks_agents,
                level: is_fresh && selection.level.is_none(),
                store: is_fresh && selection.store.is_none(),
            };
            wizard::ask(&questions, &mut choices, project, environment)?;
        }
        locate::require_project_scope(environment, project, &choices.agents)?;

        let protects = choices.level >= PROTECTING_LEVEL;
        // Hooks for subfolders are each user's own, so a teammate's first run adds them too.
        let is_first_run =
            !matches!(start, Start::Installed(_)) || !project.path(STATE_ROOT).exists();
        if protects && is_first_run && choices.subfolders == Wish::Keep {
            choices.subfolders = Wish::AddUnlessDeclined;
        }

        if is_fresh {
            // With `--no-adopt` there is no list in which the default could be offered.
            let delivers_by_default = self.no_adopt && protects && !choices.declines_delivery;
            let wishes = Wishes {
                adopt: !self.no_adopt,
                deliver_rules: selection.deliver_rules || delivers_by_default,
                can_ask: consent.can_ask(),
            };
            choices.adopted = wishes.choose(&Config::default(), &choices, project, environment)?;
        }
        Ok(choices)
    }

    /// Fails if an option asks to change a config that exists, which only `upgrade` does.
    fn require_no_conflict(
        &self,
        start: &Start,
        project: &Project,
        environment: &Environment,
    ) -> Result<()> {
        let (level, store) = match *start {
            Start::Fresh => return Ok(()),
            Start::Configured { level, store } | Start::Installed(Choices { level, store, .. }) => {
                (level, store)
            }
        };

        let mut flags = Vec::new();
        if let Some(wanted) = self.selection.level
            && wanted != level
        {
            flags.push(format!("--level {wanted}"));
        }
        if let Some(wanted) = self.selection.store
            && wanted != store
        {
            flags.push(format!("--store {}", store_name(wanted)));
        }
        if self.selection.deliver_rules && !delivers_rules(project, environment) {
            flags.push("--deliver-rules".to_owned());
        }
        if self.selection.no_deliver_rules && delivers_rules(project, environment) {
            flags.push("--no-deliver-rules".to_owned());
        }
        if flags.is_empty() {
            return Ok(());
        }

        let cause = format!(
            "{CONFIG_FILE} is at level {level} with the {} store, and `init` keeps it so",
            store_name(store)
        );
        Err(Problem::new(cause, format!("Run `ghost-setup upgrade {}`.", flags.join(" "))))
    }
}

fn delivers_rules(project: &Project, environment: &Environment) -> bool {
    upgrade::current_config(project, environment).is_ok_and(|config| config.gates.deliver_rules)
}
