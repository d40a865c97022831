//! Writes what the user chose to adopt into either store.

use ghost_runtime::base::problem::Result;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::Imports;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::{Config, StoreKind};
use serde_json::{Value, json};

use super::Draft;
use crate::adopt::{self, Addition, DELIVER_RULES, Offer};
use crate::edit::{Document, keys, yaml};

const PURPOSE: &str = "settings, and what is adopted";

impl Draft<'_> {
    /// Returns the config that results.
    pub(super) fn stop_delivering_rules(&mut self, store: StoreKind) -> Result<Config> {
        const PURPOSE: &str = "agents read the rules from their files";
        let change = Settings::from_iter([(DELIVER_RULES.to_owned(), false.into())]);
        match store {
            StoreKind::Yaml => {
                self.edit_yaml_config(PURPOSE, |document| yaml::set_all(document, &change))
            }
            StoreKind::Sqlite => self.set_in_database(PURPOSE, &change),
        }
    }

    /// Returns the config that results.
    pub(super) fn adopt_offers(
        &mut self,
        offers: &[Offer],
        config: Config,
        store: StoreKind,
    ) -> Result<Config> {
        if offers.is_empty() {
            return Ok(config);
        }
        let config = match store {
            StoreKind::Yaml => {
                self.edit_yaml_config(PURPOSE, |document| add_to_yaml(document, offers))?
            }
            StoreKind::Sqlite => self.set_in_database(PURPOSE, &with_offers(&config, offers))?,
        };

        let imports =
            Imports::read(&Tree::new(self.environment, &self.plan.project), &config.import);
        self.plan.warnings.extend(imports.problems.iter().map(ToString::to_string));
        let checks_the_work = offers
            .iter()
            .any(|offer| matches!(offer.addition, Addition::Proofs(_) | Addition::Guard(_)));
        if checks_the_work {
            self.plan.warnings.extend(adopt::left_out(self.environment, &self.plan.project));
        }
        self.plan.adopts = offers.iter().map(Offer::row).collect();
        Ok(config)
    }
}

fn add_to_yaml(document: &mut Document, offers: &[Offer]) -> Result<()> {
    for offer in offers {
        let Some((key, items)) = offer.addition.items() else {
            yaml::set(document, &keys(DELIVER_RULES.split('.')), &true.into())?;
            continue;
        };
        let path = keys(key.split('.'));
        // The config takes a lone value for a list of one, and it must not be lost.
        if let Some(lone) = yaml::get(&yaml::value(document)?, &path)
            && !lone.is_sequence()
            && !lone.is_null()
        {
            yaml::push(document, &path, lone)?;
        }
        for item in &items {
            yaml::push(document, &path, item)?;
        }
    }
    Ok(())
}

/// The settings that the offers change, with their new values.
fn with_offers(config: &Config, offers: &[Offer]) -> Settings {
    let current = keys::flatten(config);
    let mut changed = Settings::new();
    for offer in offers {
        let Some((key, items)) = offer.addition.items() else {
            changed.insert(DELIVER_RULES.to_owned(), true.into());
            continue;
        };
        let value = changed
            .entry(key.to_owned())
            .or_insert_with(|| current.get(key).cloned().unwrap_or(Value::Null));
        if let Value::Array(list) = value {
            list.extend(items.iter().map(|item| json!(item)));
        }
    }
    changed
}
