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
                Remedy::Remove => {
                    "It is removed. Add one that only checks, and ends by itself.".to_owned()
                }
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
                for entry in &outdated {
                    update_in_yaml(document, &config.proofs[entry.index], entry)?;
                }
                Ok(())
            }),
            StoreKind::Sqlite => {
                self.set_in_database(PURPOSE, &updated_settings(config.proofs, outdated))
            }
        }
    }
}

fn updated_settings(mut proofs: Vec<Check>, outdated: Vec<Outdated>) -> Settings {
    for entry in outdated {
        if let Remedy::Replace(new) = entry.remedy {
            proofs[entry.index] = *new;
        } else {
            proofs.remove(entry.index);
        }
    }
    let written: Vec<_> = proofs.iter().map(adopt::proof_as_written).collect();
    Settings::from_iter([(KEY.to_owned(), json!(written))])
}

/// Only the keys that change are written, so that comments beside the others stay.
fn update_in_yaml(document: &mut Document, old: &Check, entry: &Outdated) -> Result<()> {
    let mut place = vec![Step::Key(KEY)];
    // The config takes a lone value for a list of one.
    if yaml::value(document)?[KEY].is_sequence() {
        place.push(Step::Index(entry.index));
    }
    let Remedy::Replace(new) = &entry.remedy else { return yaml::remove(document, &place) };

    if new.command != old.command {
        yaml::set(document, &field(&place, "command"), &new.command.as_str().into())?;
    }
    if new.paths == old.paths {
        Ok(())
    } else if new.paths.is_empty() {
        yaml::remove(document, &field(&place, "paths"))
    } else {
        yaml::set(document, &field(&place, "paths"), &new.paths.clone().into())
    }
}

fn field<'a>(place: &[Step<'a>], key: &'a str) -> Vec<Step<'a>> {
    [place, &[Step::Key(key)]].concat()
}
