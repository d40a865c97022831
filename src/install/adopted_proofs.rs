//! Brings the proofs that were adopted earlier up to date, in either store.

use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::keys::Settings;
use ghost_runtime::settings::{Check, Config, StoreKind};
use serde_json::json;

use super::Draft;
use crate::adopt::{self, Outdated, Remedy};
use crate::edit::{Document, Step, yaml};

const PURPOSE: &str = "settings, with the adopted proofs brought up to date";
const KEY: &str = "proofs";

impl Draft<'_> {
    /// Returns the config that results.
    pub(super) fn update_adopted_proofs(
        &mut self,
        config: Config,
        store: StoreKind,
    ) -> Result<Config> {
        let mut outdated = adopt::outdated(self.environment, &self.plan.project, &config);
        for Outdated { index, fault, remedy } in &outdated {
            let proof = &config.proofs[*index];
            let outcome = match remedy {
                Remedy::Replace(new) if new.command == proof.command => continue,
                Remedy::Replace(new) => format!("It now runs `{}`.", new.command),
                Remedy::Remove => "It is removed. Add one that only checks.".to_owned(),
                Remedy::ByHand => "Correct it in the config.".to_owned(),
            };
            self.plan.warnings.push(format!("The proof `{}` {fault}. {outcome}", proof.name));
        }
        outdated.retain(|proof| !matches!(proof.remedy, Remedy::ByHand));
        if outdated.is_empty() {
            return Ok(config);
        }
        // A removal must not move the entries that are still to be changed.
        outdated.reverse();
        match store {
            StoreKind::Yaml => self.edit_yaml_config(PURPOSE, |document| {
                outdated.iter().try_for_each(|entry| {
                    update_in_yaml(document, &config.proofs[entry.index], entry)
                })
            }),
            StoreKind::Sqlite => {
                let mut proofs = config.proofs;
                for entry in outdated {
                    match entry.remedy {
                        Remedy::Replace(new) => proofs[entry.index] = *new,
                        _ => drop(proofs.remove(entry.index)),
                    }
                }
                let proofs = Vec::from_iter(proofs.iter().map(adopt::proof_as_written));
                let settings = Settings::from_iter([(KEY.to_owned(), json!(proofs))]);
                self.set_in_database(PURPOSE, &settings)
            }
        }
    }
}

/// Only the keys that change are written, so that comments beside the others stay.
fn update_in_yaml(document: &mut Document, old: &Check, entry: &Outdated) -> Result<()> {
    // The config takes a lone value for a list of one.
    let is_list = yaml::value(document)?[KEY].is_sequence();
    let mut place = vec![Step::Key(KEY)];
    place.extend(is_list.then_some(Step::Index(entry.index)));
    let Remedy::Replace(new) = &entry.remedy else { return yaml::remove(document, &place) };
    let key = |name| [place.as_slice(), &[Step::Key(name)]].concat();
    if new.command != old.command {
        yaml::set(document, &key("command"), &new.command.as_str().into())?;
    }
    if new.paths == old.paths {
        Ok(())
    } else if new.paths.is_empty() {
        yaml::remove(document, &key("paths"))
    } else {
        yaml::set(document, &key("paths"), &new.paths.clone().into())
    }
}
