//! Settles what `init` and `upgrade` take up from the project.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::Project;
use ghost_runtime::settings::Config;

use super::wizard;
use crate::adopt::{self, Addition, Offer};
use crate::install::choices::TOP_LEVEL;

#[derive(Debug, Clone, Copy, Default)]
pub struct Wishes {
    /// Whether to look at the project at all.
    pub adopt: bool,
    pub deliver_rules: bool,
}

impl Wishes {
    /// The offers that the user takes, or else the preselected ones, of those that `config` lacks.
    pub fn choose(
        self,
        config: &Config,
        level: u8,
        can_ask: bool,
        project: &Project,
        environment: &Environment,
    ) -> Result<Vec<Offer>> {
        let mut offers =
            if self.adopt { adopt::offers(environment, project, config) } else { Vec::new() };
        offers.retain(|offer| !(self.deliver_rules && offer.addition == Addition::Delivery));
        let mut is_taken =
            Vec::from_iter(offers.iter().map(|it| it.is_preselected(level == TOP_LEVEL)));
        // A project that has nothing of its own is spared the question, unless Enter would add something.
        if can_ask && (is_taken.contains(&true) || offers.iter().any(Offer::is_projects_own)) {
            is_taken = wizard::ask_offers(&offers, &is_taken)?;
        }
        let taken = offers
            .into_iter()
            .zip(is_taken)
            .filter_map(|(offer, is_taken)| is_taken.then_some(offer));
        Ok(taken
            .chain((self.deliver_rules && !config.gates.deliver_rules).then(Offer::delivery))
            .collect())
    }
}
