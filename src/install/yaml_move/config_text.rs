//! Writes rules, checks and settings as the text of a YAML config.

use std::path::Path;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::settings::store::{RuleKind, StoredCheck, StoredRule};
use ghost_runtime::settings::{self, Config, keys};
use serde_json::{Value, json};
use serde_yaml::{Mapping, Value as Yaml};

use crate::templates;

/// The loader leaves this key to the user. It holds what was disabled, which YAML has no word for.
const DISABLED: &str = "x-disabled";
/// Keys are written in this order, and any others after them.
const ORDER: &str = "name type source command edit read text tool path expected description triggers paths \
    database import tier1 tier2 tiers checks guards proofs startup gates cross_check edits rule_zero stop";

/// `rules` take the place of those in `config`. `facts` is the database that the config is to go on naming.
pub fn write(
    path: &Path,
    config: &Config,
    rules: &[StoredRule],
    checks: &[StoredCheck],
    facts: Option<String>,
) -> Result<String> {
    let (mut changed, defaults) = (keys::flatten(config), keys::flatten(&Config::default()));
    changed.retain(|key, value| defaults.get(key) != Some(value));
    let mut root = keys::nested(&changed);
    let lists = |is_active: bool| {
        let tier = |is_second: bool| {
            let rules =
                rules.iter().filter(|it| it.active == is_active && (it.tier == 2) == is_second);
            Vec::from_iter(rules.map(entry))
        };
        let checks = checks.iter().filter(|it| it.active == is_active).map(|it| json!(it.check));
        [("tier1", tier(false)), ("tier2", tier(true)), ("checks", checks.collect())]
            .into_iter()
            .filter(|(_, entries)| !entries.is_empty())
    };
    for (key, entries) in lists(true) {
        *(if key == "checks" { &mut root[key] } else { &mut root["tiers"][key] }) = entries.into();
    }
    lists(false).for_each(|(key, entries)| root[DISABLED][key] = entries.into());
    root["database"] = facts.into();

    let opening = templates::CONFIG.lines().take_while(|line| line.starts_with('#'));
    let text = Vec::from_iter(opening).join("\n")
        + "\n\n"
        + &serde_yaml::to_string(&tidy(&root, false)).unwrap_or_default();
    let read = settings::parse(path, &text)?.config;
    if (keys::flatten(&read), &read.checks, read.rules().count())
        != (keys::flatten(config), &config.checks, config.rules().count())
    {
        let cause = "the database holds something that would mean another thing in YAML, so nothing was changed";
        return Err(Problem::in_file(
            path,
            cause,
            "Please report this bug, with the output of `ghost-runtime config list`.",
        ));
    }
    Ok(text)
}

fn entry(rule: &StoredRule) -> Value {
    let kind = Some(rule.kind).filter(|kind| *kind != RuleKind::File);
    let (source, description) = (Some(&rule.source), Some(&rule.description));
    let [source, description] = [source, description].map(|it| it.filter(|text| !text.is_empty()));
    json!({"name": rule.name, "type": kind, "source": source, "description": description, "triggers": rule.triggers, "paths": rule.paths})
}

/// Puts the keys in order, and leaves out those that say nothing. In a list's entry, that includes the
/// values that are its defaults.
fn tidy(value: &Value, is_entry: bool) -> Yaml {
    match value {
        Value::Array(items) => Yaml::Sequence(items.iter().map(|item| tidy(item, true)).collect()),
        Value::Object(entries) => {
            let is_default = |key: &str, value: &Value| {
                [json!(false), json!([])].contains(value)
                    || (key, value) == ("action", &json!("deny"))
            };
            let mut entries = Vec::from_iter(entries);
            entries
                .retain(|(key, value)| !(value.is_null() || (is_entry && is_default(key, value))));
            entries.sort_by_key(|(key, _)| {
                ORDER.split(' ').position(|it| it == *key).unwrap_or(usize::MAX)
            });
            Mapping::from_iter(
                entries.into_iter().map(|(key, value)| (key.as_str().into(), tidy(value, false))),
            )
            .into()
        }
        scalar => serde_yaml::to_value(scalar).unwrap_or_default(),
    }
}
