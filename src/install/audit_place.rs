//! An audit file in one of the other places where the Python harness looked for it.

use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::audit_file::AUDIT_FILE;
use ghost_runtime::settings::keys::Settings;
use ghost_runtime::settings::{Config, StoreKind};

use super::{Draft, Mode};
use crate::edit::yaml;
use crate::takeover;

impl Draft<'_> {
    /// An upgrade sets `stop.audit_checks_path` to it. Returns the config that results.
    pub(super) fn name_audit_file(&mut self, config: Config, store: StoreKind) -> Result<Config> {
        if self.mode != Mode::Upgrade {
            return Ok(config);
        }
        let Some(name) = takeover::misplaced_audit_file(&self.plan.project, &config) else {
            return Ok(config);
        };

        let changes = Settings::from([("stop.audit_checks_path".to_owned(), name.into())]);
        let purpose = format!("settings, which now name {name}");
        match store {
            StoreKind::Yaml => {
                self.edit_yaml_config(&purpose, |document| yaml::set_all(document, &changes))
            }
            StoreKind::Sqlite => self.set_in_database(&purpose, &changes),
        }
    }

    /// `init` changes no config that exists, and its stock file must not take this one's place.
    pub(super) fn warn_of_misplaced_audit_file(&mut self, config: &Config) {
        if config.stop.require_audit_pass
            && let Some(name) = takeover::misplaced_audit_file(&self.plan.project, config)
        {
            self.plan.claim(AUDIT_FILE);
            self.plan.warnings.push(format!(
                "{name} is not read until the config names it. Run `ghost-setup upgrade`, which does that."
            ));
        }
    }
}
