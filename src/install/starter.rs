//! The config with which a project starts. It shows only what its level turns on.

use ghost_runtime::base::checkout;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::settings::{self, Config, Contents, IMPORT, Rule, RuleSource, StoreKind};
use serde_yaml::Value;

use super::Draft;
use super::choices::{Choices, PRESETS, TOP_LEVEL};
use crate::edit::{keys, yaml};
use crate::templates;

pub fn config_text(project: &Project, choices: &Choices) -> String {
    let values: Vec<_> = PRESETS
        .iter()
        .map(|preset| (preset.key, preset.text_at(choices.level).to_owned()))
        .collect();

    let is_top_level = choices.level == TOP_LEVEL;
    let has_starter_rules = is_top_level || !choices.adopts_into(IMPORT);
    let is_in_git = checkout::root(&project.root).is_some();
    let sections = [
        ("level2", choices.level >= 2),
        ("level3", choices.level >= 3),
        ("level4", is_top_level),
        ("tier1", has_starter_rules || choices.backlog),
        ("core_rules", has_starter_rules),
        ("ah_rules", has_starter_rules && choices.ah_rules),
        ("backlog", choices.backlog),
        ("git_check", is_top_level && is_in_git),
        (IMPORT, choices.adopts_into(IMPORT)),
        ("proofs", choices.adopts_into("proofs")),
        ("guards", choices.adopts_into("guards")),
    ];
    templates::fill(templates::CONFIG, &values, &sections)
}

fn config(project: &Project, choices: &Choices) -> Result<Config> {
    Ok(settings::parse(&project.path(CONFIG_FILE), &config_text(project, choices))?.config)
}

/// What a new database holds.
pub fn contents(project: &Project, choices: &Choices) -> Result<Contents> {
    Ok(with_texts(project, config(project, choices)?))
}

/// Puts the text of each starter rule in the place of its file.
fn with_texts(project: &Project, mut config: Config) -> Contents {
    for rule in &mut config.tier1 {
        // A file of the user's own at a starter's path stays the rule's source.
        if let RuleSource::File(name) = &rule.source
            && !project.path(name).exists()
            && let Some(text) = templates::text(name)
        {
            rule.source = RuleSource::Text(text.to_owned());
            // In a category of its own, it is still read as a file with its name.
            rule.category.clone_from(&rule.name);
        }
    }
    Contents::of_config(&config)
}

fn is_written(rule: &Rule) -> bool {
    matches!(rule.source, RuleSource::File(_) | RuleSource::Text(_))
}

/// What `starter` has that a lower level spares a project, unless `current` has its own of that kind.
fn lacking(current: &Config, mut starter: Config) -> Config {
    let has_only_imports = !current.import.is_empty() && !current.rules().any(is_written);
    let has_report = current.rules().any(|rule| rule.source == RuleSource::Checks);
    starter.tier1.retain(|rule| {
        let is_wanted = match rule.source {
            RuleSource::Checks => !has_report,
            _ => is_written(rule) && has_only_imports,
        };
        is_wanted && !current.rules().any(|own| own.name == rule.name)
    });
    if has_report || !current.checks.is_empty() {
        starter.checks.clear();
    }
    Config { tier1: starter.tier1, checks: starter.checks, ..Config::default() }
}

impl Draft<'_> {
    /// Gives a project that goes up to the top level the starter rules and checks that a new one would have. Returns
    /// the config that results.
    pub(super) fn add_starter_content(
        &mut self,
        current: Config,
        choices: &Choices,
        store: StoreKind,
    ) -> Result<Config> {
        const PURPOSE: &str = "level 4 settings and starter rules";
        let lacking = lacking(&current, config(&self.plan.project, choices)?);
        if lacking.tier1.is_empty() && lacking.checks.is_empty() {
            return Ok(current);
        }
        if store == StoreKind::Sqlite {
            let Contents { rules, checks, .. } = with_texts(&self.plan.project, lacking);
            if let Some(report) = rules.iter().find(|rule| rule.source == RuleSource::Checks) {
                self.switch_on_in_database(PURPOSE, report)?;
            }
            return self
                .add_to_database(PURPOSE, &Contents { rules, checks, ..Contents::default() });
        }

        let starter: Value = serde_yaml::from_str(&config_text(&self.plan.project, choices))
            .expect("the template has just been parsed as a config");
        self.edit_yaml_config(PURPOSE, |document| {
            for rule in &lacking.tier1 {
                let entry = entry_named(&starter["tiers"]["tier1"], &rule.name);
                yaml::push(document, &keys(["tiers", "tier1"]), entry)?;
            }
            for check in &lacking.checks {
                yaml::push(
                    document,
                    &keys(["checks"]),
                    entry_named(&starter["checks"], &check.name),
                )?;
            }
            Ok(())
        })
    }
}

fn entry_named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut entries = list.as_sequence().into_iter().flatten();
    entries.find(|entry| entry["name"] == name).expect("the config was made from this list")
}
