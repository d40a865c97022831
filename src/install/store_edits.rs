//! Changes settings in a store that is already planned or there. Each method returns the config that results.

use ghost_runtime::base::problem::Result;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::keys::Settings;
use ghost_runtime::settings::{Config, Contents};

use super::{Draft, database};
use crate::edit::Document;
use crate::plan::{Stage, Target};

impl Draft<'_> {
    pub(super) fn edit_yaml_config(
        &mut self,
        purpose: &str,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<Config> {
        self.plan.kept.retain(|kept| kept.path != CONFIG_FILE);
        self.plan.edit(Target::new(CONFIG_FILE, purpose, Stage::Config), edit)?;
        self.planned_config()
    }

    pub(super) fn set_in_database(&mut self, purpose: &str, settings: &Settings) -> Result<Config> {
        let name = database::in_effect(&self.plan, self.environment)?;
        self.write_database(&name, purpose, &Contents::default(), settings)
    }
}
