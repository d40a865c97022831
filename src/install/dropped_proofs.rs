//! Takes proofs out of either store again.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::keys::Settings;
use ghost_runtime::settings::store;
use serde_json::json;

use super::{Draft, Existing, Mode, database};
use crate::adopt;
use crate::edit::{Step, yaml};
use crate::plan::Plan;

const PURPOSE: &str = "without the proofs that cannot start";
const KEY: &str = "proofs";

impl Existing {
    pub fn plan_without_proofs(&self, names: &[&str], environment: &Environment) -> Result<Plan> {
        let mut proofs = store::open(environment, &self.project)?.load()?.config.proofs;
        let mut draft = Draft::new(self, Mode::Upgrade, environment);
        if database::named_in_config(&draft.plan).is_some() {
            proofs.retain(|proof| !names.contains(&proof.name.as_str()));
            let written: Vec<_> = proofs.iter().map(adopt::proof_as_written).collect();
            draft.set_in_database(
                PURPOSE,
                &Settings::from_iter([(KEY.to_owned(), json!(written))]),
            )?;
        } else {
            draft.edit_yaml_config(PURPOSE, |document| {
                // A removal must not move the entries that are still to go.
                for (index, proof) in proofs.iter().enumerate().rev() {
                    if names.contains(&proof.name.as_str()) {
                        yaml::remove(document, &[Step::Key(KEY), Step::Index(index)])?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(draft.plan)
    }
}
