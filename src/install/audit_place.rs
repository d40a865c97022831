//! An audit file in one of the other places where the Python harness looked for it.

use ghost_runtime::base::problem::Result;
use ghost_runtime::checks::audit::AUDIT_FILE;
use ghost_runtime::config::settings::Settings;
use ghost_runtime::config::{Config, StoreKind};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::store::Contents;

use super::{Draft, Mode, database, takeover};
use crate::edit::yaml;
use crate::plan::{Stage, Target};

impl Draft<'_> {
    /// An upgrade sets `stop.audit_checks_path` to it. Returns the config that results.
    pub(super) fn name_audit_file(&mut self, config: Config, store: StoreKind) -> Result<Config> {
        let misplaced = takeover::misplaced_audit_file(&self.plan.project, &config);
        let Some(name) = misplaced.filter(|_| self.mode == Mode::Upgrade) else {
            return Ok(config);
        };
        let changes = Settings::from([("stop.audit_checks_path".to_owned(), name.into())]);
        let purpose = format!("settings, which now name {name}");
        match store {
            StoreKind::Yaml => {
                self.plan.kept.retain(|kept| kept.path != CONFIG_FILE);
                let target = Target::new(CONFIG_FILE, &purpose, Stage::Config);
                self.plan.edit(target, |document| yaml::set_all(document, &changes))?;
                self.planned_config()
            }
            StoreKind::Sqlite => {
                let database = database::in_effect(&self.plan, self.environment)?;
                self.write_database(&database, &purpose, &Contents::default(), &changes)
            }
        }
    }

    /// `init` changes no config that exists, and its stock file must not take this one's place.
    pub(super) fn warn_of_misplaced_audit_file(&mut self, config: &Config) {
        let misplaced = takeover::misplaced_audit_file(&self.plan.project, config);
        if let Some(name) = misplaced.filter(|_| config.stop.require_audit_pass) {
            self.plan.claim(AUDIT_FILE);
            self.plan.warnings.push(format!(
                "{name} is not read until the config names it. Run `ghost-setup upgrade`, which does that."
            ));
        }
    }
}
