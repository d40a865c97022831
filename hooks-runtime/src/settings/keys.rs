//! Settings as dotted keys with JSON values: the form of the database and `ghost-runtime config`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::document::{self, Document};
use super::file::{IMPORT, PROOFS, SECTIONS};
use super::guard::GUARDS;
use super::model::{Config, ConsolidatedFiles};
use super::{Loaded, resolve};
use crate::base::problem::{Problem, Result};
use crate::base::text;

pub type Settings = BTreeMap<String, Value>;

/// The maps whose keys the user chooses. Those keys may contain dots.
const OPEN_MAPS: [&str; 2] = ["cross_check.expected_counts", "rule_zero.consolidated_files"];
const SEE_LIST: &str = "See `ghost-runtime config list`.";
const COUNT_FIELDS: [&str; 4] = ["command", "expected", "auto_heal", "heal_command"];

/// Every setting of `config`, defaults included.
pub fn flatten(config: &Config) -> Settings {
    let mut settings = Settings::from([
        (PROOFS.to_owned(), json!(config.proofs)),
        (GUARDS.to_owned(), json!(config.guards)),
        (IMPORT.to_owned(), json!(config.import)),
        ("startup.parallel_checks".to_owned(), config.parallel_checks.into()),
        ("rule_zero.consolidated_files".to_owned(), consolidated_files(&config.rule_zero)),
    ]);
    let (gates, edits, stop) = (json!(config.gates), json!(config.edits), json!(config.stop));
    for (section, values) in [("gates", gates), ("edits", edits), ("stop", stop)] {
        let values = values.as_object().into_iter().flatten();
        settings.extend(values.map(|(key, value)| (format!("{section}.{key}"), value.clone())));
    }
    for check in &config.cross_check {
        let mut value = json!(check.expected_count());
        value["command"] = check.command.as_str().into();
        settings.insert(format!("cross_check.expected_counts.{}", check.name), value);
    }
    settings
}

fn consolidated_files(files: &[ConsolidatedFiles]) -> Value {
    if files.iter().any(|entry| entry.from_root) {
        files
            .iter()
            .map(|entry| json!({ "path": entry.glob, "keywords": entry.keywords }))
            .collect()
    } else {
        files.iter().map(|entry| (entry.glob.clone(), json!(entry.keywords))).collect()
    }
}

/// Parses a setting's value as JSON, or else as a one-line YAML list or map. Anything else is taken
/// as plain text.
pub fn parse_value(text: &str) -> Value {
    let is_nested = text.trim_start().starts_with(['[', '{']);
    let as_yaml =
        || is_nested.then(|| document::read_yaml(Path::new(""), text, |it| it.read()).ok())?;
    serde_json::from_str(text).ok().or_else(as_yaml).unwrap_or_else(|| text.into())
}

/// A config with these settings, and no rules or checks. `path` names the store in messages.
pub fn load(path: &Path, settings: &Settings) -> Result<Loaded> {
    let is_known = |key: &str| SECTIONS.contains(&steps(key)[0]) || key == IMPORT;
    let (known, strays): (Settings, Settings) =
        settings.clone().into_iter().partition(|(key, _)| is_known(key));
    let strays = Vec::from_iter(strays.keys().map(|key| unknown(path, key)));
    let tree = nested(&known);
    let parsed = resolve::resolve(&Document::of_value(path, &tree)?)?;
    Ok(Loaded { config: parsed.config, warnings: [strays, parsed.warnings].concat() })
}

/// The settings in the shape that they have in a config file.
pub fn nested(settings: &Settings) -> Value {
    let mut tree = Value::Object(Map::new());
    for (key, value) in settings {
        *steps(key).iter().fold(&mut tree, |node, step| entry(node, step)) = value.clone();
    }
    tree
}

/// Splits a value that holds a whole section, or all of the expected counts, into one setting per
/// key, so that each can be changed alone.
pub fn one_per_key(settings: Settings) -> Settings {
    let mut split = Settings::new();
    for (key, value) in settings {
        insert_split(&mut split, key, value);
    }
    split
}

fn insert_split(settings: &mut Settings, key: String, value: Value) {
    let is_section = SECTIONS.contains(&key.as_str()) && key != PROOFS && key != GUARDS;
    match value {
        Value::Object(parts) if is_section || key == OPEN_MAPS[0] => {
            for (name, part) in parts {
                insert_split(settings, format!("{key}.{name}"), part);
            }
        }
        value => drop(settings.insert(key, value)),
    }
}

/// Whether `stored` is `key` or lies below it.
pub fn is_within(stored: &str, key: &str) -> bool {
    stored.starts_with(key) && steps(stored).starts_with(&steps(key))
}

pub fn holds(settings: &Settings, key: &str) -> bool {
    settings.keys().any(|stored| is_within(stored, key))
}

/// The value of `key`, or an object of the settings below it.
pub fn get(mut settings: Settings, key: &str) -> Option<Value> {
    settings.remove(key).or_else(|| {
        let prefix = format!("{key}.");
        let below = settings
            .into_iter()
            .filter_map(|(stored, value)| Some((stored.strip_prefix(&prefix)?.to_owned(), value)));
        let below: Map<_, _> = below.collect();
        (!below.is_empty() || key == OPEN_MAPS[0]).then_some(below.into())
    })
}

/// Replaces `key` and all the settings below it, without checking that `value` is valid.
pub fn put(settings: &mut Settings, key: &str, value: Value) {
    settings.retain(|stored, _| !is_within(stored, key));
    insert_split(settings, key.to_owned(), value);
}

/// Like `put`, but refuses what would not load. Faults in other keys do not stand in the way, so
/// that they can be repaired one by one.
pub fn set(path: &Path, settings: &mut Settings, key: &str, value: Value) -> Result<()> {
    put(settings, key, value);
    let is_count = |key| is_within(key, "cross_check");
    let mut related = settings.clone();
    related.retain(|stored, _| {
        is_within(stored, key)
            || (is_count(key) && is_within(stored, "cross_check"))
            || (key == GUARDS && stored == PROOFS)
    });
    let loaded = load(path, &related)?;
    if let Some(warning) = loaded.warnings.into_iter().next() {
        return Err(Problem { next_step: SEE_LIST.to_owned(), ..warning });
    }
    // The value is stored in its normal form: `yes` as `true`, and a lone value as a list.
    if let Some(normal) = flatten(&loaded.config).remove(key).filter(|_| !is_count(key)) {
        put(settings, key, normal);
    }
    Ok(())
}

pub fn remove(path: &Path, settings: &mut Settings, key: &str) -> Result<()> {
    if !holds(settings, key) && !holds(&flatten(&Config::default()), key) {
        return Err(unknown(path, key));
    }
    let loaded_before = load(path, settings).is_ok();
    settings.retain(|stored, _| !is_within(stored, key));
    // A removal must not break settings that loaded before. An expected count may depend on what
    // was removed, such as `verify_command`.
    if loaded_before { load(path, settings).map(drop) } else { Ok(()) }
}

pub fn unknown(path: &Path, key: &str) -> Problem {
    if ["store", "database"].contains(&key) {
        let cause = format!("`{key}` is set in startup-config.yaml, whichever the store");
        return Problem::new(cause, "Look there.");
    }
    let known = flatten(&Config::default());
    let nearest = text::nearest(key, known.keys().map(String::as_str)).unwrap_or_default();
    let cause = format!("`{key}`: unknown key; the nearest valid one is `{nearest}`");
    Problem::in_file(path, cause, SEE_LIST)
}

fn steps(key: &str) -> Vec<&str> {
    for map in OPEN_MAPS {
        let Some(name) = key.strip_prefix(map).and_then(|it| it.strip_prefix('.')) else {
            continue;
        };
        let field = name.rsplit_once('.').filter(|(_, field)| COUNT_FIELDS.contains(field));
        let rest = field.map_or(vec![name], |(name, field)| vec![name, field]);
        return map.split('.').chain(rest).collect();
    }
    key.split('.').collect()
}

fn entry<'a>(node: &'a mut Value, key: &str) -> &'a mut Value {
    if !node.is_object() {
        *node = Value::Object(Map::new());
    }
    &mut node[key]
}
