//! Changes settings in a store that is already planned or there. Each method returns the config that results.

use ghost_runtime::base::problem::Result;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::project::install_record::fingerprint;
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
        let was_all_ours = self.has_untouched_config()?;
        self.plan.edit(Target::new(CONFIG_FILE, purpose, Stage::Config), edit)?;
        if was_all_ours && let Some(bytes) = self.plan.read(CONFIG_FILE)? {
            self.files.insert(CONFIG_FILE.to_owned(), fingerprint(&bytes));
        }
        self.planned_config()
    }

    pub(super) fn has_untouched_config(&self) -> Result<bool> {
        Ok(self.plan.read(CONFIG_FILE)?.is_some_and(|bytes| self.is_untouched(CONFIG_FILE, &bytes)))
    }

    /// The database gains what it lacks of the `additions`.
    pub(super) fn add_to_database(
        &mut self,
        purpose: &str,
        additions: &Contents,
    ) -> Result<Config> {
        let name = database::in_effect(&self.plan, self.environment)?;
        self.write_database(&name, purpose, additions, &Settings::new())
    }

    pub(super) fn set_in_database(&mut self, purpose: &str, settings: &Settings) -> Result<Config> {
        let name = database::in_effect(&self.plan, self.environment)?;
        self.write_database(&name, purpose, &Contents::default(), settings)
    }
}
