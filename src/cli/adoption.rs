//! Settles what `init` and `upgrade` take up from the project.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::Project;
use ghost_runtime::settings::Config;

use super::wizard;
use crate::adopt::{self, Addition, Offer};
use crate::install::choices::{Choices, PROTECTING_LEVEL};

#[derive(Debug, Clone, Copy)]
pub struct Wishes {
    /// Whether to look at the project at all.
    pub adopt: bool,
    /// `--deliver-rules` was given.
    pub deliver_rules: bool,
    pub can_ask: bool,
}

impl Wishes {
    /// The offers that the user takes, or else the preselected ones, of those that `config` lacks.
    pub fn choose(
        self,
        config: &Config,
        choices: &Choices,
        project: &Project,
        environment: &Environment,
    ) -> Result<Vec<Offer>> {
        let mut offers =
            if self.adopt { adopt::offers(environment, project, config) } else { Vec::new() };
        if self.deliver_rules || choices.declines_delivery {
            // An option has answered that question.
            offers.retain(|offer| offer.addition != Addition::Delivery);
        }

        let protects = choices.level >= PROTECTING_LEVEL;
        let mut selected: Vec<_> = offers
            .iter()
            .map(|offer| protects || matches!(offer.addition, Addition::Import(_)))
            .collect();
        // A project that has nothing of its own is spared the question, unless Enter would add something.
        if self.can_ask && (selected.contains(&true) || offers.iter().any(Offer::is_projects_own)) {
            selected = wizard::ask_offers(&offers, &selected)?;
        }

        let mut taken = Vec::new();
        for (offer, is_selected) in offers.into_iter().zip(selected) {
            if is_selected {
                taken.push(offer);
            }
        }
        if self.deliver_rules && !config.gates.deliver_rules {
            taken.push(Offer::delivery());
        }
        Ok(taken)
    }
}
