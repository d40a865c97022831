//! Writes rules, checks and settings as the text of a `startup-config.yaml`.

use std::path::Path;

use serde_json::{Value, json};
use serde_yaml::{Mapping, Value as Yaml};

use super::read::parse;
use crate::base::problem::{Problem, Result};
use crate::settings::config::Config;
use crate::settings::contents::Contents;
use crate::settings::keys;
use crate::settings::rule::{Rule, RuleSource, Tier};

/// The loader leaves this key to the user. It holds what was disabled, which YAML has no word for.
const DISABLED: &str = "x-disabled";
/// Keys are written in this order, and any others after them.
const ORDER: &str = "name type source command edit read text tool path expected description triggers paths \
    database import tier1 tier2 tiers checks guards proofs undo startup gates cross_check edits rule_zero stop";

/// The text of a config that holds `contents`, and names `facts_database`. `path` only names it in messages.
///
/// A config has no place for a rule's text, so each text rule must have been given a file. The settings must be
/// complete and in their normal form, as [`keys::flatten`] gives them.
pub fn config_text(
    contents: &Contents,
    path: &Path,
    facts_database: Option<&str>,
) -> Result<String> {
    let mut root = changed_settings(contents);
    for rule in &contents.rules {
        let section = if rule.active { "tiers" } else { DISABLED };
        let tier = if rule.tier == Tier::Two { "tier2" } else { "tier1" };
        push(&mut root[section][tier], rule_entry(rule));
    }
    for check in &contents.checks {
        let list = if check.active { &mut root["checks"] } else { &mut root[DISABLED]["checks"] };
        push(list, json!(check));
    }
    root["database"] = facts_database.into();

    let yaml = tidy(&root).and_then(|tree| serde_yaml::to_string(&tree));
    let text = yaml.map_err(|_| changed_meaning(path))?;
    if !has_in_effect(&parse(path, &text)?.config, contents) {
        return Err(changed_meaning(path));
    }
    Ok(text)
}

/// The settings that are not at their defaults, in the shape that they have in a config.
fn changed_settings(contents: &Contents) -> Value {
    let defaults = keys::flatten(&Config::default());
    let mut changed = contents.settings.clone();
    changed.retain(|key, value| defaults.get(key) != Some(value));
    keys::nested(&changed)
}

/// Adds `item` to a list that may not be there yet.
fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = Value::Array(vec![item]),
    }
}

fn rule_entry(rule: &Rule) -> Value {
    let mut entry = json!({ "name": rule.name, "triggers": rule.triggers, "paths": rule.paths });
    if !matches!(rule.source, RuleSource::File(_)) {
        entry["type"] = rule.source.type_name().into();
    }
    if !rule.written_source().is_empty() {
        entry["source"] = rule.written_source().into();
    }
    if !rule.description.is_empty() {
        entry["description"] = rule.description.as_str().into();
    }
    entry
}

/// Puts the keys in order, and leaves out those that say nothing.
fn tidy(value: &Value) -> Result<Yaml, serde_yaml::Error> {
    match value {
        Value::Array(items) => {
            items.iter().map(tidy_item).collect::<Result<_, _>>().map(Yaml::Sequence)
        }
        Value::Object(entries) => tidy_mapping(entries.iter().collect()),
        scalar => serde_yaml::to_value(scalar),
    }
}

/// An item of a list also does without the values that are its defaults.
fn tidy_item(item: &Value) -> Result<Yaml, serde_yaml::Error> {
    let Value::Object(entries) = item else { return tidy(item) };
    tidy_mapping(entries.iter().filter(|(key, value)| !is_default_of_item(key, value)).collect())
}

fn is_default_of_item(key: &str, value: &Value) -> bool {
    match value {
        Value::Bool(is_on) => !is_on,
        Value::Array(items) => items.is_empty(),
        _ => key == "action" && value == "deny",
    }
}

fn tidy_mapping(mut entries: Vec<(&String, &Value)>) -> Result<Yaml, serde_yaml::Error> {
    entries.sort_by_key(|(key, _)| {
        ORDER.split(' ').position(|known| known == *key).unwrap_or(usize::MAX)
    });
    let mut mapping = Mapping::new();
    for (key, value) in entries {
        if !value.is_null() {
            mapping.insert(key.as_str().into(), tidy(value)?);
        }
    }
    Ok(mapping.into())
}

/// Whether `config`, which was read back from the text, has what is active in `contents`.
fn has_in_effect(config: &Config, contents: &Contents) -> bool {
    keys::flatten(config) == contents.settings
        && config.checks.iter().eq(contents.checks.iter().filter(|check| check.active))
        && config.rules().count() == contents.rules.iter().filter(|rule| rule.active).count()
}

fn changed_meaning(path: &Path) -> Problem {
    Problem::in_file(
        path,
        "something in the database would change its meaning in YAML, so nothing was changed",
        "Please report this bug, with the output of `ghost-runtime config list`.",
    )
}
