//! `ghost-setup init`.

use std::process::ExitCode;

use clap::Args;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::{CONFIG_FILE, STATE_ROOT};
use ghost_runtime::settings::{Config, StoreKind};

use super::adoption::Wishes;
use super::report::Report;
use super::wizard::{self, Questions};
use super::{RunOptions, Selection, clients, upgrade};
use crate::install::choices::{Choices, DEFAULT_LEVEL, store_name};
use crate::install::subfolders::Wish;
use crate::install::{Mode, content, locate};

/// Set up a project, or this machine for a project that is already set up
///
/// Without options it asks. The defaults are the agents found on this machine, level 2 and the YAML
/// store. The project's own rules are adopted, and at level 4 also its test and lint commands and some
/// starter guards. Your own rules, config and settings are never overwritten.
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup init
  ghost-setup init --yes --platform claude,codex --level 4
  ghost-setup init --subfolders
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

impl InitCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        let (selection, consent) = (&self.selection, self.options.consent());
        let existing = self.options.existing(environment)?;
        let project = &existing.project;
        locate::require_project_scope(environment, project, &[])?;
        consent.require_a_way_to_ask()?;
        if existing.harness.is_some() && existing.record.is_none() {
            return upgrade::run(&existing, selection, false, Mode::Init, &consent, environment);
        }
        let recorded = existing.recorded_choices()?;
        let settled = match &recorded {
            Some(choices) => Some((choices.level, choices.store)),
            None => content::found(project, environment)?,
        };
        let lacks_delivery = selection.deliver_rules
            && !upgrade::current_config(project, environment)
                .is_ok_and(|it| it.gates.deliver_rules);
        let conflict =
            settled.and_then(|(level, store)| self.conflict(level, store, lacks_delivery));
        if let (Some(problem), Some(_)) = (&conflict, &recorded) {
            return Err(problem.clone());
        }
        let (level, store) = settled.unwrap_or((
            selection.level.unwrap_or(DEFAULT_LEVEL),
            selection.store.unwrap_or_default(),
        ));
        let mut choices =
            recorded.clone().unwrap_or(Choices::new(&[], level, store)).adding(&selection.agents());
        (choices.ah_rules, choices.backlog) = (!self.no_ah_rules, !self.no_backlog);
        selection.apply_to(&mut choices);
        let is_undecided = choices.agents.is_empty();
        if is_undecided {
            choices = choices.adding(&locate::likely_agents(environment, project));
        }
        if consent.can_ask() {
            let questions = Questions {
                agents: is_undecided,
                level: settled.is_none() && selection.level.is_none(),
                store: settled.is_none() && selection.store.is_none(),
                // The choice is each user's own, so a teammate's first run asks too.
                subfolders: choices.subfolders == Wish::Keep
                    && (recorded.is_none() || !project.path(STATE_ROOT).exists()),
            };
            wizard::ask(&questions, &mut choices, project, environment)?;
        }
        locate::require_project_scope(environment, project, &choices.agents)?;
        if settled.is_none() {
            let wishes = Wishes { adopt: !self.no_adopt, deliver_rules: selection.deliver_rules };
            choices.adopted = wishes.choose(
                &Config::default(),
                choices.level,
                consent.can_ask(),
                project,
                environment,
            )?;
        }
        choices.is_reviewed = !consent.yes;
        let mut plan = existing.plan(&choices, Mode::Init, environment)?;
        plan.warnings.extend(conflict.map(|problem| problem.to_string()));
        let support = clients::require_supported(&mut plan, &choices, environment);
        // The agents are the team's choice, and a teammate still needs the runtime for the others.
        let is_joining = recorded.is_some_and(|team| team.agent_ids() == choices.agent_ids());
        if !is_joining {
            support.clone()?;
        }
        let report = Report::of_install("init", &plan, &choices, environment);
        let code = report.carry_out(&consent, environment)?;
        support.map(|()| code)
    }

    /// Only `upgrade` changes a config that exists.
    fn conflict(&self, level: u8, store: StoreKind, lacks_delivery: bool) -> Option<Problem> {
        let other_level = self.selection.level.filter(|wanted| *wanted != level);
        let other_store = self.selection.store.filter(|wanted| *wanted != store);
        let flags = [
            other_level.map(|level| format!(" --level {level}")),
            other_store.map(|store| format!(" --store {}", store_name(store))),
            lacks_delivery.then(|| " --deliver-rules".to_owned()),
        ];
        let flags: String = flags.into_iter().flatten().collect();
        let cause = format!(
            "{CONFIG_FILE} is at level {level} with the {} store, and `init` keeps it so",
            store_name(store)
        );
        (!flags.is_empty())
            .then(|| Problem::new(cause, format!("Run `ghost-setup upgrade{flags}`.")))
    }
}
